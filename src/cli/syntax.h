/* What a command takes. Its parser, its --help and its completion in the shells are all made from this. */
#ifndef ICHNAEA_CLI_SYNTAX_H
#define ICHNAEA_CLI_SYNTAX_H

#include <glib.h>
#include <stdbool.h>

/* A flag of GOptionEntry: numbers that follow the option's value are further values, as after `-p $(pidof x)`. */
#define OPTION_FLAG_MORE_NUMBERS (1 << 16)

/* In the texts, a line that starts with a space is printed as it is, and any other is wrapped as a paragraph. An
 * indented line with a tab is a row of a table: a term, and what it means. Any text but `summary` may be NULL. */
struct syntax {
    const char *command;     /* NULL for `ichnaea` itself */
    const char *operands;    /* as the usage line shows them: "OBJECT [TRACE]" */
    const char *other_usage; /* what follows the options in a second usage line */
    const char *summary;
    /* Of GOptionEntry. One with no name is a heading. A hidden one is another name for the option before it. */
    GArray *options;
    const char *notes;
    const char *examples;
    const char *statuses;
    bool runs_program; /* the first operand is a program, and all that follows it is that program's */
};

/* No options yet. The caller frees it. */
GArray *syntax_options_create(void);
void syntax_add_heading(GArray *options, const char *heading);
/* Adds entries up to the first that has no name. `entries` may be NULL. */
void syntax_add_options(GArray *options, const GOptionEntry *entries);
/* Adds -h and --help, which every command has. */
void syntax_add_help(GArray *options);

static inline const GOptionEntry *syntax_option(const struct syntax *syntax, guint index)
{
    return &g_array_index(syntax->options, GOptionEntry, index);
}

/* Whether --help lists it as an option. */
static inline bool option_is_listed(const GOptionEntry *entry)
{
    return entry->long_name != NULL && (entry->flags & G_OPTION_FLAG_HIDDEN) == 0;
}

/* The values that an option takes: those of an operand "a|b|c", or of a description that says "one of a, b or c."
 * The list is empty if there are no such. Free it. */
GStrv option_choices(const GOptionEntry *entry);

#endif
