/* Why debug info that a module was built with cannot be read, or not all of it. */
#ifndef ICHNAEA_SYMBOLS_DEBUG_PROBLEMS_H
#define ICHNAEA_SYMBOLS_DEBUG_PROBLEMS_H

#include "symbols/module_file.h"

/* `elf`, at `path`, has the debug info; `dwarf` is libdw's handle for it, or NULL. Returns the first problem and its
 * remedy, or NULL if there is none. Free it with g_free. */
char *debug_problem_explain(Elf *elf, const char *path, Dwarf *dwarf);

#endif
