#include "record/plan/comparison.h"

#include <string.h>

#define OPERATOR_LETTERS "=!<>"

/* The last letter of a quoted text or of `->`, neither of which holds an operator or a bracket; else `at` itself. */
static const char *end_of_token(const char *text, const char *at)
{
    if (at[0] == '-' && at[1] == '>') {
        return at + 1;
    }
    /* A quote after a digit separates digits. */
    if (at[0] != '\'' || (at > text && g_ascii_isxdigit(at[-1]))) {
        return at;
    }
    const char *end = at + 1;
    while (*end != '\0' && *end != '\'') {
        end += end[0] == '\\' && end[1] != '\0' ? 2 : 1;
    }
    return *end != '\0' ? end : at;
}

/* The bracket that closes the one at `open`, or NULL. */
static const char *closing_bracket(const char *text, const char *open, char close)
{
    int depth = 0;
    for (const char *at = open; *at != '\0'; at = end_of_token(text, at) + 1) {
        depth += (*at == *open) - (*at == close);
        if (depth == 0) {
            return at;
        }
    }
    return NULL;
}

/* A `<` opens template arguments if something closes it, since no value has a `>` of its own. */
static const char *find_operator(const char *text)
{
    static const char opening[] = "([<";
    static const char closing[] = ")]>";
    for (const char *at = text; *at != '\0'; at++) {
        const char *bracket = at[1] != '=' && at[1] != '>' ? strchr(opening, *at) : NULL;
        const char *end = bracket != NULL ? closing_bracket(text, at, closing[bracket - opening]) : NULL;
        if (g_str_has_prefix(at, "<>::")) {
            end = at + 1;
        }
        if (end == NULL && strchr(OPERATOR_LETTERS, *at) != NULL) {
            return at;
        }
        at = end != NULL ? end : end_of_token(text, at);
    }
    return NULL;
}

bool comparison_split(char *text, char **comparison, GError **error)
{
    static const char *const operators[] = {"=", "==", "!=", "<", "<=", ">", ">=", NULL};
    if (strstr(text, "&&") != NULL || strstr(text, "||") != NULL) {
        return fail_with(error, "only one comparison is allowed; to stop at either of two, give --break twice");
    }
    const char *start = find_operator(text);
    if (start == NULL) {
        return true;
    }
    g_autofree char *sign = g_strndup(start, strspn(start, OPERATOR_LETTERS));
    g_autofree char *value = g_strstrip(g_strdup(start + strlen(sign)));
    if (!g_strv_contains(operators, sign)) {
        return fail_with(error, "%s is not a comparison; use one of = == != < <= > >=", sign);
    }
    if (start == text + strspn(text, " \t")) {
        return fail_with(error, "expected the object before the %s, as in 'count%s0'", sign, sign);
    }
    text[start - text] = '\0';
    g_strchomp(text);
    *comparison = g_strconcat(strcmp(sign, "==") == 0 ? "=" : sign, " ", value, NULL);
    return value[0] != '\0' || fail_with(error, "expected a value after the %s", sign);
}
