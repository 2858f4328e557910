#include "symbols/code_map.h"

#include "base/compare.h"
#include "symbols/address_index.h"
#include "symbols/code_instruction.h"
#include "symbols/elf_file.h"
#include "symbols/entries.h"
#include "symbols/go_table.h"
#include "symbols/linkage.h"
#include "symbols/linked_libc.h"
#include "symbols/names.h"
#include "symbols/unwind_index.h"

struct indexed_range {
    uint64_t start;
    uint64_t end;
    Dwarf_Die die;
    size_t unit;
};

struct code_unit {
    Dwarf_Die root;
    Dwarf_Die skeleton; /* has the line table; the same as `root` unless the unit is split */
    GArray *functions;  /* struct indexed_range, or NULL before the first use */
};

struct code_map {
    struct module_file *file;
    bool use_dwarf;
    struct address_index *symbols;
    GArray *unsized;     /* struct module_symbol, or NULL before the first use */
    GArray *units;       /* struct code_unit */
    GArray *unit_ranges; /* struct indexed_range. Clang writes no .debug_aranges, so libdw's own lookup will not do */
};

struct code_map *code_map_create(struct module_file *file, bool use_dwarf)
{
    struct code_map *map = g_new0(struct code_map, 1);
    map->file = file;
    map->use_dwarf = use_dwarf;
    return map;
}

void code_map_destroy(struct code_map *map)
{
    if (map == NULL) {
        return;
    }
    if (map->units != NULL) {
        for (guint i = 0; i < map->units->len; i++) {
            g_clear_pointer(&g_array_index(map->units, struct code_unit, i).functions, g_array_unref);
        }
        g_array_unref(map->units);
        g_array_unref(map->unit_ranges);
    }
    address_index_destroy(map->symbols);
    g_clear_pointer(&map->unsized, g_array_unref);
    g_free(map);
}

/* musl's functions in assembly, such as memcpy, have no size. Its malloc, free and realloc are each one jump, to a
 * function that has no name once the library is stripped. */
static void list_unsized_functions(struct code_map *map)
{
    static const char *const names[] = {"malloc", "free", "realloc", NULL};
    map->unsized = g_array_new(FALSE, FALSE, sizeof(struct module_symbol));
    size_t count = 0;
    const bool has_musl = linkage_is_musl(map->file) || module_file_libc(map->file)->kind == LIBC_MUSL;
    const struct module_symbol *symbols = has_musl ? module_file_symbols(map->file, &count) : NULL;
    for (size_t i = 0; i < count; i++) {
        struct module_symbol symbol = symbols[i];
        size_t available = 0;
        const uint8_t *bytes = g_strv_contains(names, symbol.name)
                                   ? elf_file_bytes_at(module_file_elf(map->file), symbol.address, &available)
                                   : NULL;
        struct code_instruction first;
        if (bytes != NULL && code_instruction_decode(bytes, available, symbol.address, &first) &&
            first.operation == CODE_JUMP && first.target != 0) {
            symbol.address = first.target;
            g_array_append_val(map->unsized, symbol);
        } else if (symbol.type == STT_FUNC && symbol.size == 0) {
            g_array_append_val(map->unsized, symbol);
        }
    }
}

static const struct module_symbol *find_unsized(struct code_map *map, uint64_t address)
{
    /* This spares most traces the making of the index. */
    enum { LARGEST_FUNCTION = 4096 };
    if (map->unsized == NULL) {
        list_unsized_functions(map);
    }
    for (guint i = 0; i < map->unsized->len; i++) {
        struct module_symbol *symbol = &g_array_index(map->unsized, struct module_symbol, i);
        const struct described_function *function =
            address - symbol->address < LARGEST_FUNCTION ? unwind_index_find(map->file, address) : NULL;
        if (function != NULL && function->start == symbol->address) {
            symbol->size = function->size;
            return symbol;
        }
    }
    return NULL;
}

const struct module_symbol *code_map_symbol(struct code_map *map, uint64_t address)
{
    if (map->symbols == NULL) {
        map->symbols = address_index_create(map->file);
    }
    return address_index_find(map->symbols, address) ?: find_unsized(map, address);
}

static void add_ranges(GArray *ranges, Dwarf_Die *die, size_t unit)
{
    struct indexed_range range = {.die = *die, .unit = unit};
    Dwarf_Addr base = 0;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &range.start, &range.end)) > 0;) {
        /* The linker leaves the code that it discards at address 0. */
        if (range.start != 0 && range.start < range.end) {
            g_array_append_val(ranges, range);
        }
    }
}

static int compare_starts(const void *left, const void *right)
{
    return compare_numbers(((const struct indexed_range *)left)->start, ((const struct indexed_range *)right)->start);
}

static const struct indexed_range *find_range(const GArray *ranges, uint64_t address)
{
    guint low = 0;
    for (guint high = ranges->len; low < high;) {
        const guint middle = low + (high - low) / 2;
        if (g_array_index(ranges, struct indexed_range, middle).start <= address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    const struct indexed_range *range = low == 0 ? NULL : &g_array_index(ranges, struct indexed_range, low - 1);
    return range != NULL && address < range->end ? range : NULL;
}

static void index_units(struct code_map *map)
{
    map->units = g_array_new(FALSE, FALSE, sizeof(struct code_unit));
    map->unit_ranges = g_array_new(FALSE, FALSE, sizeof(struct indexed_range));
    Dwarf *dwarf = map->use_dwarf ? module_file_dwarf(map->file) : NULL;
    struct code_unit unit = {0};
    for (Dwarf_CU *cursor = NULL; entries_next_unit(dwarf, &cursor, &unit.root);) {
        if (dwarf_cu_info(cursor, NULL, NULL, &unit.skeleton, NULL, NULL, NULL, NULL) == 0) {
            add_ranges(map->unit_ranges, &unit.skeleton, map->units->len);
            g_array_append_val(map->units, unit);
        }
    }
    g_array_sort(map->unit_ranges, compare_starts);
}

static void index_functions(GArray *functions, Dwarf_Die *scope, int depth)
{
    Dwarf_Die child;
    FOR_EACH_CHILD (child, scope) {
        const int tag = dwarf_tag(&child);
        if (tag == DW_TAG_subprogram) {
            add_ranges(functions, &child, 0);
        }
        if (depth < ENTRY_MAX_DEPTH &&
            (tag == DW_TAG_subprogram || tag == DW_TAG_namespace || tag == DW_TAG_lexical_block ||
             tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_module)) {
            index_functions(functions, &child, depth + 1);
        }
    }
}

static struct code_unit *find_unit(struct code_map *map, uint64_t address)
{
    if (map->units == NULL) {
        index_units(map);
    }
    const struct indexed_range *range = find_range(map->unit_ranges, address);
    if (range == NULL) {
        return NULL;
    }
    struct code_unit *unit = &g_array_index(map->units, struct code_unit, range->unit);
    if (unit->functions == NULL) {
        unit->functions = g_array_new(FALSE, FALSE, sizeof(struct indexed_range));
        index_functions(unit->functions, &unit->root, 0);
        g_array_sort(unit->functions, compare_starts);
    }
    return unit;
}

bool code_map_function(struct code_map *map, uint64_t address, Dwarf_Die *function)
{
    const struct code_unit *unit = find_unit(map, address);
    const struct indexed_range *range = unit != NULL ? find_range(unit->functions, address) : NULL;
    if (range != NULL) {
        *function = range->die;
    }
    return range != NULL;
}

static bool find_inlined(Dwarf_Die *scope, uint64_t address, Dwarf_Die *inlined, int depth)
{
    Dwarf_Die child;
    FOR_EACH_CHILD (child, scope) {
        const int tag = dwarf_tag(&child);
        if (tag == DW_TAG_inlined_subroutine && dwarf_haspc(&child, address) == 1) {
            *inlined = child;
            return true;
        }
        /* A block's ranges need not cover all that is inlined in it. */
        if (tag == DW_TAG_lexical_block && depth < ENTRY_MAX_DEPTH &&
            find_inlined(&child, address, inlined, depth + 1)) {
            return true;
        }
    }
    return false;
}

struct source_position {
    const char *file;
    uint32_t line;
};

static struct source_position position_of_address(struct code_unit *unit, uint64_t address)
{
    Dwarf_Line *row = dwarf_getsrc_die(&unit->skeleton, address);
    int line = 0;
    if (row == NULL || dwarf_lineno(row, &line) != 0) {
        return (struct source_position){0};
    }
    return (struct source_position){dwarf_linesrc(row, NULL, NULL), (uint32_t)line};
}

static struct source_position position_of_call(struct code_unit *unit, Dwarf_Die *inlined)
{
    Dwarf_Files *files = NULL;
    uint64_t file = 0;
    uint64_t line = 0;
    if (!entry_number(inlined, DW_AT_call_file, &file) || dwarf_getsrcfiles(&unit->skeleton, &files, NULL) != 0) {
        return (struct source_position){0};
    }
    entry_number(inlined, DW_AT_call_line, &line);
    return (struct source_position){dwarf_filesrc(files, file, NULL, NULL), (uint32_t)line};
}

static char *absolute_path(struct code_unit *unit, const char *file)
{
    if (file == NULL) {
        return NULL;
    }
    const char *folder = g_path_is_absolute(file) ? "/" : entry_string(&unit->skeleton, DW_AT_comp_dir);
    return folder != NULL && g_path_is_absolute(folder) ? g_canonicalize_filename(file, folder) : g_strdup(file);
}

/* Prefers a mangled name, which has the scopes and parameters. A C function's linkage name is only an assembler label,
 * such as __GI_read. */
static char *function_name(Dwarf_Die *function, const struct module_symbol *symbol, bool with_parameters)
{
    const char *linkage = function != NULL ? entry_string(function, DW_AT_linkage_name) : NULL;
    if (linkage != NULL && symbol_is_mangled(linkage)) {
        return symbol_source_name(linkage, with_parameters);
    }
    const bool mangled = symbol != NULL && symbol_is_mangled(symbol->name);
    char *name = function != NULL && !mangled ? entry_full_name(function) : NULL;
    return name != NULL || symbol == NULL ? name : symbol_source_name(symbol->name, with_parameters);
}

size_t code_map_inlined(struct code_map *map, uint64_t address, Dwarf_Die chain[CODE_MAP_MAX_INLINED])
{
    size_t length = code_map_function(map, address, &chain[0]) ? 1 : 0;
    while (length != 0 && length < CODE_MAP_MAX_INLINED &&
           find_inlined(&chain[length - 1], address, &chain[length], 0)) {
        length++;
    }
    return length;
}

void code_map_visit(struct code_map *map, uint64_t address, code_place_visitor *visit, void *context)
{
    const struct go_table *go = module_file_go_table(map->file, NULL);
    if (go != NULL && go_table_visit(go, address, visit, context)) {
        return;
    }
    Dwarf_Die chain[CODE_MAP_MAX_INLINED];
    const size_t length = code_map_inlined(map, address, chain);
    struct code_unit *unit = find_unit(map, address);
    struct source_position position = unit != NULL ? position_of_address(unit, address) : (struct source_position){0};

    for (size_t level = MAX(length, 1); level-- > 0;) {
        Dwarf_Die *function = length != 0 ? &chain[level] : NULL;
        const struct module_symbol *symbol = level == 0 ? code_map_symbol(map, address) : NULL;
        g_autofree char *name = function_name(function, symbol, true);
        g_autofree char *plain_name = function_name(function, symbol, false);
        g_autofree char *path = absolute_path(unit, position.file);
        visit(
            &(struct code_place){
                .function = name, .plain_name = plain_name, .path = path, .line = position.line, .inlined = level != 0},
            context);
        if (level != 0) {
            position = position_of_call(unit, function);
        }
    }
}
