#include "cli/options.h"

#include "base/error.h"

#include <string.h>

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
    for (char *const *value = values; value != NULL && *value != NULL; value++) {
        if (**value == '\0') {
            return fail_with(error, "--%s was given an empty %s", entry->long_name, entry->arg_description);
        }
        if (takes_one_value(entry) && strcmp(*value, values[0]) != 0) {
            return fail_with(error, "--%s takes one %s, but was given both '%s' and '%s'", entry->long_name,
                             entry->arg_description, values[0], *value);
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
