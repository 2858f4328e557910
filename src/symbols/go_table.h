/* Go's function table, .gopclntab: each function's name and code, its lines and what is inlined in it. Go's own
 * tracebacks need it, so a stripped program has it too. The formats of Go 1.19 and of Go 1.20 on are known. */
#ifndef ICHNAEA_SYMBOLS_GO_TABLE_H
#define ICHNAEA_SYMBOLS_GO_TABLE_H

#include "format/plan_go.h"
#include "symbols/code_map.h"
#include "symbols/go_image.h"

struct go_table {
    struct go_image *image;
    const struct go_table_format *format;
    uint64_t code_start;
    uint64_t code_end;
    uint32_t function_count;
    uint32_t flags_offset; /* as in plan_go */
    /* The addresses of its parts: */
    uint64_t names;
    uint64_t unit_files;
    uint64_t file_names;
    uint64_t tables;
    uint64_t rows;
    uint64_t function_data;
    char *library_folder; /* of the standard library's sources; empty after -trimpath */
};

struct go_function {
    const char *name; /* as the linker has it: see go_source_name */
    uint64_t start;
    uint64_t end;
    uint8_t flags; /* enum go_function_flag */
    uint64_t header_address;
    struct go_function_header header;
};

/* NULL, with the reason, if the table is missing or of an unknown format. `elf` must outlive it. */
struct go_table *go_table_open(Elf *elf, GError **error);
void go_table_close(struct go_table *table);

/* False for a function in C, which Go's linker may list too. */
bool go_table_function(const struct go_table *table, uint32_t index, struct go_function *function);
bool go_table_function_at(const struct go_table *table, uint64_t address, struct go_function *function);

/* Whether it is in the standard library, or was made by the compiler. */
bool go_function_is_system(const struct go_table *table, const struct go_function *function);

/* As code_map_visit. False, without a visit, if the address is not in Go's code. */
bool go_table_visit(const struct go_table *table, uint64_t address, code_place_visitor *visit, void *context);

/* Visits each run of the function's code with the name of each function that is inlined there. */
typedef void go_inlined_visitor(const char *name, uint64_t start, uint64_t end, void *context);
void go_function_visit_inlined(const struct go_table *table, const struct go_function *function,
                               go_inlined_visitor *visit, void *context);

/* Appends a struct module_symbol for each function. */
void go_table_add_symbols(const struct go_table *table, GArray *symbols);

#endif
