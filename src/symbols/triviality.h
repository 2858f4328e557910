/* Whether a C++ class is "non-trivial for the purposes of calls", as the Itanium C++ ABI puts it. */
#ifndef ICHNAEA_SYMBOLS_TRIVIALITY_H
#define ICHNAEA_SYMBOLS_TRIVIALITY_H

#include "symbols/entries.h"

/* Ordered so that a class has the greatest value among its parts. */
enum triviality { TRIVIAL, PERHAPS_TRIVIAL, NOT_TRIVIAL };

/* Takes any type. `marks_defaulted` is false under strict DWARF 4, where `= default` looks like a function with a
 * body. */
enum triviality type_triviality(struct module_file *file, Dwarf_Die *type, bool marks_defaulted);

#endif
