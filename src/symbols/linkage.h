/* How a module takes part in dynamic linking. */
#ifndef ICHNAEA_SYMBOLS_LINKAGE_H
#define ICHNAEA_SYMBOLS_LINKAGE_H

#include "symbols/module_file.h"

enum linkage_kind {
    LINKAGE_DYNAMIC, /* a program that names its loader */
    LINKAGE_LIBRARY, /* the loader itself is one */
    LINKAGE_STATIC,
    LINKAGE_32_BIT,
    LINKAGE_FOREIGN,
    LINKAGE_NOT_A_PROGRAM,
};

enum linkage_kind linkage_kind(const struct module_file *file);
/* Whether it was linked as a program. A library such as libc can be run too. */
bool linkage_is_executable(const struct module_file *file);
const char *linkage_soname(const struct module_file *file);
/* Whether it is musl's shared library, which is also its dynamic linker. */
bool linkage_is_musl(struct module_file *file);

/* Whether its code uses its own definitions even where an earlier module exports the same name. */
bool linkage_binds_locally(const struct module_file *file);

/* The paths of the libraries that the program would load at its start in our environment, in order, as its own loader
 * reports them. None of the program's code runs. Never NULL. */
char **linkage_list_libraries(const struct module_file *program);

/* A reference to a name that is bound when the module is loaded. */
struct import {
    const char *name;
    uint64_t address;
    bool is_copy; /* the variable itself moves to `address`; otherwise a pointer to it is stored there */
    bool is_lazy; /* that may happen as late as the first call */
};

GArray *linkage_imports(struct module_file *file);

#endif
