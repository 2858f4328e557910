/*
 * Memory under userfaultfd is not watched. The runtime reads objects with locks held, and at moments when the program
 * does not, so it would wait for a handler that waits for it, or that is gone.
 */
#ifndef ICHNAEA_RUNTIME_GUARD_USERFAULT_H
#define ICHNAEA_RUNTIME_GUARD_USERFAULT_H

#include <stdbool.h>
#include <stdint.h>

/* Needs the runtime lock. */
bool userfault_overlaps(uintptr_t start, uintptr_t end);

/* The program has registered the range. Needs the runtime lock. */
void userfault_register(uintptr_t start, uintptr_t end);

/* The program has unregistered the range, or is unmapping it. /proc would show that too, but cannot always be read. */
void userfault_forget(uintptr_t start, uintptr_t end);

#endif
