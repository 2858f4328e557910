/* Turns a value that the user typed into the condition that a place holds that value. */
#ifndef ICHNAEA_SYMBOLS_LITERAL_H
#define ICHNAEA_SYMBOLS_LITERAL_H

#include "format/condition.h"
#include "symbols/place.h"

/* Takes C's integers and characters, true, false and NULL; and where the type is known, enumerators and floating-point
 * numbers, which are rounded as an assignment would round them. `file` may be NULL for a place without a type. */
bool literal_condition(struct module_file *file, const struct place *place, const char *text,
                       struct condition *condition, GError **error);

#endif
