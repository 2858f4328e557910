/* Executable memory within a jump's reach of the program's code, and the way back from it. */
#ifndef ICHNAEA_RUNTIME_PATCH_CODE_SPACE_H
#define ICHNAEA_RUNTIME_PATCH_CODE_SPACE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define STUB_MAX 2048U
#define STUB_MAX_MARKS 96U

/* From `at` until the next mark, the program is about to run the instruction at `original`. */
struct mark {
    uintptr_t at;
    uintptr_t original;
    bool rcx_is_spilled;
    uint8_t borrowed; /* the register whose value is in the second spill, or NO_GPR */
};

/* These need the runtime lock. */

/* Reserves `size` bytes at a free place in reach of `address`, out of the way of heap and stack. 0 if there is none. */
uintptr_t code_space_map_near(uintptr_t address, size_t size);

/* Room for a stub of STUB_MAX bytes, which stays free until it is committed. 0 if there is none. */
uintptr_t code_space_reserve(uintptr_t near);
bool code_space_commit(uintptr_t stub, const uint8_t *code, size_t size, const struct mark *marks, size_t mark_count);

/* Puts a jump to `stub` at exactly `pad`, standing for the instruction at `original`. False if that place is taken.
 * Maps a page for it only if `may_map`. */
bool code_space_place_pad(uintptr_t pad, uintptr_t stub, uintptr_t original, bool may_map);

bool code_space_has_pads_at(uintptr_t address);

/* Needs no lock. False if the address is in no stub or pad. */
bool code_space_find(uintptr_t address, struct mark *mark);

#endif
