#include "symbols/go_table.h"

#include "base/error.h"
#include "symbols/go_names.h"

enum { INLINE_INDEX_TABLE = 2, INLINE_TREE_DATA = 3, NO_VALUE = -1 };

struct go_table_format {
    uint32_t magic;
    uint32_t header_size; /* of a function. Its last bytes are the flags, padding and the number of its data */
    uint32_t inlined_size;
    uint32_t inlined_name; /* offsets in a node of the tree of inlined calls */
    uint32_t inlined_call;
};

static const struct go_table_format formats[] = {{0xfffffff1, 44, 16, 4, 8}, {0xfffffff0, 40, 20, 12, 16}};

struct table_header {
    uint32_t magic;
    uint8_t padding[2];
    uint8_t instruction_size;
    uint8_t pointer_size;
    uint64_t function_count;
    uint64_t file_count;
    uint64_t code_start; /* unused in later versions */
    uint64_t names;
    uint64_t unit_files;
    uint64_t file_names;
    uint64_t tables;
    uint64_t rows;
};

static uint32_t read_u32(const struct go_table *table, uint64_t address)
{
    return (uint32_t)go_image_number(table->image, address, sizeof(uint32_t));
}

static uint64_t read_u64(const struct go_table *table, uint64_t address)
{
    return go_image_number(table->image, address, sizeof(uint64_t));
}

static bool read_struct(const struct go_table *table, uint64_t address, void *out, size_t size)
{
    struct cursor cursor = go_image_at(table->image, address);
    const uint8_t *bytes = cursor_bytes(&cursor, size);
    return bytes != NULL && memcpy(out, bytes, size) != NULL;
}

static const char *read_string(const struct go_table *table, uint64_t address)
{
    struct cursor cursor = go_image_at(table->image, address);
    return cursor_string(&cursor);
}

static uint64_t entry_of(const struct go_table *table, uint32_t index)
{
    return table->code_start + read_u32(table, table->rows + index * sizeof(struct go_function_row));
}

bool go_table_function(const struct go_table *table, uint32_t index, struct go_function *function)
{
    struct go_function_row row = {0};
    read_struct(table, table->rows + index * sizeof row, &row, sizeof row);
    *function = (struct go_function){
        .start = entry_of(table, index), .end = entry_of(table, index + 1), .header_address = table->rows + row.header};
    read_struct(table, function->header_address, &function->header, sizeof function->header);
    function->name = read_string(table, table->names + function->header.name);
    function->flags = (uint8_t)go_image_number(table->image, function->header_address + table->flags_offset, 1);
    return function->header.frame_size_table != 0 && function->start < function->end;
}

bool go_table_function_at(const struct go_table *table, uint64_t address, struct go_function *function)
{
    uint32_t low = 0;
    for (uint32_t high = table->function_count; high - low > 1;) {
        const uint32_t middle = low + (high - low) / 2;
        *(entry_of(table, middle) <= address ? &low : &high) = middle;
    }
    return go_table_function(table, low, function) && address >= function->start && address < function->end;
}

/* A value, and the code that has it. */
struct run {
    struct cursor rest;
    int32_t value;
    uint64_t start;
    uint64_t end;
};

static struct run before_first_run(const struct go_table *table, const struct go_function *function, uint32_t offset)
{
    return (struct run){offset != 0 ? go_image_at(table->image, table->tables + offset) : cursor_over(NULL, 0),
                        NO_VALUE, function->start, function->start};
}

static bool next_run(struct run *run)
{
    const uint64_t change = cursor_delta(&run->rest);
    if (change == 0 && run->start != run->end) {
        return false;
    }
    run->value = (int32_t)((uint64_t)run->value + change);
    run->start = run->end;
    run->end += cursor_number(&run->rest);
    return !run->rest.failed && run->start < run->end;
}

static int32_t value_at(const struct go_table *table, const struct go_function *function, uint32_t offset,
                        uint64_t address)
{
    for (struct run run = before_first_run(table, function, offset); next_run(&run);) {
        if (address < run.end) {
            return run.value;
        }
    }
    return NO_VALUE;
}

static const char *file_at(const struct go_table *table, const struct go_function *function, uint64_t address)
{
    const int32_t file = value_at(table, function, function->header.file_table, address);
    const uint64_t slot = table->unit_files + ((uint64_t)function->header.first_file + (uint32_t)file) * 4;
    return file >= 0 ? read_string(table, table->file_names + read_u32(table, slot)) : "";
}

/* Finds the record in which the runtime describes the module. It starts with the addresses of the table and of its
 * names. */
static uint64_t find_module_record(struct go_table *table, const struct go_table_format *format)
{
    const struct table_header wanted = {.magic = format->magic, .instruction_size = 1, .pointer_size = 8};
    struct table_header header;
    for (uint64_t at = 0; (at = go_image_search(table->image, at + 1, &wanted, sizeof(uint64_t))) != 0;) {
        if (!read_struct(table, at, &header, sizeof header)) {
            continue;
        }
        const struct cursor rows = go_image_at(table->image, at + header.rows);
        const uint64_t start[] = {at, at + header.names};
        const uint64_t record = header.function_count < cursor_left(&rows) / sizeof(struct go_function_row)
                                    ? go_image_search(table->image, 1, start, sizeof start)
                                    : 0;
        if (record != 0) {
            *table = (struct go_table){.image = table->image,
                                       .format = format,
                                       .function_count = (uint32_t)header.function_count,
                                       .flags_offset = format->header_size - 3,
                                       .names = at + header.names,
                                       .unit_files = at + header.unit_files,
                                       .file_names = at + header.file_names,
                                       .tables = at + header.tables,
                                       .rows = at + header.rows};
            return record;
        }
    }
    return 0;
}

static char *find_library_folder(const struct go_table *table)
{
    struct go_function function;
    for (uint32_t i = 0; i < table->function_count; i++) {
        if (go_table_function(table, i, &function) && strcmp(function.name, "runtime.main") == 0) {
            const char *path = file_at(table, &function, function.start);
            const char *package = g_strrstr(path, "runtime/");
            return g_strndup(path, package != NULL ? (size_t)(package - path) : 0);
        }
    }
    return g_strdup("");
}

struct go_table *go_table_open(Elf *elf, GError **error)
{
    struct go_table *table = g_new0(struct go_table, 1);
    table->image = go_image_create(elf);
    uint64_t record = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(formats) && record == 0; i++) {
        record = find_module_record(table, &formats[i]);
    }
    uint32_t unused = 0;
    uint32_t lowest = 0;
    uint32_t code = 0;
    uint32_t data = 0;
    const struct go_field fields[] = {{"findfunctab", &unused}, {"minpc", &lowest}, {"text", &code}, {"gofunc", &data}};
    if (record != 0 && go_image_find_fields(table->image, fields, G_N_ELEMENTS(fields))) {
        table->code_start = read_u64(table, record + code);
        table->code_end = entry_of(table, table->function_count);
        table->function_data = read_u64(table, record + data);
    }
    /* The runtime makes the same check, so one that fails here means that the record was misread. */
    if (table->code_start == 0 || entry_of(table, 0) != read_u64(table, record + lowest) ||
        go_image_at(table->image, table->code_start).failed) {
        fail_with(error, "its function table is not in a format that Ichnaea knows (Go 1.19 to 1.26)");
        go_table_close(table);
        return NULL;
    }
    table->library_folder = find_library_folder(table);
    return table;
}

void go_table_close(struct go_table *table)
{
    if (table != NULL) {
        go_image_destroy(table->image);
        g_free(table->library_folder);
        g_free(table);
    }
}

/* Without its folder, the standard library is known by the first parts of its packages' paths. */
static bool is_system_path(const struct go_table *table, const char *path)
{
    static const char roots[] =
        " archive bufio bytes cmp compress container context crypto database debug embed encoding errors expvar flag"
        " fmt go hash html image index internal io iter log maps math mime net os path plugin reflect regexp runtime"
        " slices sort strconv strings sync syscall testing text time unicode unique vendor weak ";
    if (strcmp(path, "<autogenerated>") == 0 || g_str_has_prefix(path, "_cgo_")) {
        return true;
    }
    if (table->library_folder[0] != '\0') {
        return g_str_has_prefix(path, table->library_folder);
    }
    g_autofree char *root = g_strdup_printf(" %.*s ", (int)strcspn(path, "/"), path);
    return strstr(roots, root) != NULL;
}

bool go_function_is_system(const struct go_table *table, const struct go_function *function)
{
    return is_system_path(table, file_at(table, function, function->start));
}

struct inline_tree {
    uint32_t index_table; /* 0 if nothing is inlined */
    uint64_t nodes;
};

/* A function's header is followed by the offsets of its further tables, and then by those of its data. */
static struct inline_tree inline_tree_of(const struct go_table *table, const struct go_function *function)
{
    const uint64_t tables = function->header_address + table->format->header_size;
    const uint64_t table_count = function->header.further_table_count;
    const uint32_t data = read_u32(table, tables + (table_count + INLINE_TREE_DATA) * sizeof data);
    if (table_count <= INLINE_INDEX_TABLE || go_image_number(table->image, tables - 1, 1) <= INLINE_TREE_DATA ||
        data == UINT32_MAX) {
        return (struct inline_tree){0};
    }
    return (struct inline_tree){read_u32(table, tables + INLINE_INDEX_TABLE * sizeof data),
                                table->function_data + data};
}

/* The name of the innermost function that is inlined at `*address`, which becomes the place of its call; or NULL. */
static const char *leave_inlined(const struct go_table *table, const struct go_function *function,
                                 struct inline_tree tree, uint64_t *address)
{
    const int32_t index = value_at(table, function, tree.index_table, *address);
    if (index < 0) {
        return NULL;
    }
    const uint64_t node = tree.nodes + (uint64_t)index * table->format->inlined_size;
    *address = function->start + read_u32(table, node + table->format->inlined_call);
    return read_string(table, table->names + read_u32(table, node + table->format->inlined_name));
}

bool go_table_visit(const struct go_table *table, uint64_t address, code_place_visitor *visit, void *context)
{
    struct go_function function;
    if (!go_table_function_at(table, address, &function)) {
        return false;
    }
    const struct inline_tree tree = inline_tree_of(table, &function);
    for (unsigned level = 1;; level++) {
        const char *path = file_at(table, &function, address);
        const int32_t line = value_at(table, &function, function.header.line_table, address);
        const char *inlined = level < CODE_MAP_MAX_INLINED ? leave_inlined(table, &function, tree, &address) : NULL;
        g_autofree char *name = go_source_name(inlined != NULL ? inlined : function.name);
        visit(&(struct code_place){.function = name,
                                   .plain_name = name,
                                   .path = path[0] != '\0' ? path : NULL,
                                   .line = (uint32_t)MAX(line, 0),
                                   .inlined = inlined != NULL,
                                   .is_system = is_system_path(table, path)},
              context);
        if (inlined == NULL) {
            return true;
        }
    }
}

void go_function_visit_inlined(const struct go_table *table, const struct go_function *function,
                               go_inlined_visitor *visit, void *context)
{
    const struct inline_tree tree = inline_tree_of(table, function);
    for (struct run run = before_first_run(table, function, tree.index_table); next_run(&run);) {
        uint64_t address = run.start;
        for (unsigned level = 1; run.value >= 0 && level < CODE_MAP_MAX_INLINED; level++) {
            const char *name = leave_inlined(table, function, tree, &address);
            if (name == NULL) {
                break;
            }
            visit(name, run.start, run.end, context);
        }
    }
}

void go_table_add_symbols(const struct go_table *table, GArray *symbols)
{
    struct go_function function;
    for (uint32_t i = 0; i < table->function_count; i++) {
        if (go_table_function(table, i, &function)) {
            const struct module_symbol symbol = {.name = function.name,
                                                 .source = GO_SYMBOL_SOURCE,
                                                 .address = function.start,
                                                 .size = function.end - function.start,
                                                 .type = STT_FUNC,
                                                 .binding = STB_LOCAL};
            g_array_append_val(symbols, symbol);
        }
    }
}
