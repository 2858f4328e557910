#include "symbols/literal.h"

#include "base/c_literal.h"
#include "base/error.h"
#include "symbols/members.h"
#include "symbols/named_constant.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define X87_BITS 80U

/* What the value is compared with. */
struct operand {
    Dwarf_Die type;    /* its `cu` is NULL unless one scalar fills the place */
    uint64_t encoding; /* DW_ATE_*, or 0 */
    uint64_t size;
};

/* The outcomes of a comparison with the value that meet the condition. */
enum outcome { LESS = 1U << 0, EQUAL = 1U << 1, GREATER = 1U << 2 };

struct comparison {
    unsigned outcomes; /* enum outcome */
    const char *value;
};

struct integer {
    struct c_integer magnitude;
    bool negative;
};

static bool is_ordering(const struct comparison *comparison)
{
    return ((comparison->outcomes & LESS) != 0) != ((comparison->outcomes & GREATER) != 0);
}

static struct comparison parse_comparison(const char *text)
{
    const unsigned or_equal = text[1] == '=' ? EQUAL : 0;
    const char *value = text + strcspn(text, " ");
    value += strspn(value, " ");
    switch (text[0]) {
    case '<':
        return (struct comparison){LESS | or_equal, value};
    case '>':
        return (struct comparison){GREATER | or_equal, value};
    case '!':
        return (struct comparison){LESS | GREATER, value};
    default:
        return (struct comparison){EQUAL, value};
    }
}

/* The only member or element of a type such as std::atomic<double>. */
static bool find_wrapped(struct module_file *file, Dwarf_Die *outer, uint64_t size, Dwarf_Die *wrapped)
{
    if (dwarf_tag(outer) == DW_TAG_array_type) {
        return entry_type(outer, wrapped);
    }
    unsigned count = 0;
    Dwarf_Die child;
    FOR_EACH_CHILD (child, outer) {
        Dwarf_Die part;
        if (entry_is_part(&child) && !dwarf_hasattr(&child, DW_AT_bit_size) && entry_type(&child, &part) &&
            type_size(file, &part, 0) == size) {
            *wrapped = part;
            count++;
        }
    }
    return count == 1;
}

static struct operand find_operand(struct module_file *file, const struct place *place)
{
    struct operand operand = {.size = place->size};
    Dwarf_Die type = place->type;
    for (int depth = 0; depth < ENTRY_MAX_DEPTH && type.cu != NULL && type_resolve(file, &type, &type) &&
                        (place->bit_size != 0 || type_size(file, &type, 0) == place->size);
         depth++) {
        Dwarf_Die inner;
        if (type_is_scalar(&type)) {
            operand.type = type;
            /* clang leaves an enumeration's encoding to its underlying type. */
            if (!entry_number(&type, DW_AT_encoding, &operand.encoding) &&
                dwarf_tag(&type) == DW_TAG_enumeration_type && entry_type(&type, &inner) &&
                entry_peel(&inner, &inner)) {
                entry_number(&inner, DW_AT_encoding, &operand.encoding);
            }
            break;
        }
        if (!find_wrapped(file, &type, place->size, &inner)) {
            break;
        }
        type = inner;
    }
    return operand;
}

/* Returns NULL, or what is wrong with the text. */
static const char *parse_integer(const char *text, struct integer *integer)
{
    static const char *const zeros[] = {"false", ".false.", "NULL", "nullptr", "nil", NULL};
    *integer = (struct integer){.negative = text[0] == '-'};
    if (g_strv_contains(zeros, text) || strcmp(text, "true") == 0 || strcmp(text, ".true.") == 0) {
        integer->magnitude.value = !g_strv_contains(zeros, text);
        return NULL;
    }
    text += text[0] == '-' || text[0] == '+';
    text += strspn(text, " ");
    const char *complaint =
        "expected a value such as 42, -1, 0x2a, 0644 or 'c' (protect a character's quotes from the shell)";
    int64_t character = 0;
    if (g_ascii_isdigit(text[0])) {
        complaint = c_literal_integer(&text, &integer->magnitude);
    } else if (strchr(text, '\'') != NULL) {
        complaint = c_literal_character(&text, &character);
        integer->negative ^= character < 0;
        integer->magnitude.value = (uint64_t)llabs(character);
    }
    return complaint == NULL && text[0] != '\0' ? "it has a fraction, an exponent or an unknown suffix" : complaint;
}

static bool is_enumeration(struct operand *operand)
{
    return operand->type.cu != NULL && dwarf_tag(&operand->type) == DW_TAG_enumeration_type;
}

static bool read_integer(struct module_file *file, struct operand *operand, const char *text, struct integer *integer,
                         GError **error)
{
    const char *complaint = parse_integer(text, integer);
    const char *name = text + strspn(text, "+- ");
    if (complaint == NULL) {
        return true;
    }
    if (strcmp(name, "nan") == 0 || strcmp(name, "inf") == 0) {
        complaint = "only a floating-point object can hold that";
    } else if ((g_ascii_isalpha(name[0]) || name[0] == '_' || name[0] == ':') && strpbrk(name, "'*?") == NULL) {
        __int128 value = 0;
        if (!named_constant_find(file, is_enumeration(operand) ? &operand->type : NULL, name, &value, error)) {
            return false;
        }
        *integer = (struct integer){.magnitude.value = (unsigned __int128)(value < 0 ? -value : value),
                                    .negative = (value < 0) != (text[0] == '-')};
        return true;
    }
    return fail_with(error, "'%s' is not an integer: %s%s", text, complaint,
                     operand->type.cu != NULL ? "" : "; floating-point numbers need a scalar whose type is known");
}

/* -1 for an unsigned object and 0xff for a signed one are taken as bit patterns, as people expect. Plain char accepts
 * both ranges. */
static bool check_range(struct operand *operand, const struct condition *condition, const struct integer *integer,
                        const char *text, GError **error)
{
    const unsigned __int128 sign = (unsigned __int128)1 << (condition->width - 1);
    const unsigned __int128 magnitude = integer->magnitude.value;
    if (magnitude > (integer->negative ? sign : sign + (sign - 1))) {
        return fail_with(error, "%s does not fit in the object's %u bits", text, condition->width);
    }
    if (condition->is_signed && integer->magnitude.is_plain_decimal && !integer->negative && magnitude >= sign &&
        !is_enumeration(operand) && g_strcmp0(dwarf_diename(&operand->type), "char") != 0) {
        return fail_with(error, "%s does not fit in the object's %u bits, which are signed; for those bits, write %su",
                         text, condition->width, text);
    }
    return true;
}

/* In an order, a bit pattern would stand for another number than the one that was typed. */
static bool check_sign(const struct condition *condition, const struct integer *integer, const char *text,
                       GError **error)
{
    const unsigned __int128 sign = (unsigned __int128)1 << (condition->width - 1);
    if (!condition->is_signed && integer->negative && integer->magnitude.value != 0) {
        return fail_with(error, "the object is unsigned, so it is never below 0; compare it with a large number");
    }
    return !condition->is_signed || integer->negative || integer->magnitude.value < sign ||
           fail_with(error, "the object's %u bits are signed, so it is always below %s", condition->width, text);
}

static bool integer_condition(struct module_file *file, struct operand *operand, const struct comparison *comparison,
                              struct condition *condition, GError **error)
{
    const char *text = comparison->value;
    struct integer integer;
    if (!read_integer(file, operand, text, &integer, error)) {
        return false;
    }
    condition->is_signed = operand->encoding == DW_ATE_signed || operand->encoding == DW_ATE_signed_char;
    if (operand->type.cu == NULL && is_ordering(comparison)) {
        /* Bytes without a type are unsigned, unless the comparison only makes sense with a sign. */
        const bool splits_at_zero = comparison->outcomes == LESS || comparison->outcomes == (GREATER | EQUAL);
        condition->is_signed = integer.negative || (integer.magnitude.value == 0 && splits_at_zero);
    }
    if ((is_ordering(comparison) && !check_sign(condition, &integer, text, error)) ||
        !check_range(operand, condition, &integer, text, error)) {
        return false;
    }
    const condition_bits bits = integer.negative ? -integer.magnitude.value : integer.magnitude.value;
    condition->least = condition->most = condition_rank(condition, bits);
    return true;
}

/* `as_in_c` has the precision that the suffix calls for, and `as_typed` all that a long double can keep unless there is
 * a suffix. The tool leaves LC_NUMERIC alone, so the decimal point is C's. */
static bool parse_floating(const char *text, long double *as_in_c, long double *as_typed, GError **error)
{
    struct integer integer;
    const char *complaint = parse_integer(text, &integer);
    if (complaint == NULL) {
        *as_in_c = *as_typed = (integer.negative ? -1.0L : 1.0L) * (long double)integer.magnitude.value;
        return true;
    }
    const char *digits = text + (text[0] == '-' || text[0] == '+');
    if (digits[0] == '0' && digits[strspn(digits, G_CSET_DIGITS)] == '\0') {
        return fail_with(error, "'%s' is not a number: %s", text, complaint);
    }
    char *end = NULL;
    errno = 0;
    *as_typed = strtold(text, &end);
    if (end == text || (end[0] != '\0' && (end[1] != '\0' || strchr("fFlL", end[0]) == NULL))) {
        return fail_with(error, "'%s' is not a floating-point number such as 2.5, 1e-3, 0x1p4, inf or nan", text);
    }
    if (errno == ERANGE && (isinf(*as_typed) || *as_typed == 0)) {
        return fail_with(error, "%s is beyond the range of every floating-point type", text);
    }
    const char suffix = g_ascii_tolower(end[0]);
    *as_in_c = suffix == 'f' ? strtof(text, NULL) : suffix == 'l' ? *as_typed : strtod(text, NULL);
    return true;
}

static long double round_to(uint64_t size, long double value)
{
    return size == sizeof(float) ? (float)value : size == sizeof(double) ? (double)value : value;
}

static condition_bits floating_bits(uint64_t size, long double value)
{
    const float single = (float)value;
    const double twice = (double)value;
    condition_bits bits = 0;
    memcpy(&bits,
           size == sizeof single  ? (const void *)&single
           : size == sizeof twice ? (const void *)&twice
                                  : &value,
           MIN(size, X87_BITS / 8));
    return bits;
}

static bool is_out_of_range(long double rounded, long double exact)
{
    return (isinf(rounded) && !isinf(exact)) || (rounded == 0 && exact != 0);
}

static bool floating_condition(struct operand *operand, const char *text, struct condition *condition, GError **error)
{
    const uint64_t size = operand->size;
    g_autofree char *name = type_spelling(&operand->type);
    if (operand->encoding != DW_ATE_float || size < sizeof(float) || strstr(name, "128") != NULL) {
        return fail_with(error, "values of type %s cannot be compared; leave out the value", name);
    }
    long double as_in_c = 0;
    long double as_typed = 0;
    if (!parse_floating(text, &as_in_c, &as_typed, error)) {
        return false;
    }
    /* For a long double, 0.1 stands for both 0.1 and 0.1L, since `log` prints no suffix. */
    const bool either = size > sizeof(double) && g_ascii_isdigit(text[strlen(text) - 1]);
    as_in_c = either && is_out_of_range(as_in_c, as_typed) ? as_typed : round_to(size, as_in_c);
    if (is_out_of_range(as_in_c, as_typed)) {
        return fail_with(error, "%s is beyond the range of %s: it would round to %Lg", text, name, as_in_c);
    }
    condition->width = MIN(condition->width, X87_BITS);
    condition->infinity = floating_bits(size, HUGE_VALL);
    const condition_bits first = condition_rank(condition, floating_bits(size, as_in_c));
    const condition_bits second = either ? condition_rank(condition, floating_bits(size, as_typed)) : first;
    condition->least = MIN(first, second);
    condition->most = MAX(first, second);
    return true;
}

/* Turns the ranks that equal the value into those that meet the comparison. NaN lies outside the order. */
static bool apply_operator(const struct comparison *comparison, struct condition *condition, GError **error)
{
    const condition_bits sign = (condition_bits)1 << (condition->width - 1);
    const bool floating = condition->infinity != 0;
    const condition_bits lowest = floating ? sign - condition->infinity : 0;
    const condition_bits highest = floating ? sign + condition->infinity : sign + (sign - 1);
    const struct condition equal = *condition;
    if (is_ordering(comparison) && equal.least > highest) {
        return fail_with(error, "nothing is above or below a NaN, so that never holds; use = nan or != nan");
    }
    if (comparison->outcomes == LESS ? equal.least == lowest
                                     : comparison->outcomes == GREATER && equal.most == highest) {
        const bool less = comparison->outcomes == LESS;
        return fail_with(error, "%s is the %s value that the object can hold%s, so that never holds; use %s",
                         comparison->value, less ? "least" : "greatest",
                         floating || condition->is_signed ? "" : ", as it is unsigned", less ? "<=" : ">=");
    }
    const unsigned beyond = (comparison->outcomes & EQUAL) == 0;
    if (comparison->outcomes == (LESS | GREATER)) {
        condition->least = equal.most + 1;
        condition->most = equal.least - 1;
    } else if ((comparison->outcomes & LESS) != 0) {
        condition->least = lowest;
        condition->most = beyond ? equal.least - 1 : equal.most;
    } else if ((comparison->outcomes & GREATER) != 0) {
        condition->least = beyond ? equal.most + 1 : equal.least;
        condition->most = highest;
    }
    return true;
}

bool literal_condition(struct module_file *file, const struct place *place, const char *comparison,
                       struct condition *condition, GError **error)
{
    const struct comparison parsed = parse_comparison(comparison);
    struct operand operand = find_operand(file, place);
    if (place->size == 0 || place->size > (operand.encoding != 0 ? sizeof(condition_bits) : sizeof(uint64_t))) {
        return fail_with(error, "a value can only be compared with a number, or another object of 1 to 8 bytes; name a "
                                "member, add /SIZE, or leave out the value");
    }
    *condition = (struct condition){.width = place->bit_size != 0 ? place->bit_size : (uint32_t)place->size * 8};
    const bool floating = operand.encoding == DW_ATE_float || operand.encoding == DW_ATE_complex_float ||
                          operand.encoding == DW_ATE_decimal_float;
    return (floating ? floating_condition(&operand, parsed.value, condition, error)
                     : integer_condition(file, &operand, &parsed, condition, error)) &&
           apply_operator(&parsed, condition, error);
}
