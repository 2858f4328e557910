#include "record/plan/spec.h"

#include "base/c_literal.h"
#include "format/records.h"
#include "record/plan/spec_subscripts.h"
#include "symbols/names.h"

#include <limits.h>
#include <string.h>

#define MAX_NESTING 32

static bool take_expression(struct spec_parser *parser, int depth);

static bool take_number(struct spec_parser *parser, const char *expectation, uint64_t *number)
{
    const char *complaint = g_ascii_isdigit(spec_peek(parser)) ? c_literal_u64(&parser->at, number) : expectation;
    return complaint == NULL || spec_syntax_error(parser, complaint);
}

/* A leading star follows a pointer, unless it stands alone or the name has other wildcards. */
static bool star_is_wildcard(const char *star)
{
    const char *at = star + strspn(star, "*");
    if (*at == '\0' || g_str_has_prefix(at, "::") || (at == star + 1 && strchr("./[-", *at) != NULL)) {
        return true;
    }
    while (spec_is_name_letter(*at) || g_str_has_prefix(at, "::")) {
        at += *at == ':' ? 2 : 1;
    }
    return *at == '*' || *at == '?';
}

/* Takes `(TYPE)` if an operand follows it, since `(name)` can be a variable too. */
static bool take_cast(struct spec_parser *parser, struct step *cast)
{
    struct spec_parser ahead = *parser;
    if (!spec_take(&ahead, "(") || !spec_take_type(&ahead, ")", cast)) {
        return false;
    }
    const char next = spec_peek(&ahead);
    if (spec_is_name_letter(next) || (next != '\0' && strchr(cast->stars > 0 ? "(*&'\":" : "(*&'", next) != NULL)) {
        parser->at = ahead.at;
        return true;
    }
    step_clear(cast);
    return false;
}

static bool take_named_cast(struct spec_parser *parser, struct step *cast)
{
    struct spec_parser ahead = *parser;
    const bool found = (spec_take(&ahead, "static_cast") || spec_take(&ahead, "reinterpret_cast") ||
                        spec_take(&ahead, "const_cast")) &&
                       spec_take(&ahead, "<") && spec_take_type(&ahead, ">", cast);
    cast->reinterprets = found && *parser->at == 'r';
    parser->at = found ? ahead.at : parser->at;
    return found;
}

/* Adds the cast if its operand was taken, and otherwise frees it. */
static bool finish_cast(struct spec_parser *parser, struct step *cast, bool has_operand)
{
    if (has_operand) {
        spec_add_step(parser, *cast);
    } else {
        step_clear(cast);
    }
    return has_operand;
}

static bool take_parenthesised(struct spec_parser *parser, int depth)
{
    return spec_expect(parser, "(") && take_expression(parser, depth + 1) && spec_expect(parser, ")");
}

static bool take_primary(struct spec_parser *parser, int depth)
{
    struct step cast;
    if (take_named_cast(parser, &cast)) {
        return finish_cast(parser, &cast, take_parenthesised(parser, depth));
    }
    if (spec_peek(parser) == '(' && !g_str_has_prefix(parser->at, "(anonymous ")) {
        return take_parenthesised(parser, depth);
    }
    /* A number alone is more likely a slip than an address. */
    const bool is_address = g_ascii_isdigit(*parser->at) && parser->spec->qualifiers[0] == NULL &&
                            (depth > 0 || g_ascii_strncasecmp(parser->at, "0x", 2) == 0);
    return is_address ? take_number(parser, "expected an address", &parser->spec->address)
                      : spec_take_variable(parser, &parser->spec->name);
}

static bool take_operand(struct spec_parser *parser, int depth)
{
    if (depth >= MAX_NESTING) {
        return spec_syntax_error(parser, "this is nested too deeply");
    }
    if (!spec_take_qualifiers(parser)) {
        return false;
    }
    struct step cast;
    const bool dereferences = spec_peek(parser) == '*' && !star_is_wildcard(parser->at);
    if (dereferences || *parser->at == '&') {
        parser->at++;
        return take_operand(parser, depth + 1) &&
               spec_add_step(parser, (struct step){.kind = dereferences ? STEP_DEREFERENCE : STEP_ADDRESS});
    }
    if (spec_take(parser, "{")) {
        return (spec_take_type(parser, "}", &cast) || spec_syntax_error(parser, "expected a type and '}'")) &&
               finish_cast(parser, &cast, take_operand(parser, depth + 1)) &&
               spec_add_step(parser, (struct step){.kind = STEP_DEREFERENCE});
    }
    if (take_cast(parser, &cast)) {
        return finish_cast(parser, &cast, take_operand(parser, depth + 1));
    }
    return take_primary(parser, depth) && spec_take_suffixes(parser);
}

/* Takes the `+ 3` of `(cells + 3)`. */
static bool take_offset(struct spec_parser *parser)
{
    const char *start = parser->at;
    struct step index = {.kind = STEP_INDEX, .has_first = true};
    if (!spec_take_constant(parser, false, &index.first)) {
        return false;
    }
    if (parser->spec->name != NULL || parser->spec->steps->len > 0) {
        return spec_add_step(parser, index) && spec_add_step(parser, (struct step){.kind = STEP_ADDRESS});
    }
    parser->spec->address += (uint64_t)index.first.value;
    const bool is_number = index.first.text == NULL;
    step_clear(&index);
    parser->at = is_number ? parser->at : start;
    return is_number || spec_syntax_error(parser, "only a number can be added to an address; put a pointer first");
}

static void spec_init(struct spec *spec)
{
    *spec = (struct spec){.steps = g_array_new(FALSE, FALSE, sizeof(struct step))};
    g_array_set_clear_func(spec->steps, step_clear);
}

/* What follows `@` is a constant or a variable, and a bare name may be either. */
static bool take_count(struct spec_parser *parser)
{
    struct spec variable;
    spec_init(&variable);
    struct spec_parser as_variable = {parser->text, parser->at, &variable, NULL};
    const bool is_variable = spec_take_variable(&as_variable, &variable.name) && spec_take_suffixes(&as_variable) &&
                             strpbrk(variable.name, "*?") == NULL;
    struct step step = {.kind = STEP_REPEAT};
    step.has_first = !is_variable || variable.steps->len == 0;
    const bool fine = !step.has_first || spec_take_constant(parser, true, &step.first);
    if (fine && is_variable && as_variable.at >= parser->at) {
        const char *own = parser->spec->name;
        parser->at = as_variable.at;
        step.same_variable =
            own != NULL && (strcmp(own, variable.name) == 0 || strcmp(name_last_part(own), variable.name) == 0);
        step.text = g_steal_pointer(&variable.name);
        step.count_steps = g_steal_pointer(&variable.steps);
    }
    spec_deinit(&variable);
    return fine && spec_add_step(parser, step);
}

static bool take_expression(struct spec_parser *parser, int depth)
{
    if (!take_operand(parser, depth)) {
        return false;
    }
    if (depth > 0 && (spec_peek(parser) == '+' || *parser->at == '-') && !take_offset(parser)) {
        return false;
    }
    while (spec_take(parser, "@")) {
        if (!take_count(parser)) {
            return false;
        }
    }
    return true;
}

static bool take_size(struct spec_parser *parser)
{
    static const char units[] = "KMG";
    spec_peek(parser);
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
        return spec_syntax_error(parser, "a size must be at least 1 and under 4 GiB");
    }
    parser->spec->size = size << shift;
    return true;
}

static struct spec_parser start_parsing(const char *text, struct spec *spec, GError **error)
{
    spec_init(spec);
    return (struct spec_parser){text, text, spec, error};
}

static bool take_end(struct spec_parser *parser)
{
    if (spec_take(parser, "/")) {
        return take_size(parser) &&
               (spec_peek(parser) == '\0' || spec_syntax_error(parser, "nothing can follow the size"));
    }
    if (parser->spec->name == NULL && parser->spec->steps->len == 0) {
        return spec_syntax_error(parser,
                                 "an address needs a size, as in 0x404040/8, or a type, as in *(int *)0x404040");
    }
    if (g_str_has_suffix(parser->at, "-")) {
        return spec_syntax_error(parser,
                                 "expected '->'; put the SPEC in quotes, or the shell treats > as a redirection");
    }
    if (*parser->at == '+' || *parser->at == '-') {
        return spec_syntax_error(parser, "a sum is not an object; to watch what it points to, write *(p + 3) or p[3]");
    }
    return *parser->at == '\0' || spec_syntax_error(parser, "expected '.', '->', '[', '@', '/SIZE' or the end");
}

bool spec_parse(const char *text, struct spec *spec, GError **error)
{
    struct spec_parser parser = start_parsing(text, spec, error);
    spec_take(&parser, "&");
    return take_expression(&parser, 0) && take_end(&parser);
}

bool spec_parse_site(const char *text, struct spec *spec, GError **error)
{
    struct spec_parser parser = start_parsing(text, spec, error);
    spec_take(&parser, "&");
    if (!spec_take_qualifiers(&parser)) {
        return false;
    }
    if (spec->qualifiers[0] == NULL || !g_ascii_isdigit(spec_peek(&parser))) {
        if (spec_peek(&parser) == '\0' || g_ascii_isdigit(*parser.at) || *parser.at == '-') {
            return spec_syntax_error(&parser, "expected a function's name, or FILE:LINE");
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
        return spec_syntax_error(&parser, "this is not a line number; lines count from 1");
    }
    spec->line = (int)line;
    return spec_peek(&parser) == '\0' || spec_syntax_error(&parser, "nothing can follow the line number");
}

void spec_deinit(struct spec *spec)
{
    for (size_t i = 0; i < SPEC_MAX_QUALIFIERS; i++) {
        g_free(spec->qualifiers[i]);
    }
    g_free(spec->name);
    g_free(spec->parameters);
    if (spec->steps != NULL) {
        g_array_unref(spec->steps);
    }
    *spec = (struct spec){0};
}
