#include "symbols/constant.h"

#include "base/c_literal.h"
#include "base/error.h"
#include "symbols/entries.h"

#include <string.h>

#define MAX_NESTING 32
/* No address or index is larger. Sums of a few such values cannot overflow. */
#define LARGEST (INT64_C(1) << 56)

struct evaluator {
    const char *at;
    struct module_file *file; /* NULL while only the syntax is checked */
    bool ends_at_slash;
    bool has_names;
    int depth;
    const char *complaint;
    char *unknown_name;
};

struct constant_search {
    struct name_pattern pattern;
    enum name_match best;
    int64_t value;
    bool is_ambiguous;
};

/* Weakest first. */
static const char *const operators[][3] = {{"|"}, {"^"}, {"&"}, {"<<", ">>"}, {"+", "-"}, {"*", "/", "%"}};

/* An enumerator is known both with and without the name of its type. */
static void offer(struct constant_search *search, Dwarf_Die *entry, Dwarf_Die *enumeration)
{
    const char *own_name = dwarf_diename(entry);
    uint64_t value = 0;
    if (own_name == NULL || g_ascii_strcasecmp(own_name, name_last_part(search->pattern.text)) != 0 ||
        !entry_number(entry, DW_AT_const_value, &value)) {
        return;
    }
    g_autofree char *scope = entry_qualified_name(enumeration != NULL ? enumeration : entry);
    const char *full = scope != NULL ? scope : "";
    g_autofree char *inner = g_strconcat(full, "::", own_name, NULL);
    g_autofree char *outer = g_strdup_printf("%.*s%s", (int)(name_last_part(full) - full), full, own_name);
    enum name_match match = entry_match(entry, &search->pattern, outer);
    if (enumeration != NULL) {
        const enum name_match in_type = entry_match(entry, &search->pattern, inner);
        match = dwarf_hasattr(enumeration, DW_AT_enum_class) ? in_type : MAX(match, in_type);
    }
    if (match > search->best) {
        search->best = match;
        search->value = (int64_t)value;
        search->is_ambiguous = false;
    } else if (match == search->best && match != MATCH_NONE) {
        search->is_ambiguous |= search->value != (int64_t)value;
    }
}

static bool visit(Dwarf_Die *entry, G_GNUC_UNUSED Dwarf_Die *function, void *search)
{
    const int tag = dwarf_tag(entry);
    if (tag == DW_TAG_enumeration_type) {
        Dwarf_Die child;
        FOR_EACH_CHILD (child, entry) {
            offer(search, &child, entry);
        }
    } else if (tag == DW_TAG_constant || tag == DW_TAG_member || (tag == DW_TAG_variable && function == NULL)) {
        offer(search, entry, NULL);
    }
    return true;
}

static int64_t complain_of(struct evaluator *evaluator, const char *complaint)
{
    evaluator->complaint = evaluator->complaint != NULL ? evaluator->complaint : complaint;
    return 0;
}

static int64_t look_up(struct evaluator *evaluator, const char *name)
{
    Dwarf *dwarf = module_file_dwarf(evaluator->file);
    struct constant_search search = {0};
    name_pattern_init(&search.pattern, name);
    for (int reach = WALK_OUTER; dwarf != NULL && reach <= WALK_ALL && search.best == MATCH_NONE; reach++) {
        entries_walk(dwarf, (enum walk_reach)reach, visit, &search);
        entries_walk(dwarf_getalt(dwarf), (enum walk_reach)reach, visit, &search);
    }
    name_pattern_deinit(&search.pattern);
    if (search.best != MATCH_NONE && !search.is_ambiguous) {
        return search.value;
    }
    evaluator->unknown_name = g_strdup(name);
    return complain_of(evaluator, search.is_ambiguous
                                      ? "has several values in the debug info; give its scope, or write the number"
                                      : "is not an enumerator or a constant in the debug info; for a variable or a "
                                        "macro, write the number, or watch the whole array");
}

static bool take(struct evaluator *evaluator, const char *token)
{
    while (g_ascii_isspace(*evaluator->at)) {
        evaluator->at++;
    }
    const bool found = evaluator->complaint == NULL && g_str_has_prefix(evaluator->at, token);
    evaluator->at += found ? strlen(token) : 0;
    return found;
}

static int64_t checked(struct evaluator *evaluator, __int128 value)
{
    return value >= -LARGEST && value <= LARGEST ? (int64_t)value : complain_of(evaluator, "this number is too large");
}

static bool starts_name(const char *text)
{
    return g_ascii_isalpha(*text) || *text == '_' || (unsigned char)*text >= 0x80;
}

static int64_t take_name(struct evaluator *evaluator)
{
    const char *start = evaluator->at;
    while (starts_name(evaluator->at) || g_ascii_isdigit(*evaluator->at) ||
           (g_str_has_prefix(evaluator->at, "::") && starts_name(evaluator->at + 2))) {
        evaluator->at += *evaluator->at == ':' ? 2 : 1;
    }
    evaluator->has_names = true;
    g_autofree char *name = g_strndup(start, (size_t)(evaluator->at - start));
    return evaluator->file == NULL ? 1 : checked(evaluator, look_up(evaluator, name));
}

static int64_t take_literal(struct evaluator *evaluator)
{
    const char *start = evaluator->at;
    uint64_t number = 0;
    int64_t character = 0;
    complain_of(evaluator, *start == '\''            ? c_literal_character(&evaluator->at, &character)
                           : g_ascii_isdigit(*start) ? c_literal_u64(&evaluator->at, &number)
                                                     : "expected a whole number");
    if (number > LARGEST) {
        evaluator->at = start;
    }
    return checked(evaluator, (__int128)number + character);
}

static int64_t take_operation(struct evaluator *evaluator, size_t level);

static int64_t take_operand(struct evaluator *evaluator)
{
    if (evaluator->depth == MAX_NESTING) {
        return complain_of(evaluator, "this is nested too deeply");
    }
    evaluator->depth++;
    int64_t value = 0;
    if (take(evaluator, "(")) {
        value = take_operation(evaluator, 0);
        complain_of(evaluator, take(evaluator, ")") ? NULL : "expected ')'");
    } else if (take(evaluator, "-")) {
        value = -take_operand(evaluator);
    } else if (take(evaluator, "~")) {
        value = ~take_operand(evaluator);
    } else if (take(evaluator, "+")) {
        value = take_operand(evaluator);
    } else {
        value = starts_name(evaluator->at) ? take_name(evaluator) : take_literal(evaluator);
    }
    evaluator->depth--;
    return value;
}

static int64_t apply(struct evaluator *evaluator, char sign, int64_t left, int64_t right)
{
    if (evaluator->complaint != NULL || (evaluator->has_names && evaluator->file == NULL)) {
        return 1;
    }
    switch (sign) {
    case '|':
        return left | right;
    case '^':
        return left ^ right;
    case '&':
        return left & right;
    case '+':
        return checked(evaluator, (__int128)left + right);
    case '-':
        return checked(evaluator, (__int128)left - right);
    case '*':
        return checked(evaluator, (__int128)left * right);
    case '<':
    case '>':
        if (right < 0 || right >= 64) {
            return complain_of(evaluator, "a shift must be by 0 to 63 bits");
        }
        return sign == '>' ? left >> right : checked(evaluator, left * ((__int128)1 << right));
    default:
        return right == 0 ? complain_of(evaluator, "this divides by zero") : sign == '/' ? left / right : left % right;
    }
}

static char take_operator(struct evaluator *evaluator, size_t level)
{
    for (size_t i = 0; i < G_N_ELEMENTS(operators[0]) && operators[level][i] != NULL; i++) {
        const char *sign = operators[level][i];
        if ((*sign != '/' || !evaluator->ends_at_slash || evaluator->depth > 0) && take(evaluator, sign)) {
            return *sign;
        }
    }
    return '\0';
}

static int64_t take_operation(struct evaluator *evaluator, size_t level)
{
    if (level == G_N_ELEMENTS(operators)) {
        return take_operand(evaluator);
    }
    int64_t value = take_operation(evaluator, level + 1);
    for (char sign; (sign = take_operator(evaluator, level)) != '\0';) {
        value = apply(evaluator, sign, value, take_operation(evaluator, level + 1));
    }
    return value;
}

const char *constant_parse(const char **at, bool ends_at_slash, struct constant *constant)
{
    struct evaluator evaluator = {.at = *at, .ends_at_slash = ends_at_slash};
    *constant = (struct constant){.value = take_operation(&evaluator, 0)};
    if (evaluator.has_names && evaluator.complaint == NULL) {
        *constant = (struct constant){.text = g_strstrip(g_strndup(*at, (size_t)(evaluator.at - *at)))};
    }
    *at = evaluator.at;
    return evaluator.complaint;
}

bool constant_evaluate(struct module_file *file, const struct constant *constant, int64_t *value, GError **error)
{
    struct evaluator evaluator = {.at = constant->text, .file = file};
    *value = constant->text != NULL ? take_operation(&evaluator, 0) : constant->value;
    g_autofree char *name = evaluator.unknown_name;
    if (name != NULL) {
        return fail_with(error, "%s %s", name, evaluator.complaint);
    }
    return evaluator.complaint == NULL || fail_with(error, "%s: %s", constant->text, evaluator.complaint);
}

static char *spell(const struct constant *constant)
{
    return constant->text != NULL ? constant->text : g_strdup_printf("%" G_GINT64_FORMAT, constant->value);
}

bool constant_add(struct constant *sum, struct constant *term)
{
    if (sum->text == NULL && term->text == NULL) {
        sum->value += term->value;
        return ABS(sum->value) <= LARGEST;
    }
    g_autofree char *left = spell(sum);
    g_autofree char *right = spell(term);
    *sum = (struct constant){.text = g_strdup_printf("(%s) + (%s)", left, right)};
    *term = (struct constant){0};
    return true;
}
