/* Steps through the entries of a DWARF location, which is a list or a single expression. */
#ifndef ICHNAEA_SYMBOLS_LOCATION_LIST_H
#define ICHNAEA_SYMBOLS_LOCATION_LIST_H

#include "symbols/entries.h"

/* It starts as all zeros. */
struct location_entry {
    Dwarf_Addr start;
    Dwarf_Addr end;
    Dwarf_Op *operations;
    size_t count;
    Dwarf_Addr base; /* these two are libdw's place in the list */
    ptrdiff_t next;
};

/* False at the end of the list, or if `location` is NULL or damaged. */
static inline bool location_next(Dwarf_Attribute *location, struct location_entry *entry)
{
    entry->next = dwarf_getlocations(location, entry->next, &entry->base, &entry->start, &entry->end,
                                     &entry->operations, &entry->count);
    return entry->next > 0;
}

/* Whether the entry stands for the variable's whole scope, and not for a range of its code. */
static inline bool location_is_single(const struct location_entry *entry)
{
    return entry->start == 0 && entry->end == UINT64_MAX;
}

static inline bool operation_names_register(const Dwarf_Op *operation)
{
    return (operation->atom >= DW_OP_reg0 && operation->atom <= DW_OP_reg31) || operation->atom == DW_OP_regx;
}

/* DWARF's number of the register that such an operation names. */
static inline uint64_t operation_register(const Dwarf_Op *operation)
{
    return operation->atom == DW_OP_regx ? operation->number : (uint64_t)operation->atom - DW_OP_reg0;
}

#endif
