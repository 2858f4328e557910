/* Why debug info that a module was built with cannot be read, or not all of it. */
#ifndef ICHNAEA_SYMBOLS_DEBUG_PROBLEMS_H
#define ICHNAEA_SYMBOLS_DEBUG_PROBLEMS_H

#include "symbols/module_file.h"

/* `elf`, at `path`, has the debug info; `dwarf` is what libdw made of it, or NULL. Gives the first cause and its
 * remedy, or NULL if nothing is amiss. Free it with g_free. */
char *debug_problem_explain(Elf *elf, const char *path, Dwarf *dwarf);

#endif
