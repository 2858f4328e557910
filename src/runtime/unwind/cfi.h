/* From an instruction's address to the rule that finds its caller, by way of .eh_frame. */
#ifndef ICHNAEA_RUNTIME_UNWIND_CFI_H
#define ICHNAEA_RUNTIME_UNWIND_CFI_H

#include "runtime/base/module.h"

#include <stdbool.h>
#include <stdint.h>

enum place_kind {
    PLACE_SAME = 0,
    PLACE_UNKNOWN,
    PLACE_AT_CFA,      /* in memory at the CFA + offset */
    PLACE_AT_REGISTER, /* in memory at reg + offset */
    PLACE_IN_REGISTER, /* reg + offset itself */
};

struct place {
    uint8_t kind; /* enum place_kind */
    uint8_t reg;  /* enum gpr */
    int32_t offset;
};

/* Compilers base frames on no callee-saved registers but these two. */
struct unwind_rule {
    struct place cfa;   /* the caller's rsp */
    int32_t cfa_addend; /* added to a CFA that was loaded from memory */
    struct place return_address;
    struct place rbp;
    struct place rbx;
    bool is_signal_frame;
};

/* False if the index has no entry for `pc`, or one that cannot be followed. The guard is open. */
bool cfi_find_rule(const struct frame_index *index, uintptr_t pc, struct unwind_rule *rule);

/* Drops cached state. Call when code is mapped or unmapped. */
void cfi_forget_code(void);

#endif
