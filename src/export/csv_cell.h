/*
 * The cells of a CSV file, written so that a spreadsheet shows text as text and a program can get the exact bytes.
 * docs/many-traces.md gives the rules. Each function appends one cell and the comma after it.
 */
#ifndef ICHNAEA_EXPORT_CSV_CELL_H
#define ICHNAEA_EXPORT_CSV_CELL_H

#include "base/text.h"

void csv_skip(GString *out, unsigned cells);
void csv_unsigned(GString *out, uint64_t value);
/* A number as JSON spells it. An integer that a spreadsheet would round becomes text. */
void csv_number(GString *out, const char *digits);

/* NULL gives an empty cell. */
void csv_text(GString *out, const char *text);
void csv_text_bytes(GString *out, const char *text, size_t size);

/* Ends the row, in place of the last cell's comma. */
void csv_end_row(GString *out);

#endif
