#include "print/value.h"

#include "base/json.h"
#include "base/packing.h"
#include "print/pointees.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum { LONGEST_JSON = 4096 };

static enum type_kind kind_of(const struct leaf *leaf)
{
    return leaf->type != NULL ? leaf->type->kind : TYPE_OPAQUE;
}

static bool is_word(const struct leaf *leaf)
{
    return leaf->size == 1 || leaf->size == 2 || leaf->size == 4 || leaf->size == 8;
}

static bool is_signed(const struct leaf *leaf)
{
    return leaf->type != NULL && (leaf->type->kind == TYPE_SIGNED || leaf->type->is_signed);
}

static uint64_t integer_of(const struct leaf *leaf, const uint8_t *bytes)
{
    unsigned __int128 bits = 0;
    memcpy(&bits, bytes, MIN(leaf->size, sizeof bits));
    const unsigned width = leaf->bit_size != 0 ? leaf->bit_size : 8 * CLAMP(leaf->size, 1, 8);
    return extend_bits((uint64_t)(bits >> leaf->bit_offset), width, is_signed(leaf));
}

static long double float_of(const struct leaf *leaf, const uint8_t *bytes)
{
    union {
        float single;
        double twice;
        long double extended;
    } value = {.extended = 0};
    memcpy(&value, bytes, MIN(leaf->size, sizeof value));
    return leaf->size == sizeof(float) ? value.single : leaf->size == sizeof(double) ? value.twice : value.extended;
}

/* Uses few digits if they read back as the same value, so that a float of 0.1 does not show its rounding. The tool
 * leaves LC_NUMERIC alone, so the decimal point is C's. */
static void append_digits(GString *out, const struct leaf *leaf, long double value)
{
    const bool single = leaf->size == sizeof(float);
    const bool extended = leaf->size > sizeof(double);
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    g_snprintf(digits, sizeof digits, "%.*Lg", single ? FLT_DIG + 1 : extended ? LDBL_DIG : DBL_DIG, value);
    const long double read = strtold(digits, NULL);
    if ((single ? (float)strtod(digits, NULL) : extended ? read : strtod(digits, NULL)) != value) {
        g_snprintf(digits, sizeof digits, "%.*Lg",
                   single     ? FLT_DECIMAL_DIG
                   : extended ? LDBL_DECIMAL_DIG
                              : DBL_DECIMAL_DIG,
                   value);
    }
    if (single) {
        json_double(out, strtod(digits, NULL));
    } else {
        json_separate(out);
        text_add(out, digits);
    }
}

static void append_float(GString *out, const struct leaf *leaf, long double value)
{
    if (!isfinite(value)) {
        text_add(out, isnan(value) ? "nan" : value < 0 ? "-inf" : "inf");
        return;
    }
    g_autoptr(GString) digits = g_string_new(NULL);
    append_digits(digits, leaf, value);
    text_add(out, digits->str);
    text_add(out, strpbrk(digits->str, ".e") == NULL ? ".0" : "");
}

static bool is_wide_integer(const struct leaf *leaf)
{
    return kind_of(leaf) < TYPE_ARRAY && leaf->type != NULL && leaf->type->has_wide_integers && leaf->bit_size == 0;
}

static void append_wide_integer(GString *out, const struct leaf *leaf, const uint8_t *bytes)
{
    unsigned __int128 value = 0;
    memcpy(&value, bytes, sizeof value);
    if (is_signed(leaf) && (__int128)value < 0) {
        text_add(out, "-");
        value = -value;
    }
    const gssize start = (gssize)out->len;
    do {
        g_string_insert_c(out, start, (char)('0' + value % 10));
        value /= 10;
    } while (value != 0);
}

static void append_integer(GString *out, const struct leaf *leaf, uint64_t value)
{
    if (is_signed(leaf)) {
        text_signed(out, (int64_t)value);
    } else {
        text_unsigned(out, value);
    }
}

static const char *enumerator_of(const struct leaf *leaf, uint64_t value)
{
    const unsigned bits = 8 * leaf->type->size;
    for (uint32_t i = 0; i < leaf->type->count; i++) {
        if (extend_bits(leaf->type->enumerators[i].value ^ value, bits, false) == 0) {
            return leaf->type->enumerators[i].name;
        }
    }
    return NULL;
}

/* An enum whose enumerators are single bits is a set of flags. */
static bool append_flags(GString *out, const struct type *type, uint64_t value)
{
    uint64_t named = 0;
    for (uint32_t i = 0; i < type->count; i++) {
        const uint64_t flag = type->enumerators[i].value;
        if ((flag & (flag - 1)) != 0) {
            return false;
        }
        named |= flag;
    }
    if (value == 0 || (value & ~named) != 0 || named < 4) {
        return false;
    }
    for (uint32_t i = 0; i < type->count; i++) {
        if ((type->enumerators[i].value & value) != 0) {
            value &= ~type->enumerators[i].value;
            text_safe(out, type->enumerators[i].name);
            text_add(out, value != 0 ? "|" : "");
        }
    }
    return true;
}

static void append_enum(GString *out, const struct leaf *leaf, uint64_t value)
{
    const char *name = enumerator_of(leaf, value);
    if (name != NULL) {
        text_safe(out, name);
    } else if (!append_flags(out, leaf->type, value)) {
        append_integer(out, leaf, value);
    }
}

/* What follows a terminator is shown too, since that may be the very thing that changed. */
static void append_string(GString *out, const uint8_t *bytes, size_t size)
{
    while (size != 0 && bytes[size - 1] == 0) {
        size--;
    }
    text_quoted(out, (const char *)bytes, MIN(size, LONGEST_TEXT));
    text_add(out, size > LONGEST_TEXT ? "..." : "");
}

static void append_untyped(GString *out, const struct leaf *leaf, const uint8_t *bytes)
{
    if (is_word(leaf)) {
        text_address(out, load_small(bytes, leaf->size));
    } else {
        text_add(out, "<");
        text_hex(out, bytes, MIN(leaf->size, LONGEST_HEX));
        text_add(out, leaf->size > LONGEST_HEX ? "...>" : ">");
    }
}

static void append_character(GString *out, const struct leaf *leaf, uint64_t value)
{
    append_integer(out, leaf, value);
    if (value >= ' ' && value < 0x7f) {
        g_string_append_printf(out, " '%c'", (char)value);
    }
}

static void append_pointer(GString *out, const struct value_scope *scope, uint64_t address,
                           void (*escape)(GString *out, const char *text))
{
    g_autoptr(GString) name = g_string_new(NULL);
    pointee_append_name(name, scope, address);
    escape(out, name->str);
}

void value_append_text(GString *out, const struct value_scope *scope, const struct leaf *leaf, const uint8_t *bytes)
{
    const uint64_t value = integer_of(leaf, bytes);
    if (is_wide_integer(leaf)) {
        append_wide_integer(out, leaf, bytes);
        return;
    }
    switch (kind_of(leaf)) {
    case TYPE_BOOL:
        if (value <= 1) {
            text_add(out, value != 0 ? "true" : "false");
            break;
        }
        __attribute__((fallthrough));
    case TYPE_SIGNED:
    case TYPE_UNSIGNED:
        append_integer(out, leaf, value);
        break;
    case TYPE_CHAR:
        append_character(out, leaf, value);
        break;
    case TYPE_FLOAT:
        append_float(out, leaf, float_of(leaf, bytes));
        break;
    case TYPE_ENUM:
        append_enum(out, leaf, value);
        break;
    case TYPE_POINTER:
        append_pointer(out, scope, value, text_safe);
        break;
    case TYPE_ARRAY:
        append_string(out, bytes, leaf->size);
        break;
    default:
        append_untyped(out, leaf, bytes);
    }
}

void value_append_json(GString *out, const struct value_scope *scope, const struct leaf *leaf, const uint8_t *bytes)
{
    const uint64_t value = integer_of(leaf, bytes);
    const enum type_kind kind = kind_of(leaf);
    if (kind == TYPE_BOOL && value <= 1) {
        json_bool(out, value != 0);
    } else if (kind == TYPE_FLOAT && isfinite(float_of(leaf, bytes))) {
        append_digits(out, leaf, float_of(leaf, bytes));
    } else if (kind == TYPE_FLOAT) {
        json_double(out, (double)float_of(leaf, bytes));
    } else if (kind == TYPE_ENUM && enumerator_of(leaf, value) != NULL) {
        json_string(out, enumerator_of(leaf, value));
    } else if (kind == TYPE_POINTER) {
        append_pointer(out, scope, value, json_string);
    } else if (kind == TYPE_ARRAY) {
        json_string_bytes(out, (const char *)bytes, strnlen((const char *)bytes, MIN(leaf->size, LONGEST_JSON)));
    } else if (kind == TYPE_OPAQUE || kind > TYPE_ARRAY || is_wide_integer(leaf)) {
        json_hex(out, bytes, MIN(leaf->size, LONGEST_JSON));
    } else {
        json_separate(out);
        append_integer(out, leaf, value);
    }
}

bool value_as_number(const struct leaf *leaf, const uint8_t *bytes, double *number)
{
    const enum type_kind kind = kind_of(leaf);
    if (kind >= TYPE_POINTER || (kind == TYPE_OPAQUE && !is_word(leaf)) || is_wide_integer(leaf)) {
        return false;
    }
    const uint64_t value = integer_of(leaf, bytes);
    *number = kind == TYPE_FLOAT ? (double)float_of(leaf, bytes)
              : is_signed(leaf)  ? (double)(int64_t)value
                                 : (double)value;
    return true;
}
