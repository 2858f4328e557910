#include "export/sql_row.h"

#include "base/text.h"

#include <math.h>

bool sql_row_init(struct sql_row *row, sqlite3 *database, const char *table)
{
    *row = (struct sql_row){0};
    g_autoptr(GString) sql = g_string_new(NULL);
    g_string_printf(sql, "SELECT * FROM %s", table);
    if (sqlite3_prepare_v2(database, sql->str, -1, &row->statement, NULL) != SQLITE_OK) {
        return false;
    }
    g_string_printf(sql, "INSERT INTO %s VALUES (?", table);
    for (int i = 1; i < sqlite3_column_count(row->statement); i++) {
        text_add(sql, ",?");
    }
    sqlite3_finalize(row->statement);
    return sqlite3_prepare_v2(database, g_string_append(sql, ")")->str, -1, &row->statement, NULL) == SQLITE_OK;
}

void sql_row_deinit(struct sql_row *row)
{
    sqlite3_finalize(row->statement);
}

void sql_skip(struct sql_row *row, int columns)
{
    row->column += columns;
}

void sql_integer(struct sql_row *row, int64_t value)
{
    sqlite3_bind_int64(row->statement, ++row->column, value);
}

void sql_last_integer(struct sql_row *row, int64_t value)
{
    sqlite3_bind_int64(row->statement, sqlite3_bind_parameter_count(row->statement), value);
}

void sql_optional_integer(struct sql_row *row, bool present, int64_t value)
{
    if (present) {
        sql_integer(row, value);
    } else {
        sql_skip(row, 1);
    }
}

void sql_text(struct sql_row *row, const char *text)
{
    sqlite3_bind_text(row->statement, ++row->column, text == NULL ? NULL : g_utf8_make_valid(text, -1), -1, g_free);
}

void sql_address(struct sql_row *row, uint64_t value)
{
    g_autoptr(GString) text = g_string_new(NULL);
    text_address(text, value);
    sql_text(row, text->str);
}

void sql_hex(struct sql_row *row, const uint8_t *bytes, size_t size)
{
    if (bytes == NULL) {
        sql_skip(row, 1);
        return;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    text_hex(text, bytes, size);
    sql_text(row, text->str);
}

bool sql_json_number(struct sql_row *row, const char *json, bool is_float)
{
    int64_t whole = 0;
    if (json[0] == 't' || json[0] == 'f') {
        sql_integer(row, json[0] == 't');
    } else if (json[0] != '-' && !g_ascii_isdigit(json[0])) {
        return false;
    } else if (is_float && isfinite(g_ascii_strtod(json, NULL))) {
        sqlite3_bind_double(row->statement, ++row->column, g_ascii_strtod(json, NULL));
    } else if (g_ascii_string_to_signed(json, 10, INT64_MIN, INT64_MAX, &whole, NULL)) {
        sql_integer(row, whole);
    } else {
        sql_text(row, json);
    }
    return true;
}

bool sql_row_insert(struct sql_row *row)
{
    if (sqlite3_step(row->statement) != SQLITE_DONE) {
        return false;
    }
    row->column = 0;
    sqlite3_reset(row->statement);
    sqlite3_clear_bindings(row->statement);
    return true;
}
