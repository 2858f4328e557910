#include "print/short_names.h"

#include "base/text.h"

static const char *const default_arguments[] = {
    "std::allocator<",
    "std::char_traits<",
    "std::default_delete<",
    "std::less<",
    "std::hash<",
    "std::equal_to<",
    "(__gnu_cxx::_Lock_policy)",
    "__gnu_cxx::_S_atomic",
    "alloc::alloc::Global",
    "std::hash::random::RandomState",
    "std::collections::hash::map::RandomState",
    NULL,
};

static const struct {
    const char *whole;
    const char *alias;
} aliases[] = {
    {"basic_string<char>", "string"},           {"basic_string<wchar_t>", "wstring"},
    {"basic_string_view<char>", "string_view"}, {"basic_ostream<char>", "ostream"},
    {"basic_istream<char>", "istream"},
};

static bool starts_with_any(const char *text, const char *const *prefixes)
{
    while (*prefixes != NULL && !g_str_has_prefix(text, *prefixes)) {
        prefixes++;
    }
    return *prefixes != NULL;
}

/* Where the comma before the last argument of the open template is, or 0 if that is its first. */
static size_t last_comma(const GString *name)
{
    int depth = 0;
    for (size_t at = name->len; at-- != 0 && depth >= 0;) {
        const char c = name->str[at];
        if (c == ',' && depth == 0) {
            return at;
        }
        depth += (c == '>' || c == ')') - (c == '<' || c == '(');
    }
    return 0;
}

static void close_template(GString *name)
{
    while (name->len != 0 && name->str[name->len - 1] == ' ') {
        g_string_truncate(name, name->len - 1);
    }
    for (size_t comma = last_comma(name);
         comma != 0 && starts_with_any(name->str + comma + 1 + strspn(name->str + comma + 1, " "), default_arguments);
         comma = last_comma(name)) {
        g_string_truncate(name, comma);
    }
    g_string_append_c(name, '>');
    for (size_t i = 0; i < G_N_ELEMENTS(aliases); i++) {
        const size_t length = strlen(aliases[i].whole);
        if (name->len >= length && strcmp(name->str + name->len - length, aliases[i].whole) == 0) {
            g_string_append(g_string_truncate(name, name->len - length), aliases[i].alias);
        }
    }
}

void name_append_short(GString *out, const char *name)
{
    enum { LONGEST_NAME = 16384 };
    static const char *const dropped[] = {"__cxx11::", "__1::", NULL};
    if (strchr(name, '<') == NULL || strnlen(name, LONGEST_NAME) == LONGEST_NAME) {
        text_safe(out, name);
        return;
    }
    g_autoptr(GString) shorter = g_string_new(NULL);
    unsigned depth = 0;
    for (const char *at = name; *at != '\0'; at++) {
        if (*at == '_' && starts_with_any(at, dropped)) {
            at = strchr(at, ':') + 1;
        } else if (*at == 'o' && g_str_has_prefix(at, "operator")) {
            const size_t length = strlen("operator") + strspn(at + strlen("operator"), "<>=-");
            text_bytes(shorter, at, length);
            at += length - 1;
        } else if (*at == '>' && depth != 0 && at[-1] != '-') {
            depth--;
            close_template(shorter);
        } else {
            depth += *at == '<';
            g_string_append_c(shorter, *at);
        }
    }
    text_safe(out, shorter->str);
}

void type_append_short(GString *out, const struct type *type)
{
    static const char *const standard[] = {"array<",    "vector<",     "basic_string", "string",    "wstring",
                                           "optional<", "unique_ptr<", "shared_ptr<",  "weak_ptr<", "atomic<",
                                           NULL};
    const struct type *element = type;
    while (element->kind == TYPE_ARRAY) {
        element = element->element;
    }
    const bool is_standard =
        (element->plain != NULL && (element->notation & NOTATION_GO) == 0 && starts_with_any(type->name, standard)) ||
        (strstr(type->name, "std::allocator<") != NULL && g_ascii_islower(type->name[0]) &&
         g_str_has_prefix(type->name + strcspn(type->name, "<:"), "<"));
    text_add(out, is_standard ? "std::" : "");
    name_append_short(out, type->name);
}
