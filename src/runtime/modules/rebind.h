/*
 * Binding a function's callers to another function, as if that had been preloaded.
 *
 * What the dynamic linker has bound is changed where it stored it. What it will bind, lazily or for a later module,
 * follows from the defining module's symbol table, which is changed too. No code is changed. Unlike an exported symbol,
 * this costs nothing until it is wanted, invents no function that the program might test for, and works after
 * attaching.
 */
#ifndef ICHNAEA_RUNTIME_MODULES_REBIND_H
#define ICHNAEA_RUNTIME_MODULES_REBIND_H

#include "runtime/base/module.h"

struct rebinding {
    const struct module *definer;
    uintptr_t from; /* 0 to skip it */
    uintptr_t to;
};

/* Needs the runtime lock and an open guard. False if some reference could not be changed. */
bool rebind(const struct rebinding *list, size_t count);

struct import {
    const char *name;
    uintptr_t to;
    uint64_t before; /* what the slot held; left alone if the module has no such import */
};

/* The same for one module's calls through its PLT, by name. */
bool rebind_imports(const struct module *module, struct import *imports, size_t count);

#endif
