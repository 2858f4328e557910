#include "symbols/named_constant.h"

#include "base/error.h"
#include "symbols/entries.h"
#include "symbols/suggestions.h"

#include <errno.h>
#include <string.h>

#define ENUMERATORS_LISTED 40U
#define GREATEST_ERRNO 255

struct search {
    struct name_pattern pattern;
    struct suggestions suggestions;
    __int128 value;
    unsigned distinct_values; /* 2 stands for any more */
};

/* Compilers write a negative value in the signed form, and only that. */
static bool enumerator_value(Dwarf_Die *enumerator, __int128 *value)
{
    Dwarf_Attribute attribute;
    uint64_t bits = 0;
    if (dwarf_formudata(dwarf_attr(enumerator, DW_AT_const_value, &attribute), &bits) != 0) {
        return false;
    }
    const bool is_signed = attribute.form == DW_FORM_sdata || attribute.form == DW_FORM_implicit_const;
    *value = is_signed ? (__int128)(int64_t)bits : (__int128)bits;
    return true;
}

static bool find_errno(const char *name, __int128 *value, struct suggestions *suggestions)
{
    static const struct {
        const char *name;
        int number;
    } aliases[] = {{"EWOULDBLOCK", EWOULDBLOCK}, {"ENOTSUP", ENOTSUP}, {"EDEADLOCK", EDEADLOCK}};
    for (size_t i = 0; i < G_N_ELEMENTS(aliases); i++) {
        if (strcmp(name, aliases[i].name) == 0) {
            *value = aliases[i].number;
            return true;
        }
    }
    for (int number = 1; number <= GREATEST_ERRNO; number++) {
        const char *known = strerrorname_np(number);
        if (g_strcmp0(known, name) == 0) {
            *value = number;
            return true;
        }
        if (known != NULL && suggestions != NULL) {
            suggestions_offer(suggestions, known);
        }
    }
    return false;
}

static bool find_in_enumeration(Dwarf_Die *enumeration, const char *name, __int128 *value, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    Dwarf_Die child;
    FOR_EACH_CHILD (child, enumeration) {
        const char *own = dwarf_diename(&child);
        if (g_strcmp0(own, name_last_part(name)) == 0 && enumerator_value(&child, value)) {
            return true;
        }
        if (own != NULL) {
            g_ptr_array_add(names, (gpointer)own);
        }
    }
    g_autoptr(GString) list = g_string_new(NULL);
    name_list_append(list, names, ENUMERATORS_LISTED);
    return find_errno(name, value, NULL) || fail_with(error, "'%s' is neither a number nor one of %s", name, list->str);
}

/* An enumerator may be named with or without its enumeration. */
static bool is_called(Dwarf_Die *enumeration, Dwarf_Die *enumerator, const struct name_pattern *pattern)
{
    g_autofree char *scope = entry_qualified_name(enumeration);
    g_autofree char *inside = entry_qualified_name(enumerator);
    const int outer_length = scope != NULL ? (int)(name_last_part(scope) - scope) : 0;
    g_autofree char *beside =
        g_strdup_printf("%.*s%s", outer_length, scope != NULL ? scope : "", dwarf_diename(enumerator));
    return entry_match(enumerator, pattern, inside) != MATCH_NONE ||
           entry_match(enumerator, pattern, beside) != MATCH_NONE;
}

static bool consider_enumeration(Dwarf_Die *entry, Dwarf_Die *function, void *context)
{
    (void)function;
    struct search *search = context;
    if (dwarf_tag(entry) != DW_TAG_enumeration_type) {
        return true;
    }
    Dwarf_Die child;
    FOR_EACH_CHILD (child, entry) {
        const char *own = dwarf_diename(&child);
        __int128 value = 0;
        if (own == NULL || !enumerator_value(&child, &value)) {
            continue;
        }
        if (!name_pattern_may_match(&search->pattern, own) || !is_called(entry, &child, &search->pattern)) {
            suggestions_offer(&search->suggestions, own);
        } else if (search->distinct_values == 0 || value != search->value) {
            search->value = value;
            search->distinct_values++;
        }
    }
    return search->distinct_values < 2;
}

static bool find_in_module(struct module_file *file, const char *name, struct search *search, GError **error)
{
    Dwarf *dwarf = file != NULL ? module_file_dwarf(file) : NULL;
    if (dwarf != NULL && entries_walk(dwarf, WALK_ALL, consider_enumeration, search)) {
        entries_walk(dwarf_getalt(dwarf), WALK_ALL, consider_enumeration, search);
    }
    if (search->distinct_values > 1) {
        return fail_with(
            error, "several enumerators are called %s, with different values; give its scope or its number", name);
    }
    g_autoptr(GString) similar = g_string_new(NULL);
    if (strlen(name) == 1) {
        g_string_append(similar, "; if you meant a character, protect its quotes from the shell");
    } else if (search->suggestions.count > 0) {
        suggestions_append(&search->suggestions, similar);
    } else {
        g_string_append(similar, "; for a macro, give its value");
    }
    return search->distinct_values == 1 ||
           fail_with(error, "'%s' is not an integer, an errno name or an enumerator%s%s", name,
                     dwarf != NULL ? "" : " (enumerators are known only with debug info)", similar->str);
}

bool named_constant_find(struct module_file *file, Dwarf_Die *enumeration, const char *name, __int128 *value,
                         GError **error)
{
    if (enumeration != NULL) {
        return find_in_enumeration(enumeration, name, value, error);
    }
    struct search search = {0};
    name_pattern_init(&search.pattern, name);
    suggestions_init(&search.suggestions, name);
    const bool found =
        find_errno(name, &search.value, &search.suggestions) || find_in_module(file, name, &search, error);
    *value = search.value;
    suggestions_deinit(&search.suggestions);
    name_pattern_deinit(&search.pattern);
    return found;
}
