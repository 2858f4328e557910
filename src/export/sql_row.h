/* Inserting into one SQLite table, column by column from the left. Values are bound, never spliced into SQL. */
#ifndef ICHNAEA_EXPORT_SQL_ROW_H
#define ICHNAEA_EXPORT_SQL_ROW_H

#include <glib.h>
#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>

struct sql_row {
    sqlite3_stmt *statement;
    int column; /* the last one bound */
};

bool sql_row_init(struct sql_row *row, sqlite3 *database, const char *table);
void sql_row_deinit(struct sql_row *row);

void sql_skip(struct sql_row *row, int columns); /* leaves them NULL */
void sql_integer(struct sql_row *row, int64_t value);
/* Binds the last column, wherever the row has got to. */
void sql_last_integer(struct sql_row *row, int64_t value);
void sql_optional_integer(struct sql_row *row, bool present, int64_t value);
void sql_address(struct sql_row *row, uint64_t value);
/* These take NULL. Bytes that are not UTF-8 become U+FFFD. */
void sql_text(struct sql_row *row, const char *text);
void sql_hex(struct sql_row *row, const uint8_t *bytes, size_t size);
/* A JSON number or boolean as a number, or as its digits if SQLite has no such number. False, binding nothing, for any
 * other JSON. */
bool sql_json_number(struct sql_row *row, const char *json, bool is_float);

/* Inserts it, with NULL in the remaining columns, and starts the next. */
bool sql_row_insert(struct sql_row *row);

#endif
