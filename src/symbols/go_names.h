/* Go's names. A symbol is `path/package.name`, where the path may have dots, and a method is `package.(*Type).name`. */
#ifndef ICHNAEA_SYMBOLS_GO_NAMES_H
#define ICHNAEA_SYMBOLS_GO_NAMES_H

#include "symbols/module_file.h"
#include "symbols/names.h"

/* For a symbol of a module that has Go code, and perhaps C's too. */
bool symbol_is_go(const struct module_symbol *symbol);

/* Whether it is a table that no source declares. */
bool go_symbol_is_generated(const char *symbol);

/* Where the module's string literals lie. If that is unknown, the range is empty but not at 0. */
struct go_strings {
    uint64_t start;
    uint64_t end;
};

struct go_strings go_strings_find(struct module_file *file);

/* The linker writes a dot in the last part of a package's path as %2e. The caller frees the result. */
char *go_source_name(const char *symbol);

/* The pattern may leave out leading parts, a receiver's `(*` and `)`, and type arguments. It may have `::` for a dot.
 */
enum name_match go_name_match(const struct name_pattern *pattern, const char *symbol);

/* The same, but a bare name matches only in package main. Go's runtime has a `write` and an `open` of its own, and a
 * name without a package means libc's. */
enum name_match go_function_match(const struct name_pattern *pattern, const char *symbol);

#endif
