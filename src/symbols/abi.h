/* Assigns registers and stack slots to a function's result and arguments, as the System V x86-64 ABI does. */
#ifndef ICHNAEA_SYMBOLS_ABI_H
#define ICHNAEA_SYMBOLS_ABI_H

#include "symbols/placed_value.h"

#define ABI_INTEGER_REGISTERS 6U
#define ABI_VECTOR_REGISTERS 8U

/* If it is unknown how much of an area one value takes, the places of all later values in that area are unknown too. */
struct abi {
    struct module_file *file;
    bool marks_defaulted;      /* see triviality.h */
    bool splits_int128;        /* clang before 18 departs from the ABI once the registers run out */
    bool places_only_scalars;  /* as Rust does */
    uint64_t used[AREA_COUNT]; /* registers, or words of the stack */
    bool unknown[AREA_COUNT];
};

/* Each takes a value whose type is set, and fills in its size and words. Place the result before the arguments. */
void abi_place_result(struct abi *abi, struct placed_value *result);
/* `is_indirect` says that the debug info finds the parameter behind a pointer. */
void abi_place_argument(struct abi *abi, struct placed_value *argument, bool is_indirect);

#endif
