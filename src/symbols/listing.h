/* What a module has that can be named on the command line. */
#ifndef ICHNAEA_SYMBOLS_LISTING_H
#define ICHNAEA_SYMBOLS_LISTING_H

#include "symbols/module_file.h"

struct listed_symbol {
    char *name;
    char *spec; /* the name, qualified where several share it */
    char *type; /* or NULL */
    char *file; /* or NULL */
    int line;   /* or 0 */
    uint64_t address;
    uint64_t size;
    const char *kind; /* "global", "static", "thread-local" or "function" */
};

/* Arrays of struct listed_symbol, sorted by name. */
GArray *listing_of_variables(struct module_file *file, const char *glob);
GArray *listing_of_functions(struct module_file *file, const char *glob);

#endif
