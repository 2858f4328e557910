/*
 * The part of a static program that is its C library. Nothing in the file marks it, but linkers place an archive's
 * members side by side, so it is the run of functions with libc's names around __libc_start_main.
 */
#ifndef ICHNAEA_SYMBOLS_LINKED_LIBC_H
#define ICHNAEA_SYMBOLS_LINKED_LIBC_H

#include "format/description.h"
#include "symbols/module_file.h"

struct linked_libc {
    enum libc_kind kind; /* LIBC_NONE also for a dynamic module, and for a stripped one */
    GArray *code;        /* struct described_range: the run, and then the parts that seldom run */
    GHashTable *sources; /* each file that the symbol table names for it -> its first function in the table */
};

/* module_file_libc keeps the result. */
struct linked_libc *linked_libc_find(struct module_file *file);
void linked_libc_free(struct linked_libc *libc);

bool linked_libc_has_code(struct module_file *file, uint64_t address);
bool linked_libc_has_function(struct module_file *file, const char *name);

/* Whether other code calls a function of libc's that one of the globs matches. The list ends with NULL. */
bool linked_libc_is_called(struct module_file *file, const char *const *globs);

/* Whether a variable's symbol may be libc's. */
bool linked_libc_may_have_data(struct module_file *file, const struct module_symbol *symbol);

/* Whether C reserves the name for the implementation, or the C library exports it. */
bool name_is_libcs(const char *name);
bool name_is_exported_by_libc(const char *name);

#endif
