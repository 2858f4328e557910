#include "cli/help.h"

#include "base/output.h"

enum { PAGE_WIDTH = 80, OPTION_COLUMN = 28, LEAST_GAP = 2 };

static size_t line_width(const GString *out)
{
    const char *newline = strrchr(out->str, '\n');
    return text_width(out, newline != NULL ? (size_t)(newline + 1 - out->str) : 0);
}

/* Continues the last line with the words of `text`, from `column` on, and starts further lines there too. */
static void append_wrapped(GString *out, const char *text, size_t column)
{
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    for (char **word = words; *word != NULL; word++) {
        if (word != words) {
            text_add(out, line_width(out) + 1 + strlen(*word) > PAGE_WIDTH ? "\n" : " ");
        }
        g_string_append_printf(out, "%*s%s", (int)(column - MIN(column, line_width(out))), "", *word);
    }
    text_add(out, "\n");
}

/* Ends a line that has a term on it. The meaning goes below a term that is too long. */
static void append_meaning(GString *out, const char *meaning, size_t column)
{
    text_add(out, line_width(out) + LEAST_GAP > column ? "\n" : "");
    append_wrapped(out, meaning, column);
}

static void append_section(GString *out, const char *heading, const char *text)
{
    if (text == NULL) {
        return;
    }
    g_autofree char *trimmed = g_strchomp(g_strdup(text));
    g_auto(GStrv) lines = g_strsplit(trimmed, "\n", -1);
    size_t column = 0;
    for (char **line = lines; *line != NULL; line++) {
        const char *tab = strchr(*line, '\t');
        column = MAX(column, tab != NULL ? (size_t)(tab - *line) + LEAST_GAP : 0);
    }
    g_string_append_printf(out, "\n%s", heading);
    for (char **line = lines; *line != NULL; line++) {
        const char *tab = strchr(*line, '\t');
        if (tab != NULL) {
            text_bytes(out, *line, (size_t)(tab - *line));
            append_meaning(out, tab + 1, column);
        } else if (**line == ' ') {
            g_string_append_printf(out, "%s\n", *line);
        } else {
            append_wrapped(out, *line, 0);
        }
    }
}

static void append_option(GString *out, const GOptionEntry *entry)
{
    const char letter[] = {'-', entry->short_name, ',', '\0'};
    g_string_append_printf(out, "  %3s --%s", entry->short_name != 0 ? letter : "", entry->long_name);
    if (entry->arg_description != NULL) {
        g_string_append_printf(out, entry->flags & G_OPTION_FLAG_OPTIONAL_ARG ? "[=%s]" : " %s",
                               entry->arg_description);
    }
    append_meaning(out, entry->description, OPTION_COLUMN);
}

static void append_usage(GString *out, const char *label, const char *command, const char *operands)
{
    g_string_append_printf(out, "%-6s ichnaea %s [OPTION]...%s%s\n", label, command != NULL ? command : "COMMAND",
                           operands != NULL ? " " : "", operands != NULL ? operands : "");
}

bool help_print(const struct syntax *syntax, int descriptor)
{
    struct output output;
    output_init_descriptor(&output, descriptor);
    GString *out = output.text;
    append_usage(out, "Usage:", syntax->command, syntax->operands);
    if (syntax->other_usage != NULL) {
        append_usage(out, "", syntax->command, syntax->other_usage);
    }
    append_section(out, "", syntax->summary);
    for (guint i = 0; i < syntax->options->len; i++) {
        const GOptionEntry *entry = syntax_option(syntax, i);
        if (entry->long_name == NULL || i == 0) {
            g_string_append_printf(out, "\n%s:\n", entry->long_name == NULL ? entry->description : "Options");
        }
        if (option_is_listed(entry)) {
            append_option(out, entry);
        }
    }
    append_section(out, "", syntax->notes);
    append_section(out, "Examples:\n", syntax->examples);
    append_section(out, "Exit status:\n", syntax->statuses);

    g_autoptr(GError) error = NULL;
    if (!output_finish(&output, &error)) {
        complain("%s", error->message);
    }
    return error == NULL;
}
