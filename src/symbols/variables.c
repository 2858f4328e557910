#include "symbols/variables.h"

#include "symbols/elf_file.h"
#include "symbols/fortran_names.h"
#include "symbols/fortran_variables.h"
#include "symbols/go_names.h"
#include "symbols/linked_libc.h"
#include "symbols/members.h"
#include "symbols/rust_names.h"

#include <string.h>

struct search {
    struct variable_index *index;
    const struct name_pattern *pattern;
    const char *file;
    GPtrArray *found;
};

void variable_free(gpointer variable)
{
    g_free(((struct variable *)variable)->name);
    g_free(variable);
}

/* Whether a symbol can name data: a variable, or a label such as `_edata`. */
static bool symbol_is_data(struct module_file *file, const struct module_symbol *symbol)
{
    if (symbol->type == STT_TLS) {
        return true;
    }
    GElf_Phdr segment;
    return (symbol->type == STT_OBJECT || symbol->type == STT_NOTYPE) &&
           elf_file_segment_at(module_file_elf(file), symbol->address, &segment) &&
           (symbol->type == STT_OBJECT || (segment.p_flags & PF_X) == 0);
}

/* Tables, guards and markers that no source file declares. */
static bool is_compiler_made(const struct module_symbol *symbol, bool is_go)
{
    if (is_go) {
        return symbol->size == 0 || go_symbol_is_generated(symbol->name);
    }
    static const char *const prefixes[] = {"_ZT",
                                           "_ZG",
                                           "DW.ref.",
                                           ".",
                                           "completed.",
                                           "CSWTCH.",
                                           "__func__.",
                                           "__PRETTY_FUNCTION__.",
                                           "__FUNCTION__.",
                                           "__dso_handle",
                                           "__abi_tag",
                                           "_IO_stdin_used",
                                           "__tls_guard",
                                           "_DYNAMIC",
                                           "__FRAME_END",
                                           "_GLOBAL_OFFSET_TABLE_",
                                           "__odr_asan",
                                           "__asan_global_",
                                           "___asan_g",
                                           "__unnamed_",
                                           "__rustc_debug_gdb_scripts_section__"};
    static const char *const fragments[] = {"_MOD___", "__getit5STATE"};
    for (size_t i = 0; i < G_N_ELEMENTS(fragments); i++) {
        if (strstr(symbol->name, fragments[i]) != NULL) {
            return true;
        }
    }
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++) {
        if (g_str_has_prefix(symbol->name, prefixes[i])) {
            return true;
        }
    }
    return symbol->size == 0 || (source_is_fortran(symbol->source) && (g_str_has_prefix(symbol->name, "equiv.") ||
                                                                       g_str_has_prefix(symbol->name, "options.")));
}

/* gcc numbers a C function's static, and leaves the function's name to the debug info. */
static bool is_numbered(const char *symbol)
{
    const char *dot = symbol == NULL ? NULL : strchr(symbol, '.');
    return dot != NULL && g_ascii_isdigit(dot[1]) && !symbol_is_mangled(symbol);
}

const struct definition *variable_describe(struct variable_index *index, struct variable *variable)
{
    if (variable->described) {
        return variable->entry;
    }
    variable->described = true;
    /* rustc gives all thread_local! statics one name, and Go's debug info calls a variable as its symbol does. */
    const bool by_symbol = variable->symbol != NULL && (symbol_is_rust(variable->symbol) || variable->is_go);
    variable->entry = variable_index_at(index, variable->address, variable->thread_local,
                                        by_symbol ? variable->symbol : name_last_part(variable->name));
    char *name = variable->entry != NULL && is_numbered(variable->symbol) ? definition_name(variable->entry) : NULL;
    if (name != NULL) {
        g_free(variable->name);
        variable->name = name;
    }
    return variable->entry;
}

char *variable_qualified_name(struct variable_index *index, struct variable *variable, bool with_folders)
{
    if (variable->is_go) {
        return g_strdup(variable->name);
    }
    const struct definition *definition = variable_describe(index, variable);
    Dwarf_Die entry = definition != NULL ? definition->variable : (Dwarf_Die){0};
    g_autofree char *path = definition != NULL ? entry_unit_path(&entry) : g_strdup(variable->source);
    const bool numbered = definition == NULL && variable->symbol != NULL && strchr(variable->symbol, '.') != NULL &&
                          strstr(variable->name, "::") == NULL;
    const char *name = numbered ? variable->symbol : variable->name;
    if (path == NULL) {
        return g_strconcat("::", name, NULL);
    }
    g_autofree char *file = with_folders ? g_strdup(path) : g_path_get_basename(path);
    return g_strconcat(file, ":", name, NULL);
}

/* Whether the pattern names the variable through a derived class, as `Derived::count` does a static member of Base. */
static bool is_inherited_as_asked(const struct search *search, const struct variable *variable)
{
    const char *asked = name_last_part(search->pattern->text);
    const char *own = name_last_part(variable->name);
    if (asked == search->pattern->text || own == variable->name || strcmp(asked, own) != 0 ||
        !g_str_has_prefix(variable->symbol, "_ZN")) {
        return false;
    }
    g_autofree char *class_name = g_strndup(search->pattern->text, (size_t)(asked - search->pattern->text) - 2);
    Dwarf_Die class;
    struct member member;
    if (!type_find_definition(variable_index_file(search->index), class_name, &class) ||
        !member_find(variable_index_file(search->index), &class, asked, &member, NULL) || !member.is_static) {
        return false;
    }
    g_autofree char *member_name = entry_qualified_name(&member.entry);
    return g_strcmp0(member_name, variable->name) == 0;
}

static enum name_match match_variable(const struct search *search, struct variable *variable)
{
    const struct name_pattern *pattern = search->pattern;
    if (strcmp(variable->symbol, pattern->text) == 0) {
        return MATCH_WHOLE;
    }
    if (variable->is_go) {
        return go_name_match(pattern, variable->symbol);
    }
    enum name_match match = name_pattern_match_symbol(pattern, variable->symbol, variable->name);
    if (is_numbered(variable->symbol) && (match != MATCH_NONE || strstr(pattern->text, "::") != NULL)) {
        if (variable_describe(search->index, variable) == NULL) {
            return MIN(match, MATCH_TAIL);
        }
        match = name_pattern_match(pattern, variable->name);
    }
    g_autofree char *block = match == MATCH_NONE && module_file_has_fortran(variable_index_file(search->index))
                                 ? fortran_external_name(variable->symbol)
                                 : NULL;
    if (block != NULL) {
        /* A member may have its block's name, and is then the one that is meant. */
        return MIN(name_pattern_match_any_case(pattern, block), MATCH_TAIL);
    }
    return match == MATCH_NONE && is_inherited_as_asked(search, variable) ? MATCH_TAIL : match;
}

static bool is_from_file(const struct search *search, struct variable *variable)
{
    if (search->file == NULL || path_ends_with(variable->source, search->file)) {
        return true;
    }
    const struct definition *definition = variable_describe(search->index, variable);
    if (definition == NULL) {
        return false;
    }
    Dwarf_Die entry = definition->variable;
    return entry_is_from(&entry, search->file);
}

/* Merges two names for one address, keeping the one that the source most likely uses. */
static void merge_alias(struct variable *kept, struct variable *alias)
{
    const bool exported = kept->exported || alias->exported;
    const bool superseded = kept->superseded && alias->superseded;
    if (strspn(alias->name, "_") < strspn(kept->name, "_") || alias->size > kept->size) {
        const struct variable displaced = *kept;
        *kept = *alias;
        *alias = displaced;
    }
    kept->exported = exported;
    kept->superseded = superseded;
    variable_free(alias);
}

static void drop_superseded(GPtrArray *found)
{
    for (guint i = found->len; i-- > 0;) {
        const struct variable *old = found->pdata[i];
        for (guint j = 0; old != NULL && old->superseded && j < found->len; j++) {
            const struct variable *current = found->pdata[j];
            if (!current->superseded && strcmp(current->name, old->name) == 0) {
                g_ptr_array_remove_index(found, i);
                old = NULL;
            }
        }
    }
}

static struct variable *variable_of_symbol(const struct module_symbol *symbol, bool is_go)
{
    const char *source = g_strcmp0(symbol->source, GO_SYMBOL_SOURCE) != 0 ? symbol->source : NULL;
    struct variable *variable = g_new(struct variable, 1);
    *variable = (struct variable){
        .name = is_go ? go_source_name(symbol->name) : name_of_variable(symbol->name),
        .symbol = symbol->name,
        .source = source,
        .address = symbol->address,
        .size = symbol->size,
        .thread_local = symbol->type == STT_TLS,
        .is_static = symbol->binding == STB_LOCAL && source != NULL,
        .exported = symbol->dynamic,
        .superseded = symbol->superseded,
        .is_go = is_go,
    };
    return variable;
}

struct variable *variable_create(const struct definition *definition, const char *name, enum name_match match)
{
    Dwarf_Die entry = definition->variable;
    struct variable *variable = g_new(struct variable, 1);
    *variable = (struct variable){
        .name = g_strdup(name),
        .address = definition->address + definition->value_offset,
        .thread_local = definition->thread_local,
        .is_static = !dwarf_hasattr_integrate(&entry, DW_AT_external),
        .match = match,
        .described = true,
        .entry = definition,
    };
    return variable;
}

/* The source knows a thread_local! as its value, and not the state that is kept beside that. */
static void narrow_to_value(struct variable_index *index, struct variable *variable)
{
    const bool is_candidate = variable->thread_local && variable->symbol != NULL && symbol_is_rust(variable->symbol);
    const struct definition *definition = is_candidate ? variable_describe(index, variable) : NULL;
    if (definition != NULL && definition->storage == STORAGE_WHOLE && definition->type.cu != NULL) {
        Dwarf_Die type = definition->type;
        variable->address += definition->value_offset;
        variable->size = type_size(variable_index_file(index), &type, 0);
    }
}

static bool is_in_go_main(const struct variable *variable)
{
    return variable->is_go && g_str_has_prefix(variable->name, "main.");
}

/* Every Go program holds the runtime and many other packages, whose names its author does not know. */
static void prefer_go_main(GPtrArray *found)
{
    bool has_main = false;
    for (guint i = 0; i < found->len; i++) {
        has_main = has_main || is_in_go_main(found->pdata[i]);
    }
    for (guint i = found->len; has_main && i-- > 0;) {
        const struct variable *variable = found->pdata[i];
        if (variable->match == MATCH_TAIL && !is_in_go_main(variable)) {
            g_ptr_array_remove_index(found, i);
        }
    }
}

/* The user's own variable may have one of libc's names, but then it has debug info, if anything has. */
static void mark_if_libcs(struct variable_index *index, const struct module_symbol *symbol, struct variable *variable)
{
    variable->in_libc = linked_libc_may_have_data(variable_index_file(index), symbol) &&
                        (!symbol_was_global(symbol) || variable_describe(index, variable) == NULL);
    variable->exported |= variable->in_libc && symbol_was_global(symbol) && name_is_exported_by_libc(symbol->name);
}

GPtrArray *variables_find(struct variable_index *index, const struct name_pattern *pattern, const char *file)
{
    const struct search search = {index, pattern, file, g_ptr_array_new_with_free_func(variable_free)};
    g_autoptr(GHashTable) plain = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autoptr(GHashTable) thread_locals = g_hash_table_new(g_int64_hash, g_int64_equal);
    size_t count = 0;
    const struct module_symbol *symbols = module_file_symbols(variable_index_file(index), &count);
    const bool has_go = module_file_has_go(variable_index_file(index));
    for (const struct module_symbol *symbol = symbols; symbol != symbols + count; symbol++) {
        const bool is_go = has_go && symbol_is_go(symbol);
        if (symbol->type == STT_FUNC || !name_pattern_may_match(pattern, symbol->name) ||
            !symbol_is_data(variable_index_file(index), symbol) ||
            (pattern->is_glob && is_compiler_made(symbol, is_go))) {
            continue;
        }
        struct variable *variable = variable_of_symbol(symbol, is_go);
        GHashTable *seen = variable->thread_local ? thread_locals : plain;
        struct variable *kept = g_hash_table_lookup(seen, &variable->address);
        variable->match = match_variable(&search, variable);
        if (variable->match == MATCH_NONE || (kept == NULL && !is_from_file(&search, variable))) {
            variable_free(variable);
        } else if (kept != NULL) {
            merge_alias(kept, variable);
        } else {
            mark_if_libcs(index, symbol, variable);
            g_hash_table_insert(seen, &variable->address, variable);
            g_ptr_array_add(search.found, variable);
        }
    }
    drop_superseded(search.found);
    for (guint i = 0; i < search.found->len; i++) {
        narrow_to_value(index, search.found->pdata[i]);
    }
    if (!pattern->is_glob && has_go) {
        prefer_go_main(search.found);
    }
    fortran_variables_add(index, pattern, file, search.found);
    return search.found;
}

static bool consider_entry(Dwarf_Die *entry, Dwarf_Die *function, void *context)
{
    const struct search *search = context;
    const int tag = dwarf_tag(entry);
    const bool is_variable = tag == DW_TAG_variable || (tag == DW_TAG_formal_parameter && function != NULL) ||
                             (tag == DW_TAG_member && dwarf_hasattr(entry, DW_AT_declaration));
    const char *own_name = is_variable ? dwarf_diename(entry) : NULL;
    const char *asked = name_last_part(search->pattern->text);
    if (own_name == NULL || g_ascii_strcasecmp(own_name, asked) != 0) {
        return true;
    }
    const struct definition *definition = variable_index_describe(search->index, entry, function);
    g_autofree char *name =
        definition->storage == STORAGE_DECLARED ? entry_qualified_name(entry) : definition_name(definition);
    const enum name_match match = name == NULL ? MATCH_NONE : entry_match(entry, search->pattern, name);
    if (match == MATCH_NONE || (search->file != NULL && !entry_is_from(entry, search->file))) {
        return true;
    }
    g_ptr_array_add(search->found, variable_create(definition, name, match));
    return true;
}

GPtrArray *variables_find_in_debug_info(struct variable_index *index, const struct name_pattern *pattern,
                                        const char *file)
{
    struct search search = {index, pattern, file, g_ptr_array_new_with_free_func(variable_free)};
    Dwarf *dwarf = module_file_dwarf(variable_index_file(index));
    if (dwarf != NULL) {
        entries_walk(dwarf, WALK_ALL, consider_entry, &search);
        entries_walk(dwarf_getalt(dwarf), WALK_OUTER, consider_entry, &search);
    }
    return search.found;
}
