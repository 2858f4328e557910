/* A list of a module's functions with their unwind rules, for one that has no such index or whose index leaves out
 * code.
 */
#ifndef ICHNAEA_SYMBOLS_UNWIND_INDEX_H
#define ICHNAEA_SYMBOLS_UNWIND_INDEX_H

#include "format/description.h"
#include "symbols/module_file.h"

struct unwind_index {
    GArray *functions;    /* struct described_function, by address; empty for an ordinary module */
    GByteArray *programs; /* the rules that were derived */
};

/* Whether the module is static, is musl or lacks an index. */
bool unwind_index_is_needed(struct module_file *file);

/* module_file_unwind_index keeps the result. */
struct unwind_index *unwind_index_create(struct module_file *file);
void unwind_index_free(struct unwind_index *index);

const struct described_function *unwind_index_find(struct module_file *file, uint64_t address);

#endif
