/* What --locks knows of the C library. Its own futex calls are left out, since its functions say more. */
#ifndef ICHNAEA_RUNTIME_SYNC_LIBC_H
#define ICHNAEA_RUNTIME_SYNC_LIBC_H

#include "runtime/base/module.h"

/* The module has libc's lock functions, and perhaps its syscall() in that range. Needs the runtime lock. */
void sync_libc_note(const struct module *module);
void sync_libc_note_syscall(uintptr_t start, uintptr_t end);

bool sync_libc_is_musl(void);

/* Whether the code belongs to libc or the dynamic linker. All of a static program's does. */
bool sync_libc_has(uintptr_t pc);

/* Whether a system call there is made for libc's own ends. */
bool sync_libc_calls_for_itself(uintptr_t pc);

#endif
