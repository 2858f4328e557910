/* A module's dynamic symbols, read without the dynamic linker. The guard is open. */
#ifndef ICHNAEA_RUNTIME_UNWIND_EXPORTS_H
#define ICHNAEA_RUNTIME_UNWIND_EXPORTS_H

#include "runtime/unwind/modules.h"

/* The address of a function that the module defines under that name, or 0. It need not be relocated yet. */
uintptr_t module_exported_function(const struct module *module, const char *name);

#endif
