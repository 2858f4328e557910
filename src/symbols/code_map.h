/* From an address in a module's code to functions, files and lines. Each unit is indexed on first use. */
#ifndef ICHNAEA_SYMBOLS_CODE_MAP_H
#define ICHNAEA_SYMBOLS_CODE_MAP_H

#include "symbols/module_file.h"

struct code_map;

/* Anything unknown is NULL or 0. The strings last for the visit. */
struct code_place {
    const char *function;
    const char *plain_name;
    const char *path;
    uint32_t line;
    bool inlined;
    bool is_system; /* known to be of Go's standard library */
};

typedef void code_place_visitor(const struct code_place *place, void *context);

/* Without `use_dwarf` it goes by symbols alone. The file must outlive the map. */
struct code_map *code_map_create(struct module_file *file, bool use_dwarf);
void code_map_destroy(struct code_map *map);

/* Visits the functions inlined at the address, innermost first, and then the one that holds them: always one or more.
 */
void code_map_visit(struct code_map *map, uint64_t address, code_place_visitor *visit, void *context);

const struct module_symbol *code_map_symbol(struct code_map *map, uint64_t address);
bool code_map_function(struct code_map *map, uint64_t address, Dwarf_Die *function);

#define CODE_MAP_MAX_INLINED 64
/* The function that holds the address, and then those inlined there, outermost first. Returns how many. */
size_t code_map_inlined(struct code_map *map, uint64_t address, Dwarf_Die chain[CODE_MAP_MAX_INLINED]);

#endif
