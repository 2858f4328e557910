#include "record/plan/spec.h"

#include "base/c_literal.h"
#include "format/records.h"

#include <limits.h>
#include <string.h>

#define MAX_NESTING 32

struct parser {
    const char *text;
    const char *at;
    struct spec *spec;
    GError **error;
};

static bool syntax_error(const struct parser *parser, const char *complaint)
{
    int column = 0;
    for (const char *at = parser->text; at < parser->at; at++) {
        column += ((unsigned char)*at & 0xc0U) != 0x80U;
    }
    g_autofree char *shown = g_strdelimit(g_strdup(parser->text), "\t\n\r", ' ');
    return fail_with(parser->error, "syntax error at column %d: %s\n    %s\n    %*s^", column + 1, complaint, shown,
                     column, "");
}

static char peek(struct parser *parser)
{
    while (g_ascii_isspace(*parser->at)) {
        parser->at++;
    }
    return *parser->at;
}

static bool take(struct parser *parser, const char *token)
{
    peek(parser);
    const bool found = g_str_has_prefix(parser->at, token);
    parser->at += found ? strlen(token) : 0;
    return found;
}

static bool take_number(struct parser *parser, const char *expectation, uint64_t *number)
{
    const char *complaint = g_ascii_isdigit(peek(parser)) ? c_literal_u64(&parser->at, number) : expectation;
    return complaint == NULL || syntax_error(parser, complaint);
}

/* A qualifier is a file name, and ends at a colon that stands alone. */
static bool take_qualifiers(struct parser *parser)
{
    for (peek(parser);; peek(parser)) {
        const size_t length = strcspn(parser->at, ":*&()[]<>");
        if (parser->at[length] != ':' || parser->at[length + 1] == ':') {
            /* In `file:::name`, the first colon ends the qualifier and the other two start the name. */
            if (length == 0 || !g_str_has_prefix(parser->at + length, ":::")) {
                return true;
            }
        }
        const guint count = g_strv_length(parser->spec->qualifiers);
        if (length == 0) {
            return syntax_error(parser, "expected a module or a file before the colon");
        }
        if (count == SPEC_MAX_QUALIFIERS) {
            return syntax_error(parser, "at most a module and a file can come before the name");
        }
        parser->spec->qualifiers[count] = g_strchomp(g_strndup(parser->at, length));
        parser->at += length + 1;
    }
}

static bool is_name_letter(char letter, bool globs)
{
    return g_ascii_isalnum(letter) || letter == '_' || letter == '$' || (unsigned char)letter >= 0x80 ||
           (globs && (letter == '*' || letter == '?'));
}

static bool take_bracketed(struct parser *parser, char close, GString *name)
{
    const char open = *parser->at;
    int depth = 0;
    do {
        if (*parser->at == '\0') {
            return syntax_error(parser, close == '>' ? "expected '>'" : "expected ')'");
        }
        depth += (*parser->at == open) - (*parser->at == close);
        if (name != NULL) {
            g_string_append_c(name, *parser->at);
        }
        parser->at++;
    } while (depth > 0);
    return true;
}

static bool take_name_part(struct parser *parser, bool globs, GString *name)
{
    if (!is_name_letter(peek(parser), globs) || g_ascii_isdigit(*parser->at)) {
        return syntax_error(parser, globs ? "expected a name" : "expected a member's name");
    }
    while (is_name_letter(*parser->at, globs)) {
        g_string_append_c(name, *parser->at++);
    }
    /* Takes the suffix of a symbol such as `calls.0`, which is gcc's name for a function's static. */
    while (globs && parser->at[0] == '.' && g_ascii_isdigit(parser->at[1])) {
        do {
            g_string_append_c(name, *parser->at++);
        } while (g_ascii_isdigit(*parser->at));
    }
    if (peek(parser) == '<' && !take_bracketed(parser, '>', name)) {
        return false;
    }
    /* Skips the parameter list in `f(int)::calls`, which is how debuggers print a function's static. */
    return peek(parser) != '(' || strstr(parser->at, ")::") == NULL || take_bracketed(parser, ')', NULL);
}

static bool take_name(struct parser *parser, bool globs, char **result)
{
    g_autoptr(GString) name = g_string_new(globs && take(parser, "::") ? "::" : "");
    for (;;) {
        take(parser, "(anonymous namespace)::");
        if (!take_name_part(parser, globs, name)) {
            return false;
        }
        if (!take(parser, "::")) {
            *result = g_strdup(name->str);
            return true;
        }
        g_string_append(name, "::");
    }
}

static void add_step(struct parser *parser, struct step step)
{
    g_array_append_val(parser->spec->steps, step);
}

static bool take_suffixes(struct parser *parser)
{
    for (;;) {
        struct step step = {.kind = STEP_MEMBER};
        if (take(parser, "[")) {
            step.kind = STEP_INDEX;
            const char *start = parser->at;
            const bool negative = take(parser, "-");
            uint64_t distance = 0;
            if (!take_number(parser, "expected an index, a whole number", &distance)) {
                return false;
            }
            step.index = (int64_t)(negative ? -distance : distance);
            if (distance > OBJECT_MAX_SIZE) {
                parser->at = start;
                return syntax_error(parser, "this index is too large");
            }
            if (!take(parser, "]")) {
                return syntax_error(parser, "expected ']'");
            }
        } else {
            if (take(parser, "->")) {
                add_step(parser, (struct step){.kind = STEP_DEREFERENCE});
            } else if (!take(parser, ".")) {
                return true;
            }
            if (!take_name(parser, false, &step.member)) {
                return false;
            }
        }
        add_step(parser, step);
    }
}

/* A leading star follows a pointer, unless it stands alone or the name has other wildcards. */
static bool star_is_wildcard(const char *star)
{
    const char *at = star + strspn(star, "*");
    if (*at == '\0' || g_str_has_prefix(at, "::") || (at == star + 1 && strchr("./[-", *at) != NULL)) {
        return true;
    }
    while (is_name_letter(*at, false) || g_str_has_prefix(at, "::")) {
        at += *at == ':' ? 2 : 1;
    }
    return *at == '*' || *at == '?';
}

static bool take_place(struct parser *parser, int depth)
{
    if (depth == MAX_NESTING) {
        return syntax_error(parser, "this is nested too deeply");
    }
    if (!take_qualifiers(parser)) {
        return false;
    }
    if (peek(parser) == '*' && !star_is_wildcard(parser->at)) {
        parser->at++;
        if (!take_place(parser, depth + 1)) {
            return false;
        }
        add_step(parser, (struct step){.kind = STEP_DEREFERENCE});
        return true;
    }
    if (g_str_has_prefix(parser->at, "(anonymous ") || !take(parser, "(")) {
        return take_name(parser, true, &parser->spec->name) && take_suffixes(parser);
    }
    return take_place(parser, depth + 1) && (take(parser, ")") || syntax_error(parser, "expected ')'")) &&
           take_suffixes(parser);
}

static bool take_size(struct parser *parser)
{
    static const char units[] = "KMG";
    peek(parser);
    const char *start = parser->at;
    uint64_t size = 0;
    if (!take_number(parser, "expected a size in bytes", &size)) {
        return false;
    }
    const char *unit = *parser->at == '\0' ? NULL : strchr(units, g_ascii_toupper(*parser->at));
    const unsigned shift = unit == NULL ? 0 : 10 * (unsigned)(unit - units + 1);
    parser->at += unit != NULL;
    if (size == 0 || size > OBJECT_MAX_SIZE >> shift) {
        parser->at = start;
        return syntax_error(parser, "a size must be at least 1 and under 4 GiB");
    }
    parser->spec->size = size << shift;
    return true;
}

static void clear_step(gpointer step)
{
    g_free(((struct step *)step)->member);
}

static struct parser start_parsing(const char *text, struct spec *spec, GError **error)
{
    *spec = (struct spec){.steps = g_array_new(FALSE, FALSE, sizeof(struct step))};
    g_array_set_clear_func(spec->steps, clear_step);
    return (struct parser){text, text, spec, error};
}

bool spec_parse(const char *text, struct spec *spec, GError **error)
{
    struct parser parser = start_parsing(text, spec, error);
    take(&parser, "&");
    peek(&parser);
    if (g_ascii_strncasecmp(parser.at, "0x", 2) == 0 && strchr(parser.at, ':') == NULL) {
        if (!take_number(&parser, "expected an address", &spec->address)) {
            return false;
        }
        if (peek(&parser) != '/') {
            return syntax_error(&parser, "an address needs a size, as in 0x404040/8");
        }
    } else if (!take_place(&parser, 0)) {
        return false;
    }
    if (take(&parser, "/")) {
        return take_size(&parser) && (peek(&parser) == '\0' || syntax_error(&parser, "nothing can follow the size"));
    }
    if (g_str_has_suffix(parser.at, "-")) {
        return syntax_error(&parser, "expected '->'; put the SPEC in quotes, or the shell takes > for a redirection");
    }
    return peek(&parser) == '\0' || syntax_error(&parser, "expected '.', '->', '[', '/SIZE' or the end");
}

bool spec_parse_site(const char *text, struct spec *spec, GError **error)
{
    struct parser parser = start_parsing(text, spec, error);
    take(&parser, "&");
    if (!take_qualifiers(&parser)) {
        return false;
    }
    if (spec->qualifiers[0] == NULL || !g_ascii_isdigit(peek(&parser))) {
        if (peek(&parser) == '\0' || g_ascii_isdigit(*parser.at) || *parser.at == '-') {
            return syntax_error(&parser, "expected a function's name, or FILE:LINE");
        }
        spec->name = g_strchomp(g_strdup(parser.at));
        return true;
    }
    const char *start = parser.at;
    uint64_t line = 0;
    /* A line number is decimal, so leading zeros do not make it octal. */
    while (parser.at[0] == '0' && g_ascii_isdigit(parser.at[1])) {
        parser.at++;
    }
    if (!take_number(&parser, "expected a line number", &line)) {
        return false;
    }
    if (line == 0 || line > INT_MAX) {
        parser.at = start;
        return syntax_error(&parser, "this is no line's number; lines count from 1");
    }
    spec->line = (int)line;
    return peek(&parser) == '\0' || syntax_error(&parser, "nothing can follow the line number");
}

void spec_deinit(struct spec *spec)
{
    for (size_t i = 0; i < SPEC_MAX_QUALIFIERS; i++) {
        g_free(spec->qualifiers[i]);
    }
    g_free(spec->name);
    if (spec->steps != NULL) {
        g_array_unref(spec->steps);
    }
    *spec = (struct spec){0};
}
