/*
 * From 2.41 on, glibc makes every system call that can be cancelled in a few helpers that `read`, `write` and the rest
 * share: __syscall_cancel, __internal_syscall_cancel and __syscall_cancel_arch. musl has __syscall_cp and its like.
 * Stacks leave those out, so that they start with the call that the program made, however few frames they keep.
 *
 * A stripped libc has no names for the helpers. They are the functions through which `read` reaches a `syscall`.
 */
#ifndef ICHNAEA_RUNTIME_MODULES_CANCELLATION_H
#define ICHNAEA_RUNTIME_MODULES_CANCELLATION_H

#include "runtime/base/module.h"

#include <stdbool.h>
#include <stdint.h>

/* Fills in the cancel_helpers of a module that has a libc. This reads the module's code, so it must come before any
 * patch. */
void cancel_helpers_find(struct module *module);

bool cancel_helpers_contain(const struct cancel_helpers *helpers, uintptr_t address);

#endif
