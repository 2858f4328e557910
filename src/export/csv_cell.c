#include "export/csv_cell.h"

enum { SPREADSHEET_DIGITS = 15, SHORTEST_DATE_WORD = 3 };

void csv_skip(GString *out, unsigned cells)
{
    memset(text_extend(out, cells), ',', cells);
}

void csv_unsigned(GString *out, uint64_t value)
{
    text_unsigned(out, value);
    csv_skip(out, 1);
}

void csv_number(GString *out, const char *digits)
{
    if (strlen(digits + (digits[0] == '-')) > SPREADSHEET_DIGITS && strpbrk(digits, ".e") == NULL) {
        csv_text(out, digits);
    } else {
        text_add(out, digits);
        csv_skip(out, 1);
    }
}

static bool is_among(char c, const char *set)
{
    return c != '\0' && strchr(set, c) != NULL;
}

static bool is_word(const char *text, size_t size, const char *word)
{
    return size == strlen(word) && g_ascii_strncasecmp(text, word, size) == 0;
}

static bool starts_date_word(const char *text, size_t size)
{
    static const char *const words[] = {"january",  "february", "march",    "april",     "may",
                                        "june",     "july",     "august",   "september", "october",
                                        "november", "december", "monday",   "tuesday",   "wednesday",
                                        "thursday", "friday",   "saturday", "sunday"};
    for (size_t i = 0; size >= SHORTEST_DATE_WORD && i < G_N_ELEMENTS(words); i++) {
        if (g_ascii_tolower(text[0]) == words[i][0] && g_ascii_strncasecmp(text, words[i], size) == 0) {
            return true;
        }
    }
    return false;
}

/* Of text that starts with a letter, spreadsheets convert truth values, and dates such as "SEPT2" and "May 5". */
static bool is_value_in_words(const char *text, size_t size)
{
    size_t letters = 0;
    while (letters < size && g_ascii_isalpha(text[letters])) {
        letters++;
    }
    size_t next = letters;
    while (next < size && is_among(text[next], " -/.,")) {
        next++;
    }
    if (next == size) {
        return is_word(text, letters, "true") || is_word(text, letters, "false");
    }
    return (next > letters || g_ascii_isdigit(text[next])) && starts_date_word(text, letters);
}

/* It goes by the few starts that are known to be safe, since numbers, dates and formulas have too many spellings. */
static bool spreadsheet_leaves_alone(const char *text, size_t size)
{
    if (size == 0 || is_among(text[0], "_&*[<{/")) {
        return true;
    }
    if (text[0] == '(') {
        return size > 1 && (g_ascii_isalpha(text[1]) || text[1] == '*');
    }
    if (text[0] == '0') {
        return size > 1 && text[1] == 'x';
    }
    if (g_ascii_isalpha(text[0])) {
        return !is_value_in_words(text, size);
    }
    return text_printable_length(text, size) > 1 && g_unichar_isalpha(g_utf8_get_char(text));
}

/* The length of the character at `at` if it can be written as it is, else 0. */
static size_t literal_length(const char *text, size_t at, size_t size)
{
    const char c = text[at];
    if (c == '\\') {
        return !(at + 3 < size && text[at + 1] == 'x' && g_ascii_isxdigit(text[at + 2]) &&
                 g_ascii_isxdigit(text[at + 3]));
    }
    /* Where lists are separated by semicolons, a spreadsheet overlooks our quotes and starts a cell here. */
    if (at != 0 && (text[at - 1] == ';' || text[at - 1] == '\n') && is_among(c, "=+-@\"")) {
        return 0;
    }
    return (c >= ' ' && c < 0x7f) || c == '\t' || c == '\n' ? 1 : text_printable_length(text + at, size - at);
}

void csv_text_bytes(GString *out, const char *text, size_t size)
{
    text_add(out, spreadsheet_leaves_alone(text, size) ? "\"" : "\"'");
    size_t written = 0;
    for (size_t at = 0; at < size;) {
        const size_t length = literal_length(text, at, size);
        if (length != 0 && text[at] != '"') {
            at += length;
            continue;
        }
        text_bytes(out, text + written, at - written);
        if (length != 0) {
            text_add(out, "\"\"");
        } else {
            text_add(out, "\\x");
            text_hex(out, (const uint8_t *)text + at, 1);
        }
        written = ++at;
    }
    text_bytes(out, text + written, size - written);
    text_add(out, "\",");
}

void csv_text(GString *out, const char *text)
{
    if (text != NULL) {
        csv_text_bytes(out, text, strlen(text));
    } else {
        csv_skip(out, 1);
    }
}

void csv_end_row(GString *out)
{
    out->str[out->len - 1] = '\n';
}
