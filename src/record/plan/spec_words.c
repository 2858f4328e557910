#include "record/plan/spec_words.h"

#include "symbols/names.h"

#include <string.h>

bool spec_syntax_error(const struct spec_parser *parser, const char *complaint)
{
    int column = 0;
    for (const char *at = parser->text; at < parser->at; at++) {
        column += ((unsigned char)*at & 0xc0U) != 0x80U;
    }
    g_autofree char *shown = g_strdelimit(g_strdup(parser->text), "\t\n\r", ' ');
    return fail_with(parser->error, "syntax error at column %d: %s\n    %s\n    %*s^", column + 1, complaint, shown,
                     column, "");
}

char spec_peek(struct spec_parser *parser)
{
    while (g_ascii_isspace(*parser->at)) {
        parser->at++;
    }
    return *parser->at;
}

bool spec_take(struct spec_parser *parser, const char *token)
{
    spec_peek(parser);
    const bool found = g_str_has_prefix(parser->at, token);
    parser->at += found ? strlen(token) : 0;
    return found;
}

bool spec_expect(struct spec_parser *parser, const char *token)
{
    g_autofree char *complaint = spec_take(parser, token) ? NULL : g_strdup_printf("expected '%s'", token);
    return complaint == NULL || spec_syntax_error(parser, complaint);
}

bool spec_is_name_letter(char letter)
{
    return g_ascii_isalnum(letter) || letter == '_' || letter == '$' || (unsigned char)letter >= 0x80;
}

static const char *closing_quote(const char *text)
{
    return *text == '\'' || *text == '"' ? strchr(text + 1, *text) : NULL;
}

/* Only its suffix tells the file in `parser.c::depth` from the member in `widget.Base::id`. */
static bool is_file_name(const char *text, size_t length)
{
    static const char *const suffixes[] = {"c",  "cc", "cpp", "cxx", "c++", "h",   "hh",  "hpp", "hxx", "inc", "rs",
                                           "go", "f",  "f90", "F90", "f95", "f03", "f08", "adb", "ads", "so",  NULL};
    g_autofree char *name = g_strchomp(g_strndup(text, length));
    const char *dot = strrchr(name, '.');
    return dot != NULL && (g_strv_contains(suffixes, dot + 1) || strstr(name, ".so.") != NULL);
}

/* The qualifier that comes next, with `*rest` set to what follows its colons; or NULL. */
static char *find_qualifier(const char *text, const char **rest)
{
    const char *quote = closing_quote(text);
    const char *start = quote != NULL ? text + 1 : text;
    const size_t length = quote != NULL ? (size_t)(quote - start) : strcspn(text, ":*&()[]<>{@");
    const char *colon = quote != NULL ? quote + 1 + strspn(quote + 1, " ") : text + length;
    const size_t colons = strspn(colon, ":");
    const bool is_file =
        quote != NULL ? strcspn(start, "./") < length && strcspn(start, "(<") > length : is_file_name(text, length);
    if (colons == 0 || (colons > 1 && length == 0) || (colons == 2 && !is_file)) {
        return NULL;
    }
    /* In `file:::name`, the first colon ends the qualifier and the other two start the name. */
    *rest = colon + (colons == 2 ? 2 : 1);
    return g_strchomp(g_strndup(start, length));
}

bool spec_take_qualifiers(struct spec_parser *parser)
{
    for (;;) {
        spec_peek(parser);
        const char *rest = NULL;
        g_autofree char *qualifier = find_qualifier(parser->at, &rest);
        const guint count = g_strv_length(parser->spec->qualifiers);
        if (qualifier == NULL) {
            return true;
        }
        if (*qualifier == '\0') {
            return spec_syntax_error(parser, "expected a module or a file before the colon");
        }
        if (count == SPEC_MAX_QUALIFIERS) {
            return spec_syntax_error(parser, "at most a module and a file can come before the name");
        }
        parser->spec->qualifiers[count] = g_steal_pointer(&qualifier);
        parser->at = rest;
    }
}

/* What follows the bracket that closes the one at `text`, or NULL. */
static const char *behind_brackets(const char *text, char close)
{
    int depth = 0;
    for (const char *at = text; *at != '\0'; at++) {
        depth += (*at == *text) - (*at == close);
        if (depth == 0) {
            return at + 1;
        }
    }
    return NULL;
}

static void keep_parameters(const struct spec_parser *parser, const char *start, const char *end)
{
    g_free(parser->spec->parameters);
    parser->spec->parameters = g_strchomp(g_strndup(start, (size_t)(end - start)));
}

/* Takes the parameter list in `f(int)::calls`, which is how debuggers print a function's static. */
static void take_parameters(struct spec_parser *parser)
{
    struct spec_parser ahead = *parser;
    if (spec_peek(&ahead) != '(' || (ahead.at = behind_brackets(ahead.at, ')')) == NULL) {
        return;
    }
    spec_take(&ahead, "const");
    if (spec_peek(&ahead) == ':' && ahead.at[1] == ':') {
        spec_peek(parser);
        keep_parameters(parser, parser->at, ahead.at);
        parser->at = ahead.at;
    }
}

/* The end of a function's name that is no identifier, such as `operator+=` or Rust's `{closure#0}`; or NULL. */
static const char *behind_special_name(const char *text)
{
    if (*text == '{') {
        return behind_brackets(text, '}');
    }
    const char *end = name_past_operator(text);
    if (end == NULL && g_str_has_prefix(text, "operator ")) {
        end = text + strcspn(text, "(:");
    }
    return end != NULL && strstr(end, "::") != NULL ? end : NULL;
}

static bool is_letter_of(bool variable, char letter)
{
    return spec_is_name_letter(letter) || (variable && (letter == '*' || letter == '?'));
}

static bool take_name_part(struct spec_parser *parser, bool variable, GString *name)
{
    const char first = spec_peek(parser);
    const char *quote = closing_quote(parser->at);
    if (quote != NULL && quote > parser->at + 1) {
        const char *start = parser->at + 1;
        const char *parameters = memchr(start, '(', (size_t)(quote - start));
        const bool is_function = parameters != NULL && parameters > start && quote[1] == ':';
        g_string_append_len(name, start, (is_function ? parameters : quote) - start);
        if (is_function) {
            keep_parameters(parser, parameters, quote);
        }
        parser->at = quote + 1;
        return true;
    }
    const char *special_end = variable ? behind_special_name(parser->at) : NULL;
    if (special_end != NULL) {
        /* The names of statics have lost all that stands in parentheses. */
        const bool is_call = g_str_has_prefix(parser->at, "operator()");
        g_string_append_len(name, parser->at, special_end - parser->at - (is_call ? 2 : 0));
        parser->at = special_end;
    } else if (variable && first == '~') {
        g_string_append_c(name, *parser->at++);
    } else if (!is_letter_of(variable, first) || (variable && g_ascii_isdigit(first))) {
        return spec_syntax_error(parser, variable ? "expected a name" : "expected a member's name");
    }
    while (is_letter_of(variable, *parser->at)) {
        g_string_append_c(name, *parser->at++);
    }
    if (spec_peek(parser) == '<') {
        const char *end = behind_brackets(parser->at, '>');
        if (end == NULL) {
            parser->at += strlen(parser->at);
            return spec_syntax_error(parser, "expected '>'");
        }
        g_string_append_len(name, parser->at, end - parser->at);
        parser->at = end;
    }
    take_parameters(parser);
    return true;
}

static bool take_name(struct spec_parser *parser, bool variable, char **result)
{
    g_autoptr(GString) name = g_string_new(variable && spec_take(parser, "::") ? "::" : "");
    for (;;) {
        spec_take(parser, "(anonymous namespace)::");
        if (!take_name_part(parser, variable, name)) {
            return false;
        }
        if (!spec_take(parser, "::")) {
            *result = g_strdup(name->str);
            return true;
        }
        g_string_append(name, "::");
    }
}

/* The length of a Go package's name where that would not parse as members: the path in `net/http.Client`, or all
 * that comes before the glob in `main.*`. A slash before a number gives a size. */
static size_t go_prefix_length(const char *text)
{
    static const char prefix[] = "^(?:[\\w.~%-]+/)+(?=[A-Za-z_])(?:[\\w.~%-]+[-.](?=\\w*[*?])|[\\w~%-]+(?=\\.|::))"
                                 "|^main\\.(?=\\w*[*?])";
    if (strpbrk(text, "/*?") == NULL) {
        return 0;
    }
    g_autoptr(GRegex) regex = g_regex_new(prefix, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    int end = 0;
    return g_regex_match(regex, text, 0, &match) && g_match_info_fetch_pos(match, 0, NULL, &end) ? (size_t)end : 0;
}

bool spec_take_variable(struct spec_parser *parser, char **name)
{
    spec_peek(parser);
    const char *start = parser->at;
    const size_t length = go_prefix_length(start);
    if (length == 0) {
        return take_name(parser, true, name);
    }
    parser->at += length;
    parser->at += g_str_has_prefix(parser->at, "::") ? strlen("::") : 0;
    while (is_letter_of(true, *parser->at)) {
        parser->at++;
    }
    *name = g_strndup(start, (size_t)(parser->at - start));
    return true;
}

bool spec_take_member(struct spec_parser *parser, char **name)
{
    return take_name(parser, false, name);
}

static bool is_type_qualifier(const char *word)
{
    static const char *const qualifiers[] = {"const", "volatile", "restrict", "__restrict", "_Atomic", NULL};
    return g_strv_contains(qualifiers, word);
}

/* The words and the stars, in `name` and `stars`. */
static void take_type_words(struct spec_parser *parser, GString *name, unsigned *stars)
{
    for (;;) {
        g_autofree char *word = NULL;
        if (name->len > 0 && spec_take(parser, "*")) {
            ++*stars;
            continue;
        }
        struct spec_parser ahead = *parser;
        if (!spec_is_name_letter(spec_peek(&ahead)) || g_ascii_isdigit(*ahead.at) || !take_name(&ahead, false, &word) ||
            (*stars > 0 && !is_type_qualifier(word))) {
            return;
        }
        if (!is_type_qualifier(word)) {
            g_string_append_printf(name, "%s%s", name->len > 0 ? " " : "", word);
        }
        parser->at = ahead.at;
    }
}

bool spec_take_type(struct spec_parser *parser, const char *close, struct step *cast)
{
    struct spec_parser ahead = {parser->text, parser->at, parser->spec, NULL};
    g_autoptr(GString) name = g_string_new(NULL);
    struct step found = {.kind = STEP_CAST};
    take_type_words(&ahead, name, &found.stars);
    bool fine = name->len > 0;
    /* gdb takes `int[4] *` as well as `int (*)[4]`. */
    const bool star_first = fine && spec_take(&ahead, "(");
    fine = fine && (!star_first || (spec_take(&ahead, "*") && spec_take(&ahead, ")")));
    found.has_first = fine && spec_take(&ahead, "[");
    if (found.has_first) {
        fine = constant_parse(&ahead.at, false, &found.first) == NULL && spec_take(&ahead, "]") &&
               (star_first || *close == '}' || spec_take(&ahead, "*"));
    }
    if (!fine || (star_first && !found.has_first) || !spec_take(&ahead, close)) {
        g_free(found.first.text);
        return false;
    }
    /* `{int}` names the target's type, and not the pointer's. */
    found.stars += found.has_first || *close == '}';
    found.text = g_strdup(name->str);
    *cast = found;
    parser->at = ahead.at;
    return true;
}
