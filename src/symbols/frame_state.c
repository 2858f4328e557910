#include "symbols/frame_state.h"

#include "format/description.h"

#include <dwarf.h>

#define WORD 8
#define LARGEST_FRAME (1 << 28)

enum { COLUMN_RBX = 3, COLUMN_RBP = 6, COLUMN_RSP = 7 };

enum effect_kind { EFFECT_NONE, EFFECT_PUSH, EFFECT_POP, EFFECT_LEAVE, EFFECT_SET_RSP, EFFECT_SET_RBP };

static struct frame_effect setting_rsp(const struct code_instruction *instruction)
{
    struct frame_effect effect = {.kind = EFFECT_SET_RSP, .subject = LOCAL_BASE_NONE};
    const bool has_constant = instruction->second == LOCAL_BASE_NONE && !instruction->has_memory;
    int64_t amount = 0;
    if ((instruction->operation == CODE_ADD || instruction->operation == CODE_SUBTRACT) && has_constant) {
        effect.subject = CODE_RSP;
        amount = instruction->operation == CODE_ADD ? instruction->immediate : -instruction->immediate;
    } else if (instruction->operation == CODE_LEA && instruction->index == LOCAL_BASE_NONE) {
        effect.subject = instruction->base;
        amount = instruction->displacement;
    } else if (instruction->operation == CODE_MOVE) {
        effect.subject = instruction->second;
    }
    effect.subject = ABS(amount) < LARGEST_FRAME ? effect.subject : LOCAL_BASE_NONE;
    effect.amount = (int32_t)amount;
    return effect;
}

struct frame_effect frame_effect_of(const struct code_instruction *instruction)
{
    struct frame_effect effect = {.subject = instruction->first};
    switch (instruction->operation) {
    case CODE_PUSH:
        effect.kind = EFFECT_PUSH;
        break;
    case CODE_POP:
        effect.kind = EFFECT_POP;
        break;
    case CODE_LEAVE:
        return (struct frame_effect){.kind = EFFECT_LEAVE};
    case CODE_CALL:
    case CODE_RETURN:
        return effect;
    default:
        if ((instruction->changed & 1U << CODE_RSP) != 0) {
            effect = setting_rsp(instruction);
        } else if (instruction->operation == CODE_MOVE && instruction->first == CODE_RBP &&
                   instruction->second == CODE_RSP) {
            effect.kind = EFFECT_SET_RBP;
        }
    }
    effect.changes_rbp = (instruction->changed & 1U << CODE_RBP) != 0;
    effect.changes_rbx = (instruction->changed & 1U << CODE_RBX) != 0;
    return effect;
}

bool frame_effect_grows_stack(struct frame_effect effect)
{
    return effect.kind == EFFECT_PUSH ||
           (effect.kind == EFFECT_SET_RSP && effect.subject == CODE_RSP && effect.amount < 0);
}

static int32_t moved(int32_t distance, int32_t by)
{
    return distance != FRAME_UNKNOWN && ABS(distance + by) < LARGEST_FRAME ? distance + by : FRAME_UNKNOWN;
}

static int32_t *saved_place(struct frame_state *state, uint8_t subject)
{
    return subject == CODE_RBP ? &state->saved_rbp : subject == CODE_RBX ? &state->saved_rbx : NULL;
}

static struct frame_state after_push(struct frame_state state, uint8_t subject)
{
    int32_t *saved = saved_place(&state, subject);
    state.rsp = moved(state.rsp, WORD);
    if (state.rsp == WORD && subject == state.return_register) {
        state.return_register = LOCAL_BASE_NONE;
    } else if (saved != NULL && *saved == FRAME_IN_REGISTER) {
        *saved = state.rsp;
    }
    return state;
}

static struct frame_state after_pop(struct frame_state state, uint8_t subject)
{
    int32_t *saved = saved_place(&state, subject);
    if (state.rsp == WORD) {
        if (subject == LOCAL_BASE_NONE) {
            return FRAME_OUTERMOST;
        }
        state.return_register = subject;
    }
    if (saved != NULL && state.rsp != FRAME_UNKNOWN && *saved == state.rsp) {
        *saved = FRAME_IN_REGISTER;
    }
    state.rbp = subject == CODE_RBP ? FRAME_UNKNOWN : state.rbp;
    state.rsp = moved(state.rsp, -WORD);
    return state;
}

struct frame_state frame_state_after(struct frame_state state, struct frame_effect effect)
{
    if (effect.changes_rbp && state.saved_rbp == FRAME_IN_REGISTER) {
        /* No function may do that to its caller. This is how a thread's first frame is marked. */
        return FRAME_OUTERMOST;
    }
    state.saved_rbx = effect.changes_rbx && state.saved_rbx == FRAME_IN_REGISTER ? FRAME_UNKNOWN : state.saved_rbx;
    switch (effect.kind) {
    case EFFECT_PUSH:
        return after_push(state, effect.subject);
    case EFFECT_POP:
        return after_pop(state, effect.subject);
    case EFFECT_LEAVE:
        state.rsp = state.rbp;
        return after_pop(state, CODE_RBP);
    case EFFECT_SET_RSP: {
        const int32_t from_rbp = effect.subject == CODE_RBP ? state.rbp : FRAME_UNKNOWN;
        state.rsp = moved(effect.subject == CODE_RSP ? state.rsp : from_rbp, -effect.amount);
        return state;
    }
    case EFFECT_SET_RBP:
        state.rbp = state.rsp;
        return state;
    default:
        state.rbp = effect.changes_rbp ? FRAME_UNKNOWN : state.rbp;
        return state;
    }
}

/* A frame pointer comes first, since paths that meet may have moved rsp by different amounts. */
bool frame_states_have_same_rule(struct frame_state one, struct frame_state other)
{
    return one.rbp == other.rbp && (one.rbp != FRAME_UNKNOWN || one.rsp == other.rsp) &&
           one.saved_rbp == other.saved_rbp && one.saved_rbx == other.saved_rbx &&
           one.return_register == other.return_register;
}

static void write_number(GByteArray *program, uint32_t number)
{
    do {
        const uint8_t byte = (uint8_t)((number & 0x7fU) | (number > 0x7fU ? 0x80U : 0));
        g_byte_array_append(program, &byte, 1);
        number >>= 7;
    } while (number != 0);
}

static void write_operation(GByteArray *program, uint8_t operation, uint8_t column)
{
    g_byte_array_append(program, (const uint8_t[]){operation, column}, 2);
}

static void write_saved(GByteArray *program, uint8_t column, int32_t distance)
{
    if (distance > 0 && distance % WORD == 0) {
        write_operation(program, DW_CFA_offset_extended, column);
        write_number(program, (uint32_t)(distance / -DERIVED_DATA_FACTOR));
    } else {
        write_operation(program, distance == FRAME_IN_REGISTER ? DW_CFA_same_value : DW_CFA_undefined, column);
    }
}

void frame_state_write_rule(struct frame_state state, uint32_t distance, GByteArray *program)
{
    const bool is_short = distance <= UINT8_MAX;
    g_byte_array_append(program, &(const uint8_t){is_short ? DW_CFA_advance_loc1 : DW_CFA_advance_loc4}, 1);
    g_byte_array_append(program, (const uint8_t *)&distance, is_short ? 1 : sizeof distance);

    const int32_t offset = state.rbp != FRAME_UNKNOWN ? state.rbp : state.rsp;
    const bool is_popped = state.return_register != LOCAL_BASE_NONE;
    write_operation(program, DW_CFA_def_cfa, state.rbp != FRAME_UNKNOWN ? COLUMN_RBP : COLUMN_RSP);
    write_number(program, (uint32_t)MAX(offset, 0));
    if (is_popped && offset >= 0) {
        write_operation(program, DW_CFA_register, DERIVED_RETURN_COLUMN);
        uint8_t column = 0;
        while (code_register_from_dwarf(column) != state.return_register) {
            column++;
        }
        write_number(program, column);
    } else {
        write_saved(program, DERIVED_RETURN_COLUMN, offset >= WORD ? WORD : FRAME_UNKNOWN);
    }
    write_saved(program, COLUMN_RBP, state.saved_rbp);
    write_saved(program, COLUMN_RBX, state.saved_rbx);
}
