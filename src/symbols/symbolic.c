#include "symbols/symbolic.h"

#define WORD ((int64_t)sizeof(uint64_t))
#define WORD_BITS 64U

struct symbolic symbolic_new(struct symbolic_state *state, struct symbol_source source)
{
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it takes a register without a place for a missing state
    g_array_append_val(state->sources, source);
    return (struct symbolic){state->sources->len - 1, 0};
}

static struct symbolic unknown(struct symbolic_state *state)
{
    return symbolic_new(state, (struct symbol_source){.kind = SOURCE_UNKNOWN});
}

static struct symbolic constant(int64_t number)
{
    return (struct symbolic){SYMBOL_CONSTANT, number};
}

static void forget_vectors(struct symbolic_state *state)
{
    const struct symbolic base = unknown(state);
    for (unsigned i = 0; i < CODE_REGISTERS; i++) {
        state->vectors[i][0] = state->vectors[i][1] = base;
    }
}

void symbolic_init(struct symbolic_state *state, GArray *sources)
{
    *state = (struct symbolic_state){.sources = sources};
    while (sources->len <= SYMBOL_THREAD) {
        unknown(state);
    }
    for (unsigned i = 0; i < CODE_REGISTERS; i++) {
        state->registers[i] = unknown(state);
    }
    forget_vectors(state);
}

bool symbolic_peek(const struct symbolic_state *state, struct symbolic address, struct symbolic *value)
{
    for (uint32_t i = 0; i < state->word_count; i++) {
        if (symbolic_equal(state->words[i].address, address)) {
            *value = state->words[i].value;
            return true;
        }
    }
    return false;
}

static void forget_words(struct symbolic_state *state, struct symbolic address, int64_t size)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < state->word_count; i++) {
        const struct symbolic other = state->words[i].address;
        const uint64_t distance = (uint64_t)other.offset + WORD - 1 - (uint64_t)address.offset;
        if (other.symbol != address.symbol || distance >= (uint64_t)(size + WORD - 1)) {
            state->words[kept++] = state->words[i];
        }
    }
    state->word_count = kept;
}

void symbolic_poke(struct symbolic_state *state, struct symbolic address, struct symbolic value)
{
    forget_words(state, address, WORD);
    if (state->word_count == SYMBOLIC_WORDS) {
        forget_words(state, state->words[0].address, WORD);
    }
    state->words[state->word_count].address = address;
    state->words[state->word_count++].value = value;
}

/* A word that is in use stays among the newest. */
static struct symbolic load(struct symbolic_state *state, struct symbolic address)
{
    struct symbolic value;
    if (!symbolic_peek(state, address, &value)) {
        /* The word at the thread pointer points to itself. */
        value = symbolic_equal(address, (struct symbolic){SYMBOL_THREAD, 0}) ? address : unknown(state);
    }
    symbolic_poke(state, address, value);
    return value;
}

static struct symbolic sum(struct symbolic_state *state, struct symbolic left, struct symbolic right)
{
    /* A constant may be an array's address, so it is kept apart from an index unless it is small. */
    const int64_t least_address = 4096;
    if (right.symbol == SYMBOL_CONSTANT && (right.offset < least_address || left.symbol == SYMBOL_CONSTANT)) {
        return symbolic_plus(left, right.offset);
    }
    if (left.symbol == SYMBOL_CONSTANT && left.offset < least_address) {
        return symbolic_plus(right, left.offset);
    }
    return symbolic_new(state, (struct symbol_source){SOURCE_SUM, left, right});
}

/* Where the register's value is kept, or NULL. A vector register has two words. */
static struct symbolic *place_of(struct symbolic_state *state, ZydisRegister name)
{
    const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
    if (whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15) {
        return &state->registers[whole - ZYDIS_REGISTER_RAX];
    }
    return whole >= ZYDIS_REGISTER_ZMM0 && whole <= ZYDIS_REGISTER_ZMM15 ? state->vectors[whole - ZYDIS_REGISTER_ZMM0]
                                                                         : NULL;
}

static bool is_vector(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
           ZydisRegisterGetClass(operand->reg.value) == ZYDIS_REGCLASS_XMM;
}

static struct symbolic address_of(struct symbolic_state *state, const struct decoded_instruction *instruction,
                                  const ZydisDecodedOperand *operand)
{
    const ZydisDecodedOperandMem *memory = &operand->mem;
    if (memory->segment == ZYDIS_REGISTER_FS && memory->base == ZYDIS_REGISTER_NONE &&
        memory->index == ZYDIS_REGISTER_NONE) {
        return (struct symbolic){SYMBOL_THREAD, memory->disp.value};
    }
    if (memory->segment == ZYDIS_REGISTER_FS || memory->segment == ZYDIS_REGISTER_GS) {
        return unknown(state);
    }
    if (memory->base == ZYDIS_REGISTER_RIP) {
        return symbolic_plus(constant((int64_t)instruction_end(instruction)), memory->disp.value);
    }
    const struct symbolic *base = place_of(state, memory->base);
    const struct symbolic *index = place_of(state, memory->index);
    const struct symbolic start = symbolic_plus(base != NULL ? *base : constant(0), memory->disp.value);
    if (index == NULL || memory->scale == 1) {
        return index == NULL ? start : sum(state, start, *index);
    }
    /* A compiler may add a member's offset to the index. A subscript such as `i - 1` must not leave the array. */
    const int64_t in_index = index->offset > 0 && index->offset < INT32_MAX ? index->offset * memory->scale : 0;
    return sum(state, symbolic_plus(start, in_index), unknown(state));
}

static struct symbolic read_word(struct symbolic_state *state, const struct decoded_instruction *instruction,
                                 unsigned number, unsigned word)
{
    const ZydisDecodedOperand *operand = &instruction->operands[number];
    if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
        return symbolic_plus(constant(operand->imm.value.s),
                             operand->imm.is_relative ? (int64_t)instruction_end(instruction) : 0);
    }
    if (operand->size < WORD_BITS) {
        return unknown(state);
    }
    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
        return load(state, symbolic_plus(address_of(state, instruction, operand), word * WORD));
    }
    const struct symbolic *place = place_of(state, operand->reg.value);
    return place != NULL ? place[is_vector(operand) ? word : 0] : unknown(state);
}

struct symbolic symbolic_operand(struct symbolic_state *state, const struct decoded_instruction *instruction,
                                 unsigned number)
{
    return read_word(state, instruction, number, 0);
}

/* Of the operand's words, those past `count` become unknown. */
static void write_words(struct symbolic_state *state, const struct decoded_instruction *instruction, unsigned number,
                        const struct symbolic *values, unsigned count, struct symbolic_store *store)
{
    const ZydisDecodedOperand *operand = &instruction->operands[number];
    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
        count = MIN(count, operand->size / WORD_BITS);
        *store = (struct symbolic_store){.count = MAX(count, 1), .address = address_of(state, instruction, operand)};
        store->values[0] = unknown(state);
        forget_words(state, store->address, operand->size / 8);
        for (unsigned i = 0; i < count; i++) {
            store->values[i] = values[i];
            symbolic_poke(state, symbolic_plus(store->address, i * WORD), values[i]);
        }
        return;
    }
    struct symbolic *place = place_of(state, operand->reg.value);
    const bool has_two = place != NULL && place >= state->vectors[0];
    /* Code that is not position-independent loads an address into half a register. */
    const bool fits = operand->size >= WORD_BITS ||
                      (count != 0 && operand->size == WORD_BITS / 2 && values[0].symbol == SYMBOL_CONSTANT);
    for (unsigned i = 0; place != NULL && i <= has_two; i++) {
        place[i] = i < count && fits ? values[i] : unknown(state);
    }
}

static void forget_results(struct symbolic_state *state, const struct decoded_instruction *instruction,
                           struct symbolic_store *store)
{
    for (unsigned i = 0; i < instruction->info.operand_count; i++) {
        if ((instruction->operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0) {
            write_words(state, instruction, i, NULL, 0, store);
        }
    }
}

/* Sets the words that the first operand gets, and returns how many: 0 for an instruction that is not understood. */
static unsigned compute(struct symbolic_state *state, const struct decoded_instruction *instruction,
                        struct symbolic values[2])
{
    const unsigned last = instruction->info.operand_count_visible - 1U;
    switch (instruction->info.mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_MOVQ:
    case ZYDIS_MNEMONIC_VMOVQ:
    case ZYDIS_MNEMONIC_XCHG:
        values[0] = read_word(state, instruction, 1, 0);
        return 1;
    case ZYDIS_MNEMONIC_MOVAPS:
    case ZYDIS_MNEMONIC_MOVUPS:
    case ZYDIS_MNEMONIC_MOVDQA:
    case ZYDIS_MNEMONIC_MOVDQU:
    case ZYDIS_MNEMONIC_VMOVAPS:
    case ZYDIS_MNEMONIC_VMOVUPS:
    case ZYDIS_MNEMONIC_VMOVDQA:
    case ZYDIS_MNEMONIC_VMOVDQU:
        values[0] = read_word(state, instruction, last, 0);
        values[1] = read_word(state, instruction, last, 1);
        return instruction->operands[0].size == 2 * WORD_BITS ? 2 : 0;
    case ZYDIS_MNEMONIC_PUNPCKLQDQ:
    case ZYDIS_MNEMONIC_VPUNPCKLQDQ:
        values[0] = read_word(state, instruction, last - 1, 0);
        values[1] = read_word(state, instruction, last, 0);
        return 2;
    case ZYDIS_MNEMONIC_LEA:
        values[0] = address_of(state, instruction, &instruction->operands[1]);
        return 1;
    case ZYDIS_MNEMONIC_ADD:
        values[0] = sum(state, read_word(state, instruction, 0, 0), read_word(state, instruction, 1, 0));
        return 1;
    case ZYDIS_MNEMONIC_SUB:
        values[1] = read_word(state, instruction, 1, 0);
        values[0] = symbolic_plus(read_word(state, instruction, 0, 0), (int64_t)(0 - (uint64_t)values[1].offset));
        return values[1].symbol == SYMBOL_CONSTANT;
    default:
        return 0;
    }
}

struct symbolic_store symbolic_step(struct symbolic_state *state, const struct decoded_instruction *instruction)
{
    struct symbolic_store store = {0};
    struct symbolic values[2];
    struct symbolic *rsp = &state->registers[CODE_RSP];
    switch (instruction->info.mnemonic) {
    case ZYDIS_MNEMONIC_PUSH:
        values[0] = read_word(state, instruction, 0, 0);
        *rsp = symbolic_plus(*rsp, -WORD);
        symbolic_poke(state, *rsp, values[0]);
        break;
    case ZYDIS_MNEMONIC_POP:
        values[0] = load(state, *rsp);
        *rsp = symbolic_plus(*rsp, WORD);
        write_words(state, instruction, 0, values, 1, &store);
        break;
    case ZYDIS_MNEMONIC_NOP:
        break;
    default: {
        const unsigned count = compute(state, instruction, values);
        if (count == 0 || instruction->info.mnemonic == ZYDIS_MNEMONIC_XCHG) {
            forget_results(state, instruction, &store);
        }
        if (count != 0) {
            write_words(state, instruction, 0, values, count, &store);
        }
    }
    }
    return store;
}

void symbolic_call(struct symbolic_state *state, struct symbolic result)
{
    static const uint8_t clobbered[] = {1, 2, 6, 7, 8, 9, 10, 11};
    for (size_t i = 0; i < G_N_ELEMENTS(clobbered); i++) {
        state->registers[clobbered[i]] = unknown(state);
    }
    forget_vectors(state);
    state->registers[CODE_RAX] = result;
}
