/* Calling a thunk (code/thunk.h) with the program's flags, which the thread block holds. */
#ifndef ICHNAEA_RUNTIME_ARCH_THUNK_RUN_H
#define ICHNAEA_RUNTIME_ARCH_THUNK_RUN_H

#include <stdbool.h>
#include <stdint.h>

/* False if it faulted: the handler then resumes at thunk_failed. */
bool thunk_run(uintptr_t address, const void *thunk);
extern const char thunk_failed[];

/* The same, and quicker, for an instruction that changes no flags but the arithmetic ones. */
bool thunk_run_plain(uintptr_t address, const void *thunk);

/* Thunks that move thread->spill from and to the address. */
extern const char thunk_load_word[], thunk_store_word[];

#endif
