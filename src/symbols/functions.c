#include "symbols/functions.h"

#include "symbols/entries.h"
#include "symbols/function_names.h"
#include "symbols/go_names.h"
#include "symbols/go_table.h"
#include "symbols/linked_libc.h"

#include <string.h>

enum name_match function_symbol_match(const struct name_pattern *pattern, const char *symbol)
{
    if (!name_pattern_may_match(pattern, symbol)) {
        return MATCH_NONE;
    }
    g_autofree char *name =
        strchr(pattern->text, '(') != NULL ? name_with_parameters(symbol) : name_of_function(symbol);
    return name_pattern_match_symbol(pattern, symbol, name);
}

struct source_search {
    const char *source;
    GHashTable *starts; /* of the code of the functions from there; NULL until some symbol needs them */
};

static bool add_starts(Dwarf_Die *entry, Dwarf_Die *function, void *context)
{
    (void)function;
    const struct source_search *search = context;
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    ptrdiff_t next = dwarf_tag(entry) == DW_TAG_subprogram ? dwarf_ranges(entry, 0, &base, &start, &end) : 0;
    if (next > 0 && entry_is_from(entry, search->source)) {
        for (; next > 0; next = dwarf_ranges(entry, next, &base, &start, &end)) {
            g_hash_table_add(search->starts, GSIZE_TO_POINTER(start));
        }
    }
    return true;
}

static bool is_from_source(struct module_file *file, const struct module_symbol *symbol, struct source_search *search)
{
    if (search->source == NULL || path_ends_with(symbol->source, search->source)) {
        return true;
    }
    if (search->starts == NULL) {
        search->starts = g_hash_table_new(NULL, NULL);
        entries_walk(module_file_dwarf(file), WALK_OUTER, add_starts, search);
    }
    return g_hash_table_contains(search->starts, GSIZE_TO_POINTER(symbol->address));
}

static void clear_function(gpointer function)
{
    g_free(((struct function *)function)->name);
}

/* `places` maps an address to its index in `functions`, plus one. */
static void add_function(struct module_file *file, GArray *functions, GHashTable *places,
                         const struct module_symbol *symbol, const char *name, enum name_match match,
                         struct code_range code)
{
    struct function function = {.name = g_strdup(name), .code = code, .match = match, .exported = symbol->dynamic};
    function.in_libc = linked_libc_has_code(file, symbol->address);
    function.exported |= function.in_libc && symbol_was_global(symbol) && name_is_exported_by_libc(symbol->name);
    if (symbol_is_cold_part(symbol->name)) {
        function.part = PART_COLD;
    } else if (strstr(symbol->name, ".part.") != NULL) {
        function.part = PART_OUTLINED;
    }
    const guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, GSIZE_TO_POINTER(code.start)));
    if (place == 0) {
        g_array_append_val(functions, function);
        g_hash_table_insert(places, GSIZE_TO_POINTER(code.start), GUINT_TO_POINTER(functions->len));
        return;
    }
    /* Of the names at one address, keep the one that callers most likely use. */
    struct function *kept = &g_array_index(functions, struct function, place - 1);
    kept->match = MAX(kept->match, match);
    kept->exported |= function.exported;
    if (strspn(function.name, "_") < strspn(kept->name, "_")) {
        char *displaced = kept->name;
        kept->name = function.name;
        function.name = displaced;
    }
    clear_function(&function);
}

const struct module_symbol *function_symbol_named(struct module_file *file, const char *name)
{
    size_t count = 0;
    const struct module_symbol *symbols = module_file_symbols(file, &count);
    for (size_t i = 0; i < count; i++) {
        if (symbols[i].type == STT_FUNC && strcmp(symbols[i].name, name) == 0) {
            return &symbols[i];
        }
    }
    return NULL;
}

GArray *functions_find(struct module_file *file, const struct name_pattern *pattern, const char *source)
{
    GArray *functions = g_array_new(FALSE, FALSE, sizeof(struct function));
    g_array_set_clear_func(functions, clear_function);
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) bodies = g_array_new(FALSE, FALSE, sizeof(struct code_range));
    struct source_search search = {source, NULL};
    struct function_names names;
    function_names_init(&names, file);
    size_t count = 0;
    const struct module_symbol *symbols = module_file_symbols(file, &count);
    for (const struct module_symbol *symbol = symbols; symbol != symbols + count; symbol++) {
        const bool is_function = symbol->type == STT_FUNC || symbol->type == STT_GNU_IFUNC;
        g_autofree char *name = NULL;
        const enum name_match match = is_function ? function_names_match(&names, pattern, symbol, &name) : MATCH_NONE;
        if (match == MATCH_NONE || g_str_has_suffix(symbol->name, ".resolver") ||
            !is_from_source(file, symbol, &search)) {
            continue;
        }
        struct code_range code = {symbol->address, symbol->size};
        if (code.size == 0 && (!machine_code_function_at(file, code.start, &code) || code.start != symbol->address)) {
            code = (struct code_range){symbol->address, 1};
        }
        g_array_set_size(bodies, 0);
        if (symbol->type == STT_GNU_IFUNC) {
            machine_code_add_ifunc_targets(file, code, bodies);
        } else {
            g_array_append_val(bodies, code);
        }
        for (guint i = 0; i < bodies->len; i++) {
            add_function(file, functions, places, symbol, name, match, g_array_index(bodies, struct code_range, i));
        }
    }
    function_names_deinit(&names);
    g_clear_pointer(&search.starts, g_hash_table_unref);
    return functions;
}

static void add_range(GArray *ranges, uint64_t start, uint64_t end)
{
    const struct code_range range = {start, end - start};
    if (start != 0 && end > start) {
        g_array_append_val(ranges, range);
    }
}

static void add_ranges_of(Dwarf_Die *entry, GArray *ranges)
{
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(entry, next, &base, &start, &end)) > 0;) {
        add_range(ranges, start, end);
    }
}

struct inline_search {
    const struct name_pattern *pattern;
    const char *source;
    GHashTable *cache; /* by the inlined function's entry */
    GArray *ranges;
};

static bool entry_matches(const struct inline_search *search, Dwarf_Die *entry)
{
    const char *symbol = entry_linkage_name(entry);
    if (symbol == NULL || function_symbol_match(search->pattern, symbol) == MATCH_NONE) {
        g_autofree char *name = entry_qualified_name(entry);
        if (name == NULL || entry_match(entry, search->pattern, name) == MATCH_NONE) {
            return false;
        }
    }
    return search->source == NULL || entry_is_from(entry, search->source);
}

static bool consider_instance(Dwarf_Die *entry, Dwarf_Die *function, void *context)
{
    (void)function;
    const struct inline_search *search = context;
    Dwarf_Attribute link;
    Dwarf_Die origin;
    if (dwarf_tag(entry) != DW_TAG_inlined_subroutine || entry_language(entry) == DW_LANG_Go ||
        dwarf_formref_die(dwarf_attr(entry, DW_AT_abstract_origin, &link), &origin) == NULL) {
        return true;
    }
    gpointer matches = NULL;
    if (!g_hash_table_lookup_extended(search->cache, origin.addr, NULL, &matches)) {
        const char *name = dwarf_diename(&origin);
        const bool possible = name != NULL && name_pattern_may_match(search->pattern, name);
        matches = possible && entry_matches(search, &origin) ? origin.addr : NULL;
        g_hash_table_insert(search->cache, origin.addr, matches);
    }
    if (matches != NULL) {
        add_ranges_of(entry, search->ranges);
    }
    return true;
}

static void consider_go_instance(const char *name, uint64_t start, uint64_t end, void *context)
{
    const struct inline_search *search = context;
    if (name_pattern_may_match(search->pattern, name) && go_function_match(search->pattern, name) != MATCH_NONE) {
        add_range(search->ranges, start, end);
    }
}

void functions_add_inlined_go(struct module_file *file, const struct name_pattern *pattern, GArray *ranges)
{
    const struct go_table *table = module_file_go_table(file, NULL);
    struct go_function function;
    for (uint32_t i = 0; table != NULL && i < table->function_count; i++) {
        if (go_table_function(table, i, &function)) {
            go_function_visit_inlined(table, &function, consider_go_instance,
                                      &(struct inline_search){.pattern = pattern, .ranges = ranges});
        }
    }
}

void functions_add_inlined(struct module_file *file, const struct name_pattern *pattern, const char *source,
                           GArray *ranges)
{
    g_autoptr(GHashTable) cache = g_hash_table_new(NULL, NULL);
    struct inline_search search = {pattern, source, cache, ranges};
    entries_walk(module_file_dwarf(file), WALK_ALL, consider_instance, &search);
    /* Go's names are distinct without their file. */
    if (source == NULL || g_str_has_suffix(source, ".go")) {
        functions_add_inlined_go(file, pattern, ranges);
    }
}

struct line_search {
    const char *source;
    int line;
    GArray *ranges;
    struct line_neighbours *neighbours;
    Dwarf_Files *files; /* of the unit being read */
    GHashTable *cache;  /* by a file name's address */
};

static bool is_wanted_file(const struct line_search *search, Dwarf_Die *entry, const char *name)
{
    gpointer wanted = NULL;
    if (!g_hash_table_lookup_extended(search->cache, name, NULL, &wanted)) {
        g_autofree char *path = entry_resolve_path(entry, name);
        wanted = path_ends_with(path, search->source) ? (gpointer)name : NULL;
        g_hash_table_insert(search->cache, (gpointer)name, wanted);
    }
    return wanted != NULL;
}

static bool is_wanted_line(const struct line_search *search, int line)
{
    struct line_neighbours *neighbours = search->neighbours;
    neighbours->file_known = true;
    if (line < search->line) {
        neighbours->before = MAX(neighbours->before, line);
    } else if (line > search->line && (neighbours->after == 0 || line < neighbours->after)) {
        neighbours->after = line;
    }
    return line == search->line;
}

static void add_unit_rows(const struct line_search *search, Dwarf_Die *unit)
{
    Dwarf_Lines *rows = NULL;
    size_t count = 0;
    dwarf_getsrclines(unit, &rows, &count);
    for (size_t i = 0; i + 1 < count; i++) {
        Dwarf_Line *row = dwarf_onesrcline(rows, i);
        bool ends_sequence = false;
        Dwarf_Addr start = 0;
        Dwarf_Addr end = 0;
        int line = 0;
        dwarf_lineendsequence(row, &ends_sequence);
        dwarf_lineaddr(row, &start);
        dwarf_lineaddr(dwarf_onesrcline(rows, i + 1), &end);
        dwarf_lineno(row, &line);
        if (!ends_sequence && end > start && is_wanted_file(search, unit, dwarf_linesrc(row, NULL, NULL)) &&
            is_wanted_line(search, line)) {
            add_range(search->ranges, start, end);
        }
    }
}

static bool consider_line_entry(Dwarf_Die *entry, Dwarf_Die *function, void *context)
{
    (void)function;
    struct line_search *search = context;
    const int tag = dwarf_tag(entry);
    uint64_t file = 0;
    uint64_t line = 0;
    if (tag == DW_TAG_compile_unit) {
        search->files = NULL;
        dwarf_getsrcfiles(entry, &search->files, NULL);
        add_unit_rows(search, entry);
    } else if (tag == DW_TAG_inlined_subroutine && entry_number(entry, DW_AT_call_file, &file) &&
               entry_number(entry, DW_AT_call_line, &line) &&
               is_wanted_file(search, entry, dwarf_filesrc(search->files, file, NULL, NULL)) &&
               is_wanted_line(search, (int)line)) {
        add_ranges_of(entry, search->ranges);
    }
    return true;
}

void functions_add_line(struct module_file *file, const char *source, int line, GArray *ranges,
                        struct line_neighbours *neighbours)
{
    g_autoptr(GHashTable) cache = g_hash_table_new(NULL, NULL);
    struct line_search search = {source, line, ranges, neighbours, NULL, cache};
    *neighbours = (struct line_neighbours){0};
    entries_walk(module_file_dwarf(file), WALK_ALL, consider_line_entry, &search);
}
