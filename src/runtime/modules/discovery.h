/* Finding the modules that are loaded. Needs the runtime lock and an open guard. */
#ifndef ICHNAEA_RUNTIME_MODULES_DISCOVERY_H
#define ICHNAEA_RUNTIME_MODULES_DISCOVERY_H

#include "format/attach.h"
#include "runtime/base/module.h"

#include <elf.h>

/* `auxv` must be our own copy, unless nothing is guarded yet. */
uint64_t auxv_value(const Elf64_auxv_t *auxv, uint64_t type);

/* Where the runtime was injected, glibc's `_r_debug` and its other variables read as zeros, and this is set instead. */
extern struct injection modules_injection;

/* Adds all the modules that are loaded, the program first. */
void modules_discover(const Elf64_auxv_t *auxv);

/* Adds the library whose first page is at `start`. NULL if that is no ELF file. */
struct module *module_add_library(uintptr_t start, const char *path);

#endif
