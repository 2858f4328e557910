/*
 * Sending a function's callers to a wrapper, where no table of the dynamic linker's stands between them.
 *
 * The function's entry becomes a point, whose stub jumps to the wrapper. A call that is made with
 * CALL_UNDIVERTED passes. A signal can send such a call back to the entry, so a wrapper must bear being called by
 * itself.
 */
#ifndef ICHNAEA_RUNTIME_CODE_DIVERSIONS_H
#define ICHNAEA_RUNTIME_CODE_DIVERSIONS_H

#include <stdbool.h>
#include <stdint.h>

/* In r10, which holds nothing at the entry of a function that is not nested in another. */
#define UNDIVERTED_MARK 0x1c4a3e1d
#define CALL_UNDIVERTED(call) __builtin_call_with_static_chain(call, (void *)UNDIVERTED_MARK)

/* These need the runtime lock and an open guard. */

enum diversion {
    DIVERSION_FAILED,
    DIVERSION_TRAPS, /* no jump fits there, so it cannot be kept */
    DIVERSION_JUMPS,
};

enum diversion diversion_add(uintptr_t function, uintptr_t wrapper);

/* When detaching, after the points and patches have gone: diverts the function by a jump that needs no runtime. */
void diversion_keep(uintptr_t function, uintptr_t wrapper);

/* Where a thread that has detached goes on, since such a jump may hide its instruction. Needs no lock. */
uintptr_t diversions_resume_at(uintptr_t address);

#endif
