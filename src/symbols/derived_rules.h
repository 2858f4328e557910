/*
 * Unwind rules for code that has none, such as all of musl. They are derived by following each function's paths from
 * its entry, and so need no symbols.
 */
#ifndef ICHNAEA_SYMBOLS_DERIVED_RULES_H
#define ICHNAEA_SYMBOLS_DERIVED_RULES_H

#include "symbols/module_file.h"

/* Appends a struct described_function for each function in `code`, a sorted array of struct described_range, and their
 * rules to `programs`. */
void derived_rules_add(struct module_file *file, const GArray *code, GArray *functions, GByteArray *programs);

#endif
