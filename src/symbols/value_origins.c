#include "symbols/value_origins.h"

#include "symbols/decoder.h"

#define WORD 8
#define CALL_CHANGES 0x0fd7U
#define ARGUMENT_REGISTERS 0x03c6U
/* How far into a struct on the stack a slot is taken to be able to lie. */
#define LOCAL_REACH 64

struct visit {
    bool is_made;
    struct value_place place; /* after the instruction */
};

struct walk {
    const struct function_code *code;
    struct visit *visits;
    GArray *pending; /* instructions */
    struct value_origins *found;
};

bool value_slot_of(const struct code_instruction *instruction, int64_t *slot)
{
    *slot = instruction->displacement - instruction->cfa.offset;
    return instruction->has_memory && instruction->index == LOCAL_BASE_NONE && instruction->cfa.loads == 0 &&
           instruction->base == instruction->cfa.base;
}

static void add_origin(struct walk *walk, enum value_origin_kind kind, uint32_t instruction, struct value_place place)
{
    const struct value_origin origin = {kind, instruction, place};
    g_array_append_val(walk->found->origins, origin);
}

static void visit(struct walk *walk, uint32_t number, struct value_place place)
{
    struct visit *earlier = &walk->visits[number];
    if (!earlier->is_made) {
        *earlier = (struct visit){true, place};
        g_array_append_val(walk->pending, number);
    } else if (earlier->place.base != place.base || earlier->place.slot != place.slot ||
               earlier->place.addend != place.addend) {
        add_origin(walk, VALUE_OTHER, number, place);
    }
}

static void visit_predecessors(struct walk *walk, uint32_t number, struct value_place place)
{
    const struct function_code *code = walk->code;
    const struct code_instruction *instruction = &code->instructions[number];
    if (number == code->entry || instruction->is_landing) {
        const bool is_argument = number == code->entry && instruction->cfa.base == CODE_RSP &&
                                 instruction->cfa.offset == WORD && (ARGUMENT_REGISTERS >> place.base & 1U) != 0;
        add_origin(walk, is_argument ? VALUE_PASSED : VALUE_OTHER, number, place);
    }
    if (number != 0 && instruction[-1].successors[0] == number) {
        visit(walk, number - 1, place);
    }
    for (uint32_t i = 0; (instruction->is_target || instruction->is_case) && i < code->count; i++) {
        if (code->instructions[i].successors[1] == number ||
            (instruction->is_case && code->instructions[i].is_switch)) {
            visit(walk, i, place);
        }
    }
}

static bool is_copy(const struct walk *walk, const struct code_instruction *instruction)
{
    struct decoded_instruction decoded;
    if (!instruction_decode_at(walk->code->file, instruction->address, &decoded)) {
        return false;
    }
    const ZydisMnemonic mnemonic = decoded.info.mnemonic;
    return decoded.operands[0].size >= 32 && (mnemonic == ZYDIS_MNEMONIC_MOV || mnemonic == ZYDIS_MNEMONIC_MOVZX ||
                                              mnemonic == ZYDIS_MNEMONIC_MOVSX || mnemonic == ZYDIS_MNEMONIC_MOVSXD);
}

/* Whether a store through a pointer might change the slot. */
static bool is_address_taken(const struct function_code *code, int64_t slot)
{
    for (uint32_t i = 0; i < code->count; i++) {
        const struct code_instruction *instruction = &code->instructions[i];
        int64_t start = -instruction->cfa.offset;
        const bool takes_address = instruction->operation == CODE_LEA
                                       ? value_slot_of(instruction, &start)
                                       : instruction->operation == CODE_MOVE && instruction->second == CODE_RSP &&
                                             instruction->first != CODE_RBP;
        if (takes_address && start <= slot && slot - start < LOCAL_REACH) {
            return true;
        }
    }
    return false;
}

/* These move `place` to before the instruction. False if the value starts there. */
static bool undo_for_slot(const struct walk *walk, const struct code_instruction *instruction,
                          struct value_place *place)
{
    int64_t slot = 0;
    if (!instruction->stores || !value_slot_of(instruction, &slot)) {
        return !(instruction->stores || instruction->operation == CODE_CALL) ||
               !is_address_taken(walk->code, place->slot);
    }
    if (slot == place->slot && instruction->second != LOCAL_BASE_NONE && is_copy(walk, instruction)) {
        *place = (struct value_place){.base = instruction->second, .addend = place->addend};
        return true;
    }
    /* A slot that is not aligned to a word holds less than one. */
    return slot + instruction->size <= place->slot || slot >= place->slot + (place->slot % WORD == 0 ? WORD : WORD / 2);
}

static bool undo_for_register(const struct walk *walk, const struct code_instruction *instruction,
                              struct value_place *place)
{
    const enum code_operation operation = instruction->operation;
    if (instruction->first != place->base) {
        return false;
    }
    if (operation == CODE_LEA) {
        place->base = instruction->base;
        place->addend += instruction->displacement;
        return instruction->base < CODE_REGISTERS && instruction->index == LOCAL_BASE_NONE;
    }
    if (instruction->has_memory) {
        return false;
    }
    if ((operation == CODE_ADD || operation == CODE_SUBTRACT) && instruction->second == LOCAL_BASE_NONE) {
        place->addend += operation == CODE_ADD ? instruction->immediate : -instruction->immediate;
        return true;
    }
    place->base = instruction->second;
    return instruction->second != LOCAL_BASE_NONE && is_copy(walk, instruction);
}

static enum value_origin_kind kind_of(const struct walk *walk, const struct code_instruction *instruction,
                                      struct value_place place)
{
    if (instruction->operation == CODE_CALL) {
        return place.base == CODE_RAX ? VALUE_RETURNED : VALUE_OTHER;
    }
    return instruction->first == place.base && instruction->has_memory && is_copy(walk, instruction) ? VALUE_LOADED
                                                                                                     : VALUE_OTHER;
}

static void step_back(struct walk *walk, uint32_t number)
{
    const struct code_instruction *instruction = &walk->code->instructions[number];
    const struct value_place after = walk->visits[number].place;
    const unsigned changed = instruction->changed | (instruction->operation == CODE_CALL ? CALL_CHANGES : 0);
    struct value_place place = after;
    walk->found->changed |= changed;
    walk->found->has_branch |= instruction->operation == CODE_BRANCH || instruction->is_switch;
    if (place.base == LOCAL_BASE_CFA
            ? undo_for_slot(walk, instruction, &place)
            : (changed >> place.base & 1U) == 0 ||
                  (instruction->operation != CODE_CALL && undo_for_register(walk, instruction, &place))) {
        visit_predecessors(walk, number, place);
    } else {
        add_origin(walk, kind_of(walk, instruction, after), number, after);
    }
}

void value_origins_find(const struct function_code *code, uint32_t instruction, struct value_place place,
                        struct value_origins *found)
{
    struct visit *visits = g_new0(struct visit, code->count);
    g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    struct walk walk = {code, visits, pending, found};
    if (instruction != NO_INSTRUCTION) {
        visit_predecessors(&walk, instruction, place);
    }
    for (uint32_t i = 0; instruction == NO_INSTRUCTION && i < code->count; i++) {
        if (code->instructions[i].operation == CODE_RETURN) {
            visit(&walk, i, place);
        } else if (code->instructions[i].leaves) {
            add_origin(&walk, VALUE_OTHER, i, place);
        }
    }
    for (guint i = 0; i < pending->len; i++) {
        step_back(&walk, g_array_index(pending, uint32_t, i));
    }
    g_free(visits);
}
