#include "record/plan/dotted_name.h"

#include "symbols/arrays.h"

#include <string.h>

typedef bool variable_test(struct variable_index *index, struct variable *variable, const char *name);

static bool is_that_symbol(G_GNUC_UNUSED struct variable_index *index, struct variable *variable, const char *name)
{
    return g_strcmp0(variable->symbol, name) == 0;
}

static bool is_from_go(G_GNUC_UNUSED struct variable_index *index, struct variable *variable,
                       G_GNUC_UNUSED const char *name)
{
    return variable->is_go;
}

static bool is_from_ada(struct variable_index *index, struct variable *variable, G_GNUC_UNUSED const char *name)
{
    const struct definition *definition = variable_describe(index, variable);
    Dwarf_Die entry = definition != NULL ? definition->variable : (Dwarf_Die){0};
    return definition != NULL && entry_uses_parentheses(&entry);
}

/* NULL if there are none. */
static GPtrArray *find_passing(struct variable_index *index, const char *name, const char *source, variable_test *test)
{
    struct name_pattern pattern;
    name_pattern_init(&pattern, name);
    g_autoptr(GPtrArray) found = variables_find(index, &pattern, source);
    name_pattern_deinit(&pattern);
    for (guint i = found->len; i-- > 0;) {
        if (!test(index, found->pdata[i], name)) {
            g_ptr_array_remove_index(found, i);
        }
    }
    return found->len > 0 ? g_steal_pointer(&found) : NULL;
}

static char *join(const struct spec *spec, guint members, const char *separator)
{
    GString *name = g_string_new(spec->name);
    for (guint i = 0; i < members; i++) {
        g_string_append_printf(name, "%s%s", separator, g_array_index(spec->steps, struct step, i).member);
    }
    return g_string_free(name, FALSE);
}

static GPtrArray *find_joined(struct variable_index *index, const struct spec *spec, guint members, const char *source,
                              bool has_plain_match)
{
    if (g_ascii_isdigit(*g_array_index(spec->steps, struct step, members - 1).member)) {
        g_autofree char *symbol = join(spec, members, ".");
        return find_passing(index, symbol, source, is_that_symbol);
    }
    g_autofree char *in_go = join(spec, members, ".");
    g_autofree char *in_ada = join(spec, members, "__");
    g_autofree char *folded = g_ascii_strdown(in_ada, -1);
    GPtrArray *found =
        module_file_has_go(variable_index_file(index)) ? find_passing(index, in_go, source, is_from_go) : NULL;
    return found != NULL || has_plain_match ? found : find_passing(index, folded, source, is_from_ada);
}

static guint count_members(const struct spec *spec)
{
    enum { MOST_MEMBERS = 3 };
    guint members = 0;
    while (members < MIN(spec->steps->len, MOST_MEMBERS) &&
           g_array_index(spec->steps, struct step, members).kind == STEP_MEMBER) {
        members++;
    }
    return members;
}

char *dotted_name_of(const struct spec *spec)
{
    g_autofree char *joined = join(spec, count_members(spec), ".");
    g_auto(GStrv) parts = g_strsplit(joined, "::", -1);
    return g_strjoinv(".", parts);
}

void dotted_name_prefer(struct variable_index *index, const struct spec *spec, const char *source,
                        GPtrArray **variables, GArray **steps)
{
    for (guint members = count_members(spec); members > 0; members--) {
        GPtrArray *found = find_joined(index, spec, members, source, (*variables)->len > 0);
        if (found != NULL) {
            g_ptr_array_unref(*variables);
            g_array_unref(*steps);
            *variables = found;
            *steps = g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(struct step)),
                                         &g_array_index(spec->steps, struct step, members), spec->steps->len - members);
            return;
        }
    }
}
