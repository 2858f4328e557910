/* The libraries whose functions --locks follows. Their own futex calls are left out, since those functions say more. */
#ifndef ICHNAEA_RUNTIME_SYNC_LIBRARIES_H
#define ICHNAEA_RUNTIME_SYNC_LIBRARIES_H

#include "runtime/modules/libc.h"

/* Each is 0 or NULL until a plan has it. */
struct sync_libraries {
    struct range syscall_function; /* libc's syscall() */
    const struct module *openmp;
};

extern struct sync_libraries sync_libraries;

static inline bool libc_is_musl(void)
{
    const struct module *libc = libc_module();
    return libc != NULL && libc->libc == LIBC_MUSL;
}

/* Whether the code is that of libc, the dynamic linker or OpenMP's shared library. */
static inline bool is_in_sync_library(uintptr_t pc)
{
    const struct module *module = module_at(pc);
    return module != NULL && (range_holds(module->libc_code, pc) || module->is_linker ||
                              (module == sync_libraries.openmp && !module->is_program));
}

/* Whether a futex call there is the program's own. Go makes its own only to park threads. */
static inline bool is_programs_futex_call(uintptr_t pc)
{
    const struct module *module = module_at(pc);
    return range_holds(sync_libraries.syscall_function, pc) ||
           (!is_in_sync_library(pc) && (module == NULL || !module->is_go));
}

#endif
