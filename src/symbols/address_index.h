/* Finds the symbol that contains an address. */
#ifndef ICHNAEA_SYMBOLS_ADDRESS_INDEX_H
#define ICHNAEA_SYMBOLS_ADDRESS_INDEX_H

#include "symbols/module_file.h"

struct address_index;

struct address_index *address_index_create(struct module_file *file);
void address_index_destroy(struct address_index *index);

/* The symbol whose extent contains the address, never merely the nearest, or NULL. Of aliases, it prefers the public
 * name. */
const struct module_symbol *address_index_find(const struct address_index *index, uint64_t address);

#endif
