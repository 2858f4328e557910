#include "cli/options.h"

#include "base/error.h"
#include "base/output.h"

#include <string.h>

bool options_check_repeat(GHashTable *given, const struct option_use *use, GError **error)
{
    const char *earlier = g_hash_table_lookup(given, use->name);
    g_hash_table_insert(given, (char *)use->name, (char *)use->value);
    if (earlier == NULL || use->is_compatible || strcmp(earlier, use->value) == 0) {
        return true;
    }
    if (!use->replaces) {
        return fail_with(error, "--%s takes one %s, but was given both '%s' and '%s'", use->name, use->operand, earlier,
                         use->value);
    }
    complain("warning: --%s takes one value, so '%s' replaces '%s'%s", use->name, use->value, earlier,
             use->advice != NULL ? use->advice : "");
    return true;
}

static bool takes_one_value(const GOptionEntry *entry)
{
    return entry->arg == G_OPTION_ARG_FILENAME || entry->arg == G_OPTION_ARG_STRING;
}

/* GLib reads `--json=no` as `--json`. */
static bool check_switch(const GOptionEntry *entry, char *const *arguments, GError **error)
{
    g_autofree char *prefix = g_strconcat("--", entry->long_name, "=", NULL);
    for (; *arguments != NULL && strcmp(*arguments, "--") != 0; arguments++) {
        if (g_str_has_prefix(*arguments, prefix)) {
            return fail_with(error, "--%s takes no value, so give it alone or leave it out", entry->long_name);
        }
    }
    return true;
}

static bool check_values(const GOptionEntry *entry, char *const *values, GError **error)
{
    g_autoptr(GHashTable) given = g_hash_table_new(g_str_hash, g_str_equal);
    for (char *const *value = values; value != NULL && *value != NULL; value++) {
        if (**value == '\0') {
            return fail_with(error, "--%s was given an empty %s", entry->long_name, entry->arg_description);
        }
        const struct option_use use = {.name = entry->long_name,
                                       .operand = entry->arg_description,
                                       .value = *value,
                                       .is_compatible = !takes_one_value(entry)};
        if (!options_check_repeat(given, &use, error)) {
            return false;
        }
    }
    return true;
}

static bool check_entry(const GOptionEntry *entry, char *const *values, char *const *arguments, GError **error)
{
    if (entry->arg == G_OPTION_ARG_NONE) {
        return check_switch(entry, arguments, error);
    }
    if (entry->arg == G_OPTION_ARG_FILENAME_ARRAY && strcmp(entry->long_name, G_OPTION_REMAINING) != 0) {
        return check_values(entry, *(char ***)entry->arg_data, error);
    }
    return check_values(entry, values, error);
}

bool options_parse(GOptionContext *context, const GArray *entries, int argc, char **argv, GError **error)
{
    const GOptionEntry *wanted = (const void *)entries->data;
    GStrv *values = g_new0(GStrv, entries->len);
    for (guint i = 0; i < entries->len; i++) {
        GOptionEntry entry = wanted[i];
        if (takes_one_value(&entry)) {
            entry.arg = G_OPTION_ARG_FILENAME_ARRAY;
            entry.arg_data = &values[i];
        }
        g_option_context_add_main_entries(context, (GOptionEntry[]){entry, G_OPTION_ENTRY_NULL}, NULL);
    }
    g_auto(GStrv) arguments = g_strdupv(argv);
    bool parsed = g_option_context_parse(context, &argc, &argv, error);
    for (guint i = 0; i < entries->len; i++) {
        parsed = parsed && check_entry(&wanted[i], values[i], arguments, error);
        if (values[i] != NULL) {
            *(char **)wanted[i].arg_data = g_strdup(values[i][0]);
            g_strfreev(values[i]);
        }
    }
    g_free(values);
    return parsed;
}
