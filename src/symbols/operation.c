#include "symbols/operation.h"

#include "symbols/operation_lanes.h"

#define WORD 8U
#define MOST_OPERANDS 4U

static uint8_t vector_number(ZydisRegister name)
{
    const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
    return whole >= ZYDIS_REGISTER_ZMM0 && whole <= ZYDIS_REGISTER_ZMM31 ? (uint8_t)(whole - ZYDIS_REGISTER_ZMM0)
                                                                         : OPERATION_NO_REGISTER;
}

static struct operation_operand immediate(int64_t value)
{
    return (struct operation_operand){.kind = OPERAND_IMMEDIATE, .size = WORD, .immediate = value};
}

static struct operation_operand convert(const ZydisDecodedOperand *operand)
{
    struct operation_operand converted = {.size = (uint8_t)MIN(operand->size / 8U, WORD * OPERATION_LANES)};
    const ZydisRegister name = operand->reg.value;
    if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
        converted = immediate(operand->imm.value.s);
    } else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
        converted.kind = OPERAND_MEMORY;
    } else if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
               general_register(name, OPERATION_NO_REGISTER) != OPERATION_NO_REGISTER) {
        converted.kind = OPERAND_REGISTER;
        converted.number = general_register(name, OPERATION_NO_REGISTER);
        converted.is_high = name >= ZYDIS_REGISTER_AH && name <= ZYDIS_REGISTER_BH;
    } else if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER && vector_number(name) != OPERATION_NO_REGISTER) {
        converted.kind = OPERAND_VECTOR;
        converted.number = vector_number(name);
    }
    return converted;
}

static void note_memory(const struct decoded_instruction *instruction, const ZydisDecodedOperand *operand,
                        struct operation *operation)
{
    const ZydisDecodedOperandMem *memory = &operand->mem;
    if (memory->type != ZYDIS_MEMOP_TYPE_AGEN) {
        operation->read_size |= (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0 ? operand->size / 8 : 0;
        operation->write_size |= (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0 ? operand->size / 8 : 0;
    }
    const bool is_stack_top = operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN &&
                              (memory->base == ZYDIS_REGISTER_RSP || memory->base == ZYDIS_REGISTER_RBP);
    if (operation->has_memory || is_stack_top) {
        return;
    }
    const bool is_relative = memory->base == ZYDIS_REGISTER_RIP;
    operation->has_memory = true;
    operation->is_piecewise |= memory->type == ZYDIS_MEMOP_TYPE_VSIB || operand->size > 8 * WORD * OPERATION_LANES;
    operation->memory = (struct operation_memory){
        .base = general_register(memory->base, OPERATION_NO_REGISTER),
        .index = general_register(memory->index, OPERATION_NO_REGISTER),
        .scale = MAX(memory->scale, 1),
        .is_in_module = is_relative,
        .is_in_thread = memory->segment == ZYDIS_REGISTER_FS,
        .displacement = memory->disp.value + (is_relative ? (int64_t)instruction_end(instruction) : 0)};
}

static void note_effects(const struct decoded_instruction *instruction, struct operation *operation)
{
    const ZydisDecodedInstruction *info = &instruction->info;
    for (unsigned i = 0; i < info->operand_count; i++) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];
        const struct operation_operand converted = convert(operand);
        if (converted.kind == OPERAND_MEMORY) {
            note_memory(instruction, operand, operation);
        } else if ((operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0) {
            operation->changed |= (uint16_t)((converted.kind == OPERAND_REGISTER) << converted.number % 16);
            operation->changed_vectors |= (uint32_t)(converted.kind == OPERAND_VECTOR)
                                          << converted.number % OPERATION_VECTORS;
        }
    }
    const ZydisAccessedFlags *flags = info->cpu_flags;
    operation->changes_flags = flags != NULL && (flags->modified | flags->set_0 | flags->set_1 | flags->undefined) != 0;
    operation->is_piecewise |=
        (info->attributes & (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE)) != 0 ||
        (info->avx.mask.reg > ZYDIS_REGISTER_K0 && info->avx.mask.reg <= ZYDIS_REGISTER_K7);
}

/* With two operands the first is both the result and `left`. A mask and a vector's immediate do not count. */
static void assign_operands(const struct decoded_instruction *instruction, struct operation *operation)
{
    struct operation_operand operands[MOST_OPERANDS] = {0};
    unsigned count = 0;
    bool has_vector = false;
    for (unsigned i = 0; i < instruction->info.operand_count_visible && count < MOST_OPERANDS; i++) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];
        operands[count] = convert(operand);
        has_vector |= operands[count].kind == OPERAND_VECTOR;
        count += operand->encoding != ZYDIS_OPERAND_ENCODING_MASK &&
                 !(has_vector && operands[count].kind == OPERAND_IMMEDIATE);
    }
    if (count != 0) {
        const bool is_written = (instruction->operands[0].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
        operation->result = is_written ? operands[0] : (struct operation_operand){0};
        operation->left = operands[count > 2];
        operation->right = operands[MIN(count - 1, 2)];
    }
}

static enum operation_kind kind_by_category(const struct decoded_instruction *instruction, struct operation *operation)
{
    const ZydisDecodedInstruction *info = &instruction->info;
    const uint8_t condition = info->opcode & 0xfU;
    switch (info->meta.category) {
    case ZYDIS_CATEGORY_CALL:
        return OPERATION_CALL;
    case ZYDIS_CATEGORY_RET:
        return OPERATION_RETURN;
    case ZYDIS_CATEGORY_UNCOND_BR:
        return OPERATION_JUMP;
    case ZYDIS_CATEGORY_COND_BR:
        operation->condition =
            info->opcode >> 4 == 0x7 || info->opcode >> 4 == 0x8 ? condition : OPERATION_NO_CONDITION;
        return OPERATION_BRANCH;
    case ZYDIS_CATEGORY_CMOV:
        operation->condition = condition;
        return OPERATION_CHOOSE;
    case ZYDIS_CATEGORY_SETCC:
        operation->condition = condition;
        return OPERATION_SET;
    case ZYDIS_CATEGORY_NOP:
    case ZYDIS_CATEGORY_WIDENOP:
    case ZYDIS_CATEGORY_PREFETCH:
    case ZYDIS_CATEGORY_PREFETCHWT1:
        *operation = (struct operation){.address = operation->address, .length = operation->length};
        return OPERATION_NOP;
    case ZYDIS_CATEGORY_STRINGOP:
        return g_str_has_prefix(ZydisMnemonicGetString(info->mnemonic), "movs")   ? OPERATION_COPY_STRING
               : g_str_has_prefix(ZydisMnemonicGetString(info->mnemonic), "stos") ? OPERATION_FILL_STRING
                                                                                  : OPERATION_OTHER;
    default:
        return operation_read_lanes(instruction, operation) ? OPERATION_SHUFFLE : OPERATION_OTHER;
    }
}

static enum operation_kind kind_of(const struct decoded_instruction *instruction, struct operation *operation)
{
    static const uint8_t plain_kinds[ZYDIS_MNEMONIC_MAX_VALUE + 1] = {
        [ZYDIS_MNEMONIC_MOV] = OPERATION_MOVE,          [ZYDIS_MNEMONIC_MOVZX] = OPERATION_MOVE,
        [ZYDIS_MNEMONIC_MOVNTI] = OPERATION_MOVE,       [ZYDIS_MNEMONIC_MOVSX] = OPERATION_EXTEND,
        [ZYDIS_MNEMONIC_MOVSXD] = OPERATION_EXTEND,     [ZYDIS_MNEMONIC_LEA] = OPERATION_LEA,
        [ZYDIS_MNEMONIC_ADD] = OPERATION_ADD,           [ZYDIS_MNEMONIC_SUB] = OPERATION_SUBTRACT,
        [ZYDIS_MNEMONIC_CMP] = OPERATION_SUBTRACT,      [ZYDIS_MNEMONIC_AND] = OPERATION_AND,
        [ZYDIS_MNEMONIC_TEST] = OPERATION_AND,          [ZYDIS_MNEMONIC_OR] = OPERATION_OR,
        [ZYDIS_MNEMONIC_XOR] = OPERATION_XOR,           [ZYDIS_MNEMONIC_SHL] = OPERATION_SHIFT_LEFT,
        [ZYDIS_MNEMONIC_SHLX] = OPERATION_SHIFT_LEFT,   [ZYDIS_MNEMONIC_SHR] = OPERATION_SHIFT_RIGHT,
        [ZYDIS_MNEMONIC_SHRX] = OPERATION_SHIFT_RIGHT,  [ZYDIS_MNEMONIC_SAR] = OPERATION_SHIFT_SIGNED,
        [ZYDIS_MNEMONIC_SARX] = OPERATION_SHIFT_SIGNED, [ZYDIS_MNEMONIC_DIV] = OPERATION_DIVIDE,
        [ZYDIS_MNEMONIC_IDIV] = OPERATION_DIVIDE,       [ZYDIS_MNEMONIC_XCHG] = OPERATION_EXCHANGE,
        [ZYDIS_MNEMONIC_PUSH] = OPERATION_PUSH,         [ZYDIS_MNEMONIC_CMPXCHG] = OPERATION_COMPARE_EXCHANGE,
        [ZYDIS_MNEMONIC_POP] = OPERATION_POP,           [ZYDIS_MNEMONIC_LEAVE] = OPERATION_LEAVE,
        [ZYDIS_MNEMONIC_SYSCALL] = OPERATION_SYSCALL,   [ZYDIS_MNEMONIC_UD2] = OPERATION_STOP,
        [ZYDIS_MNEMONIC_HLT] = OPERATION_STOP,          [ZYDIS_MNEMONIC_INT3] = OPERATION_STOP,
    };
    const ZydisMnemonic mnemonic = instruction->info.mnemonic;
    switch (mnemonic) {
    case ZYDIS_MNEMONIC_INC:
    case ZYDIS_MNEMONIC_DEC:
        operation->right = immediate(1);
        operation->keeps_carry = true;
        return mnemonic == ZYDIS_MNEMONIC_INC ? OPERATION_ADD : OPERATION_SUBTRACT;
    case ZYDIS_MNEMONIC_NEG:
        operation->left = immediate(0);
        return OPERATION_SUBTRACT;
    case ZYDIS_MNEMONIC_NOT:
        operation->right = immediate(-1);
        return OPERATION_XOR;
    case ZYDIS_MNEMONIC_IMUL:
        return instruction->info.operand_count_visible > 1 ? OPERATION_MULTIPLY : OPERATION_OTHER;
    case ZYDIS_MNEMONIC_CDQE:
    case ZYDIS_MNEMONIC_CWDE:
        operation->result = convert(&instruction->operands[0]);
        operation->right = convert(&instruction->operands[1]);
        return OPERATION_EXTEND;
    default:
        return plain_kinds[mnemonic] != OPERATION_OTHER ? plain_kinds[mnemonic]
                                                        : kind_by_category(instruction, operation);
    }
}

bool operation_decode(struct module_file *file, uint64_t address, struct operation *operation)
{
    struct decoded_instruction instruction;
    if (!instruction_decode_at(file, address, &instruction)) {
        return false;
    }
    *operation = (struct operation){.address = address, .length = instruction.info.length};
    note_effects(&instruction, operation);
    assign_operands(&instruction, operation);
    operation->kind = (uint8_t)kind_of(&instruction, operation);
    if (instruction.info.raw.imm[0].is_relative) {
        operation->target = operation_end(operation) + instruction.info.raw.imm[0].value.u;
    }
    if (operation->kind == OPERATION_SYSCALL) {
        operation->changed |= 1U << CODE_RAX;
    }
    return true;
}
