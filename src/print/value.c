#include "print/value.h"

#include "base/json.h"
#include "base/packing.h"
#include "print/compound_value.h"
#include "print/pointees.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum { LONGEST_JSON = 4096 };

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
    return leaf_kind(leaf) < TYPE_ARRAY && leaf->type != NULL && leaf->type->has_wide_integers && leaf->bit_size == 0;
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

static void append_hex(GString *out, const uint8_t *bytes, size_t size)
{
    text_add(out, "<");
    text_hex(out, bytes, MIN(size, LONGEST_HEX));
    text_add(out, size > LONGEST_HEX ? "...>" : ">");
}

bool value_is_text(const struct leaf *leaf, const uint8_t *bytes)
{
    enum { ENOUGH_BYTES = 4096 };
    const size_t size = MIN(leaf->size, ENOUGH_BYTES);
    const bool is_empty = bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0;
    return !(is_empty && leaf->is_binary) && bytes_are_text(bytes, size, !type_is_string(leaf->type));
}

static void append_array(GString *out, const struct leaf *leaf, const uint8_t *bytes)
{
    if (leaf->type->role == ROLE_SHORT_TEXT && leaf->size == leaf->type->size) {
        append_string(out, bytes, strnlen((const char *)bytes, leaf->size));
    } else if (leaf->size == 0 || value_is_text(leaf, bytes)) {
        append_string(out, bytes, leaf->size);
    } else if (leaf->size == 1) {
        text_add(out, "0x");
        text_hex(out, bytes, 1);
    } else {
        append_hex(out, bytes, leaf->size);
    }
}

static void append_untyped(GString *out, const struct leaf *leaf, const uint8_t *bytes)
{
    if (is_word(leaf)) {
        text_address(out, load_small(bytes, leaf->size));
    } else {
        append_hex(out, bytes, leaf->size);
    }
}

static void append_character(GString *out, const struct leaf *leaf, uint64_t value)
{
    append_integer(out, leaf, value);
    if (value >= ' ' && value < 0x7f) {
        g_string_append_printf(out, " '%c'", (char)value);
    }
}

static void append_unsigned(GString *out, const struct leaf *leaf, uint64_t value)
{
    char letter[8] = {0};
    if (leaf->type->role == ROLE_COUNT && value == UNKNOWN_COUNT) {
        text_add(out, "?");
        return;
    }
    append_integer(out, leaf, value);
    if (leaf->type->role == ROLE_CODE_POINT && g_unichar_validate((gunichar)value) &&
        g_unichar_isprint((gunichar)value)) {
        g_unichar_to_utf8((gunichar)value, letter);
        text_safe(g_string_append(out, " '"), letter);
        text_add(out, "'");
    }
}

static void append_pointer(GString *out, const struct value_scope *scope, const struct leaf *leaf, uint64_t value,
                           enum field_view view)
{
    g_autoptr(GString) name = g_string_new(NULL);
    const bool is_null = (leaf->type->role == ROLE_MEASURED_POINTER ? value << (64 - MEASURED_SHIFT) : value) == 0;
    if (is_null && view == VIEW_PLAIN && leaf->type->notation & NOTATION_GO) {
        text_add(name, "nil");
    } else if (leaf->type->role == ROLE_MEASURED_POINTER) {
        const uint64_t top = value >> MEASURED_SHIFT;
        pointee_append_counted(name, scope, value ^ top << MEASURED_SHIFT, top != 0 ? top - 1 : UNKNOWN_COUNT, view);
    } else if (leaf->type->role == ROLE_COUNTED_POINTER) {
        pointee_append_counted(name, scope, value, UNKNOWN_COUNT, view);
    } else {
        pointee_append_name(name, scope, value, view);
    }
    (view == VIEW_PLAIN ? text_safe : json_string)(out, name->str);
}

void value_append_text(GString *out, const struct value_scope *scope, const struct leaf *leaf, const uint8_t *bytes)
{
    const uint64_t value = integer_of(leaf, bytes);
    if (is_wide_integer(leaf)) {
        append_wide_integer(out, leaf, bytes);
        return;
    }
    switch (leaf_kind(leaf)) {
    case TYPE_BOOL:
        if (value <= 1) {
            text_add(out, value != 0 ? "true" : "false");
            break;
        }
        __attribute__((fallthrough));
    case TYPE_SIGNED:
        append_integer(out, leaf, value);
        break;
    case TYPE_UNSIGNED:
        append_unsigned(out, leaf, value);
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
        append_pointer(out, scope, leaf, value, VIEW_PLAIN);
        text_add(out, leaf->is_plain && leaf->type->role == ROLE_REFERENCE ? " (reference)" : "");
        break;
    case TYPE_ARRAY:
        append_array(out, leaf, bytes);
        break;
    case TYPE_STRUCT:
    case TYPE_UNION:
        if (!compound_append_text(out, scope, leaf, bytes)) {
            append_untyped(out, leaf, bytes);
        }
        break;
    default:
        append_untyped(out, leaf, bytes);
    }
}

void value_append_json(GString *out, const struct value_scope *scope, const struct leaf *leaf, const uint8_t *bytes)
{
    const uint64_t value = integer_of(leaf, bytes);
    const enum type_kind kind = leaf_kind(leaf);
    if (kind == TYPE_BOOL && value <= 1) {
        json_bool(out, value != 0);
    } else if (kind == TYPE_FLOAT && isfinite(float_of(leaf, bytes))) {
        append_digits(out, leaf, float_of(leaf, bytes));
    } else if (kind == TYPE_FLOAT) {
        json_double(out, (double)float_of(leaf, bytes));
    } else if (kind == TYPE_ENUM && enumerator_of(leaf, value) != NULL) {
        json_string(out, enumerator_of(leaf, value));
    } else if (kind == TYPE_POINTER) {
        append_pointer(out, scope, leaf, value, VIEW_LAYOUT);
    } else if (kind == TYPE_ARRAY) {
        json_string_bytes(out, (const char *)bytes, strnlen((const char *)bytes, MIN(leaf->size, LONGEST_JSON)));
    } else if (kind == TYPE_UNION && leaf->type->role == ROLE_VARIANTS) {
        g_autoptr(GString) text = g_string_new(NULL);
        value_append_text(text, scope, leaf, bytes);
        json_string(out, text->str);
    } else if (kind == TYPE_OPAQUE || kind > TYPE_ARRAY || is_wide_integer(leaf)) {
        json_hex(out, bytes, MIN(leaf->size, LONGEST_JSON));
    } else {
        json_separate(out);
        append_integer(out, leaf, value);
    }
}

bool value_as_number(const struct leaf *leaf, const uint8_t *bytes, double *number)
{
    const enum type_kind kind = leaf_kind(leaf);
    if (kind >= TYPE_POINTER || (kind == TYPE_OPAQUE && !is_word(leaf)) || is_wide_integer(leaf)) {
        return false;
    }
    const uint64_t value = integer_of(leaf, bytes);
    *number = kind == TYPE_FLOAT ? (double)float_of(leaf, bytes)
              : is_signed(leaf)  ? (double)(int64_t)value
                                 : (double)value;
    return true;
}
