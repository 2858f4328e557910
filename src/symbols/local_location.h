/* Where the debug info says that a local or an argument is, over each range of its function's code. */
#ifndef ICHNAEA_SYMBOLS_LOCAL_LOCATION_H
#define ICHNAEA_SYMBOLS_LOCAL_LOCATION_H

#include "symbols/entries.h"
#include "symbols/stack_frame.h"

enum local_storage {
    LOCAL_ELSEWHERE, /* in a vector register, a constant, or in a form that we cannot follow */
    LOCAL_NO_TARGET, /* it points to something that is itself not in memory */
    LOCAL_AS_VALUE,  /* the expression gives its value */
    LOCAL_IN_FRAME,  /* it is at `slot` */
    LOCAL_BEHIND,    /* the expression gives its address, from a register or from the pointer at `slot` */
};

struct local_location {
    uint64_t start;
    uint64_t end;
    bool is_single; /* it stands for the variable's whole scope, and the range says nothing */
    enum local_storage storage;
    struct local_expression expression;
    bool has_slot;
    struct frame_slot slot;
};

/* An array of struct local_location for `size` bytes at `offset` in the variable. `function` has the frame. */
GArray *local_locations_read(const struct stack_frame *frame, Dwarf_Die *function, Dwarf_Die *variable, uint64_t offset,
                             uint64_t size);

/* False if the operations compute something that a local_expression cannot. `owner` and `frame_base` may be NULL. */
bool local_expression_read(Dwarf_Attribute *owner, const Dwarf_Op *operations, size_t count,
                           const struct local_expression *frame_base, struct local_expression *expression);

#endif
