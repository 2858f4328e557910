#include "cli/syntax.h"

#include <string.h>

#define CHOICES_LEAD "one of "

GArray *syntax_options_create(void)
{
    return g_array_new(FALSE, FALSE, sizeof(GOptionEntry));
}

void syntax_add_heading(GArray *options, const char *heading)
{
    g_array_append_vals(options, &(GOptionEntry){.description = heading}, 1);
}

void syntax_add_options(GArray *options, const GOptionEntry *entries)
{
    for (; entries != NULL && entries->long_name != NULL; entries++) {
        g_array_append_vals(options, entries, 1);
    }
}

void syntax_add_help(GArray *options)
{
    /* Release 0.1.0 took the other two names. */
    static const GOptionEntry entries[] = {{"help", 'h', .description = "Print this help."},
                                           {"h", .flags = G_OPTION_FLAG_HIDDEN},
                                           {"help-all", .flags = G_OPTION_FLAG_HIDDEN},
                                           G_OPTION_ENTRY_NULL};
    syntax_add_options(options, entries);
}

GStrv option_choices(const GOptionEntry *entry)
{
    if (entry->arg_description != NULL && strchr(entry->arg_description, '|') != NULL &&
        g_ascii_islower(entry->arg_description[0])) {
        return g_strsplit(entry->arg_description, "|", -1);
    }
    const char *lead = entry->description != NULL ? strstr(entry->description, CHOICES_LEAD) : NULL;
    if (lead == NULL) {
        return g_new0(char *, 1);
    }
    g_autofree char *list = g_strndup(lead + strlen(CHOICES_LEAD), strcspn(lead + strlen(CHOICES_LEAD), "."));
    return g_regex_split_simple(", | or ", list, 0, 0);
}
