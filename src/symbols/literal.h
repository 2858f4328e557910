/* A value as typed, turned into the bits that a place would hold. */
#ifndef ICHNAEA_SYMBOLS_LITERAL_H
#define ICHNAEA_SYMBOLS_LITERAL_H

#include "symbols/place.h"

/* Takes integers in decimal or hex, 'c', true, false and NULL; and where the type is known, enumerators and floating
 * numbers. `file` may be NULL for a place without a type. */
bool literal_encode(struct module_file *file, const struct place *place, const char *text, uint64_t *bits,
                    GError **error);

#endif
