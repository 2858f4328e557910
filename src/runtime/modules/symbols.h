/* A loaded module's dynamic symbols, read without the dynamic linker, which may allocate or lock. The guard is open. */
#ifndef ICHNAEA_RUNTIME_MODULES_SYMBOLS_H
#define ICHNAEA_RUNTIME_MODULES_SYMBOLS_H

#include "runtime/base/module.h"

/* An entry of the dynamic section, as a number or as an address in this process; 0 if there is none. */
uint64_t dynamic_number(const struct module *module, Elf64_Sxword tag);
uintptr_t dynamic_address(const struct module *module, Elf64_Sxword tag);

size_t symbols_count(const struct module *module);

/* `names` is the module's DT_STRTAB. */
bool symbol_has_name(const Elf64_Sym *symbol, uintptr_t names, const char *name);

/* Where the module defines that function or variable, or 0. In a static program, the name must be one that its
 * description lists. */
uintptr_t symbol_in(const struct module *module, const char *name);

/* The first module that defines it, from `first` on in load order; or NULL. */
const struct module *symbol_definer(const struct module *first, const char *name);

#endif
