/* The two ways to guard a page. Only guard/ uses this. */
#ifndef ICHNAEA_RUNTIME_GUARD_BACKEND_H
#define ICHNAEA_RUNTIME_GUARD_BACKEND_H

#include "runtime/signal/state.h"

struct guard_backend {
    /* Each takes whole pages, and the protection that the program gave them, and runs under the leaf lock. */
    int64_t (*guard)(uintptr_t start, size_t size, int protection);
    int64_t (*unguard)(uintptr_t start, size_t size, int protection);
    bool (*owns_fault)(const siginfo_t *info, const struct kernel_context *context);
};

/* NULL if the machine has no key to give. */
const struct guard_backend *pkey_backend_start(void);
const struct guard_backend *mprotect_backend_start(void);

#endif
