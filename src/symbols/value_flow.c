#include "symbols/value_flow.h"

#include "symbols/code_instruction.h"

/* Bits of value_flow.dependent, after those of the general registers. */
enum { FIRST_VECTOR = CODE_REGISTERS, FLAGS = FIRST_VECTOR + 32, OTHER_REGISTERS };

enum { WORD = 8, FRAME_REACH = 1 << 20 };

#define BIT(number) (UINT64_C(1) << (number))

struct value {
    uint64_t number;
    bool is_dependent;
};

static uint64_t mix(uint64_t first, uint64_t second)
{
    uint64_t mixed = (first + 1) * UINT64_C(0x9e3779b97f4a7c15);
    mixed = (mixed ^ mixed >> 32 ^ second) * UINT64_C(0xd6e8feb86659fd93);
    return mixed ^ mixed >> 32;
}

void value_flow_init(struct value_flow *flow)
{
    *flow = (struct value_flow){0};
    for (unsigned i = 0; i < CODE_REGISTERS; i++) {
        flow->registers[i] = mix(i, 0);
    }
}

static unsigned number_of(ZydisRegister name)
{
    const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
    if (whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15) {
        return whole - ZYDIS_REGISTER_RAX;
    }
    return whole >= ZYDIS_REGISTER_ZMM0 && whole <= ZYDIS_REGISTER_ZMM31 ? FIRST_VECTOR + whole - ZYDIS_REGISTER_ZMM0
                                                                         : OTHER_REGISTERS;
}

static struct value get_register(const struct value_flow *flow, unsigned number)
{
    return (struct value){number < CODE_REGISTERS ? flow->registers[number] : 0, flow->dependent >> number & 1};
}

static void set_register(struct value_flow *flow, unsigned number, struct value value)
{
    if (number < CODE_REGISTERS) {
        flow->registers[number] = value.number;
    }
    flow->dependent = (flow->dependent & ~BIT(number)) | (uint64_t)value.is_dependent << number;
}

static struct value load(const struct value_flow *flow, uint64_t address, uint32_t size)
{
    for (uint32_t age = 1; age <= MIN(flow->stores, VALUE_FLOW_CELLS); age++) {
        const uint32_t i = (flow->stores - age) % VALUE_FLOW_CELLS;
        const uint64_t distance = address - flow->cells[i].address;
        if (distance < flow->cells[i].size || -distance < size) {
            return (struct value){distance == 0 ? flow->cells[i].value : mix(flow->cells[i].value, distance),
                                  flow->dependent_cells >> i & 1};
        }
    }
    return (struct value){mix(address, 1), false};
}

static void store(struct value_flow *flow, uint64_t address, uint32_t size, struct value value)
{
    const uint32_t i = flow->stores++ % VALUE_FLOW_CELLS;
    flow->cells[i].address = address;
    flow->cells[i].value = value.number;
    flow->cells[i].size = size;
    flow->dependent_cells = (flow->dependent_cells & ~(1U << i)) | (uint32_t)value.is_dependent << i;
}

static struct value address_of(const struct value_flow *flow, const struct decoded_instruction *instruction,
                               const ZydisDecodedOperandMem *memory)
{
    static const struct value nothing;
    const struct value base = memory->base == ZYDIS_REGISTER_RIP ? (struct value){instruction_end(instruction), false}
                              : memory->base == ZYDIS_REGISTER_NONE ? nothing
                                                                    : get_register(flow, number_of(memory->base));
    const struct value index =
        memory->index == ZYDIS_REGISTER_NONE ? nothing : get_register(flow, number_of(memory->index));
    return (struct value){base.number + index.number * memory->scale + (uint64_t)memory->disp.value,
                          base.is_dependent || index.is_dependent};
}

static struct value get_operand(const struct value_flow *flow, const struct decoded_instruction *instruction,
                                const ZydisDecodedOperand *operand, bool loads_value)
{
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
        return get_register(flow, number_of(operand->reg.value));
    }
    if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY) {
        return (struct value){operand->imm.value.u, false};
    }
    const struct value address = address_of(flow, instruction, &operand->mem);
    if (operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN) {
        return address;
    }
    const struct value found = load(flow, address.number, operand->size / 8);
    return (struct value){found.number, found.is_dependent || address.is_dependent || loads_value};
}

static bool is_data(const ZydisDecodedOperand *operand)
{
    return operand->type != ZYDIS_OPERAND_TYPE_REGISTER ||
           (ZydisRegisterGetClass(operand->reg.value) != ZYDIS_REGCLASS_FLAGS &&
            operand->reg.value != ZYDIS_REGISTER_MXCSR && operand->reg.value != ZYDIS_REGISTER_X87STATUS);
}

/* As in `xor %eax, %eax`. */
static bool makes_zero(const struct decoded_instruction *instruction)
{
    const unsigned count = instruction->info.operand_count_visible;
    const ZydisDecodedOperand *last = &instruction->operands[MAX(count, 2) - 2];
    return count >= 2 && last[0].type == ZYDIS_OPERAND_TYPE_REGISTER && last[1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
           last[0].reg.value == last[1].reg.value &&
           (instruction->info.mnemonic == ZYDIS_MNEMONIC_SUB ||
            strstr(ZydisMnemonicGetString(instruction->info.mnemonic), "xor") != NULL);
}

static struct value compute(const struct value_flow *flow, const struct decoded_instruction *instruction,
                            bool loads_value)
{
    const ZydisMnemonic mnemonic = instruction->info.mnemonic;
    const bool is_sum = mnemonic == ZYDIS_MNEMONIC_MOV || mnemonic == ZYDIS_MNEMONIC_LEA ||
                        mnemonic == ZYDIS_MNEMONIC_ADD || mnemonic == ZYDIS_MNEMONIC_MOVSXD ||
                        mnemonic == ZYDIS_MNEMONIC_CDQE;
    const bool tests_flags = instruction->info.cpu_flags != NULL && instruction->info.cpu_flags->tested != 0;
    struct value result = {is_sum ? 0 : mnemonic, tests_flags && get_register(flow, FLAGS).is_dependent};
    for (unsigned i = 0; i < instruction->info.operand_count; i++) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];
        const bool is_input = operand->actions & (ZYDIS_OPERAND_ACTION_MASK_READ | ZYDIS_OPERAND_ACTION_CONDWRITE) ||
                              (mnemonic == ZYDIS_MNEMONIC_LEA && i == 1);
        if (is_input && is_data(operand)) {
            const struct value input = get_operand(flow, instruction, operand, loads_value);
            result.number = is_sum                           ? result.number + input.number
                            : mnemonic == ZYDIS_MNEMONIC_SUB ? (i == 0 ? input.number : result.number - input.number)
                                                             : mix(result.number, input.number);
            result.is_dependent |= input.is_dependent;
        }
    }
    return makes_zero(instruction) ? (struct value){0} : result;
}

static bool use_stack(struct value_flow *flow, const struct decoded_instruction *instruction, bool loads_value)
{
    uint64_t *top = &flow->registers[CODE_RSP];
    const ZydisDecodedOperand *operand = instruction->operands;
    switch (instruction->info.mnemonic) {
    case ZYDIS_MNEMONIC_PUSH:
        store(flow, *top - WORD, WORD, get_operand(flow, instruction, operand, loads_value));
        *top -= WORD;
        return true;
    case ZYDIS_MNEMONIC_LEAVE:
        *top = flow->registers[CODE_RBP] + WORD;
        set_register(flow, CODE_RBP, load(flow, *top - WORD, WORD));
        return true;
    case ZYDIS_MNEMONIC_POP:
        *top += WORD;
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
            set_register(flow, number_of(operand->reg.value), load(flow, *top - WORD, WORD));
        }
        return true;
    default:
        return false;
    }
}

static bool is_near(uint64_t address, uint64_t other)
{
    return address - other + FRAME_REACH < 2 * (uint64_t)FRAME_REACH;
}

struct flow_access value_flow_step(struct value_flow *flow, const struct decoded_instruction *instruction,
                                   bool loads_value)
{
    struct flow_access access = {0};
    if (instruction->info.mnemonic == ZYDIS_MNEMONIC_NOP || use_stack(flow, instruction, loads_value)) {
        return access;
    }
    const struct value result = compute(flow, instruction, loads_value);
    for (unsigned i = 0; i < instruction->info.operand_count; i++) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && !access.stores) {
            const ZydisDecodedOperandMem *memory = &operand->mem;
            access.address = address_of(flow, instruction, memory).number;
            access.is_fixed = memory->index == ZYDIS_REGISTER_NONE &&
                              (memory->base == ZYDIS_REGISTER_NONE || memory->base == ZYDIS_REGISTER_RIP);
            access.is_on_stack = is_near(access.address, flow->registers[CODE_RSP]) ||
                                 is_near(access.address, flow->registers[CODE_RBP]);
            access.stores = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
            access.is_dependent = result.is_dependent;
            if (access.stores) {
                store(flow, access.address, operand->size / 8, result);
            }
        }
    }
    for (unsigned i = 0; i < instruction->info.operand_count; i++) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE &&
            is_data(operand)) {
            set_register(flow, number_of(operand->reg.value), result);
        }
    }
    if (instruction->info.cpu_flags != NULL && instruction->info.cpu_flags->modified != 0) {
        set_register(flow, FLAGS, result);
    }
    return access;
}

void value_flow_pass_call(struct value_flow *flow, uint64_t address)
{
    const uint64_t arguments = BIT(CODE_RDI) | BIT(CODE_RSI) | BIT(FIRST_VECTOR);
    const uint64_t preserved = BIT(CODE_RBX) | BIT(CODE_RSP) | BIT(CODE_RBP) | BIT(12) | BIT(13) | BIT(14) | BIT(15);
    const bool is_dependent = (flow->dependent & arguments) != 0;
    for (unsigned i = 0; i < CODE_REGISTERS; i++) {
        flow->registers[i] = preserved & BIT(i) ? flow->registers[i] : mix(address, i);
    }
    flow->dependent = (flow->dependent & preserved) | (is_dependent ? BIT(CODE_RAX) | BIT(FIRST_VECTOR) : 0);
}
