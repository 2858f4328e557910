/* Finds a module's variables by their names in the source. Symbol tables come first, since debug info is slow. */
#ifndef ICHNAEA_SYMBOLS_VARIABLES_H
#define ICHNAEA_SYMBOLS_VARIABLES_H

#include "symbols/names.h"
#include "symbols/variable_index.h"

struct variable {
    char *name;         /* with its scopes */
    const char *symbol; /* NULL if only the debug info knows it */
    const char *source; /* its source file according to the symbol table, or NULL */
    uint64_t address;
    uint64_t size; /* 0 if the symbol has none */
    bool thread_local;
    bool is_static;
    bool exported;
    bool in_libc; /* it is part of the C library that is linked into a static program */
    bool superseded;
    bool is_go;
    enum name_match match;

    bool described;                 /* variable_describe has been called */
    const struct definition *entry; /* once described, its debug info or NULL */
};

/* For one that only the debug info knows. */
struct variable *variable_create(const struct definition *definition, const char *name, enum name_match match);
void variable_free(gpointer variable);

/* Each list below holds struct variable, and owns them. `file` is a source file as typed, or NULL. */

/* Every variable in the symbol tables or in a common block that matches, each address once. A glob passes over what
 * compilers add. */
GPtrArray *variables_find(struct variable_index *index, const struct name_pattern *pattern, const char *file);

/* What the debug info knows by that name, with or without storage. It reads all of the debug info. */
GPtrArray *variables_find_in_debug_info(struct variable_index *index, const struct name_pattern *pattern,
                                        const char *file);

/* Looks up the variable's debug info, which may also complete its name. */
const struct definition *variable_describe(struct variable_index *index, struct variable *variable);

/* A SPEC that distinguishes the variable from others of its name: `file.c:name`, with the file's folders if asked. */
char *variable_qualified_name(struct variable_index *index, struct variable *variable, bool with_folders);

#endif
