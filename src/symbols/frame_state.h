/* What code has done to the stack since its function was entered, and the unwind rule that follows from that. */
#ifndef ICHNAEA_SYMBOLS_FRAME_STATE_H
#define ICHNAEA_SYMBOLS_FRAME_STATE_H

#include "symbols/code_instruction.h"

#include <glib.h>

#define FRAME_UNKNOWN INT32_MIN
#define FRAME_IN_REGISTER 0

/* Distances are in bytes below the CFA. */
struct frame_state {
    int32_t rsp;             /* or FRAME_UNKNOWN */
    int32_t rbp;             /* likewise; known while it is a frame pointer */
    int32_t saved_rbp;       /* where the caller's is, FRAME_IN_REGISTER or FRAME_UNKNOWN */
    int32_t saved_rbx;       /* likewise */
    uint8_t return_register; /* into which the return address has been popped, or LOCAL_BASE_NONE */
};

#define FRAME_AT_ENTRY ((struct frame_state){.rsp = 8, .rbp = FRAME_UNKNOWN, .return_register = LOCAL_BASE_NONE})
#define FRAME_OUTERMOST                                                                                                \
    ((struct frame_state){FRAME_UNKNOWN, FRAME_UNKNOWN, FRAME_UNKNOWN, FRAME_UNKNOWN, LOCAL_BASE_NONE})

/* The part of an instruction that bears on the state. A module has too many to keep them whole. */
struct frame_effect {
    int32_t amount;  /* what is added to rsp, or to `source` on its way there */
    uint8_t kind;    /* enum effect_kind, in frame_state.c */
    uint8_t subject; /* the register that is pushed or popped, or that rsp is set from */
    bool changes_rbp;
    bool changes_rbx;
};

struct frame_effect frame_effect_of(const struct code_instruction *instruction);
bool frame_effect_grows_stack(struct frame_effect effect);

struct frame_state frame_state_after(struct frame_state state, struct frame_effect effect);

bool frame_states_have_same_rule(struct frame_state one, struct frame_state other);

/* Appends call frame instructions (format/description.h) that move on by `distance`, and then set the whole rule. */
void frame_state_write_rule(struct frame_state state, uint32_t distance, GByteArray *program);

#endif
