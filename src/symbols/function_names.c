#include "symbols/function_names.h"

#include "symbols/entries.h"
#include "symbols/fortran_names.h"
#include "symbols/functions.h"
#include "symbols/go_names.h"

#include <string.h>

static bool add_procedure(Dwarf_Die *entry, Dwarf_Die *function, void *procedures)
{
    (void)function;
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    const bool is_procedure = dwarf_tag(entry) == DW_TAG_subprogram;
    for (ptrdiff_t next = 0; is_procedure && (next = dwarf_ranges(entry, next, &base, &start, &end)) > 0;) {
        g_hash_table_insert(procedures, GSIZE_TO_POINTER(start), entry_qualified_name(entry));
    }
    return true;
}

void function_names_init(struct function_names *names, struct module_file *file)
{
    *names = (struct function_names){module_file_has_go(file), module_file_has_fortran(file),
                                     g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    entries_walk_fortran(file, add_procedure, names->procedures);
}

void function_names_deinit(struct function_names *names)
{
    g_hash_table_unref(names->procedures);
}

enum name_match function_names_match(const struct function_names *names, const struct name_pattern *pattern,
                                     const struct module_symbol *symbol, char **name)
{
    if (names->has_go && symbol_is_go(symbol)) {
        *name = go_source_name(symbol->name);
        return go_function_match(pattern, symbol->name);
    }
    enum name_match match = function_symbol_match(pattern, symbol->name);
    if (names->has_fortran) {
        const char *described = g_hash_table_lookup(names->procedures, GSIZE_TO_POINTER(symbol->address));
        *name = described != NULL ? g_strdup(described) : fortran_external_name(symbol->name);
    }
    if (*name != NULL) {
        const enum name_match as_in_source = name_pattern_match_any_case(pattern, *name);
        return MAX(match, as_in_source);
    }
    *name = match != MATCH_NONE ? name_of_function(symbol->name) : NULL;
    return match;
}
