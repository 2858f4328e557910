/* Libraries come and go by the dynamic linker's system calls, so they are armed before any of their code has run. */
#ifndef ICHNAEA_RUNTIME_GATE_LOADING_H
#define ICHNAEA_RUNTIME_GATE_LOADING_H

#include "runtime/arch/syscall_call.h"
#include "runtime/base/thread.h"
#include "runtime/signal/actions.h"

/* Call after a successful mmap. Notes where the dynamic linker has begun to map a library. */
void loading_note_mapping(struct thread *thread, const struct syscall_call *call, uintptr_t start);

bool loading_overlaps_module(uintptr_t start, uintptr_t end);

/* Forgets the modules that lie wholly in the range, which is about to be unmapped. Needs the runtime lock. */
void loading_unmapping(uintptr_t start, uintptr_t end);

/* Whether the system call in hand is that of glibc's dynamic linker. */
bool loading_is_caller(const struct thread *thread);

/* Forgets the library being loaded. Call when detaching. */
void loading_forget(void);

#endif
