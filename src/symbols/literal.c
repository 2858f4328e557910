#include "symbols/literal.h"

#include "base/error.h"
#include "symbols/members.h"
#include "symbols/suggestions.h"

#include <inttypes.h>
#include <string.h>

#define ENUMERATORS_LISTED 40U

struct integer {
    uint64_t magnitude;
    bool negative;
};

static bool parse_integer(const char *text, struct integer *integer)
{
    static const char *const zeros[] = {"false", "NULL", "nullptr", NULL};
    *integer = (struct integer){.negative = text[0] == '-'};
    if (g_strv_contains(zeros, text) || strcmp(text, "true") == 0) {
        integer->magnitude = text[0] == 't';
        return true;
    }
    if (strlen(text) == 3 && text[0] == '\'' && text[2] == '\'') {
        integer->magnitude = (unsigned char)text[1];
        return true;
    }
    text += text[0] == '-' || text[0] == '+';
    const bool is_hex = g_ascii_strncasecmp(text, "0x", 2) == 0;
    return g_ascii_string_to_unsigned(is_hex ? text + 2 : text, is_hex ? 16 : 10, 0, UINT64_MAX, &integer->magnitude,
                                      NULL);
}

static uint64_t low_bits(unsigned width)
{
    return width >= 64 ? UINT64_MAX : (UINT64_C(1) << width) - 1;
}

static bool encode_enumerator(Dwarf_Die *type, const char *text, uint64_t *bits, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    Dwarf_Die child;
    FOR_EACH_CHILD (child, type) {
        const char *name = dwarf_diename(&child);
        if (g_strcmp0(name, name_last_part(text)) == 0 && entry_number(&child, DW_AT_const_value, bits)) {
            return true;
        }
        if (name != NULL) {
            g_ptr_array_add(names, (gpointer)name);
        }
    }
    g_autoptr(GString) list = g_string_new(NULL);
    name_list_append(list, names, ENUMERATORS_LISTED);
    return fail_with(error, "'%s' is neither a number nor one of %s", text, list->str);
}

static bool encode_floating(const char *text, uint64_t size, uint64_t *bits, GError **error)
{
    char *end = NULL;
    const double wide = g_ascii_strtod(text, &end);
    const float narrow = (float)wide;
    if (end == text || (*end != '\0' && strcmp(end, "f") != 0)) {
        return fail_with(error, "'%s' is not a floating-point number", text);
    }
    *bits = 0;
    memcpy(bits, size == sizeof narrow ? (const void *)&narrow : &wide, size);
    return true;
}

bool literal_encode(struct module_file *file, const struct place *place, const char *text, uint64_t *bits,
                    GError **error)
{
    if (place->size > sizeof *bits || place->size == 0) {
        return fail_with(error,
                         "a value can only be compared with an object of 1 to 8 bytes; name a member, add /SIZE, "
                         "or leave out the value");
    }
    Dwarf_Die type = place->type;
    const bool typed = type.cu != NULL && type_resolve(file, &type, &type);
    uint64_t encoding = 0;
    if (typed && entry_number(&type, DW_AT_encoding, &encoding) && encoding == DW_ATE_float &&
        type_size(file, &type, 0) == place->size && (place->size == sizeof(float) || place->size == sizeof(double))) {
        return encode_floating(text, place->size, bits, error);
    }
    const unsigned width = place->bit_size != 0 ? place->bit_size : (unsigned)place->size * 8;
    struct integer integer;
    if (parse_integer(text, &integer)) {
        if (integer.magnitude > (integer.negative ? low_bits(width - 1) + 1 : low_bits(width))) {
            return fail_with(error, "%s does not fit in the object's %u bits", text, width);
        }
        *bits = integer.negative ? -integer.magnitude : integer.magnitude;
    } else if (!typed || dwarf_tag(&type) != DW_TAG_enumeration_type) {
        return fail_with(error, "'%s' is not an integer such as 42, -1 or 0x2a%s", text,
                         typed ? "" : "; enumerators and floating-point numbers need debug info");
    } else if (!encode_enumerator(&type, text, bits, error)) {
        return false;
    }
    *bits &= low_bits(width);
    return true;
}
