/* Parsing a command line so that no word of it is dropped in silence. */
#ifndef ICHNAEA_CLI_OPTIONS_H
#define ICHNAEA_CLI_OPTIONS_H

#include "cli/syntax.h"

/* One occurrence of an option on the command line. */
struct option_use {
    const char *name;
    const char *value;
    bool is_compatible; /* it cannot conflict with an earlier value: it adds to a list, or means the same */
    const char *advice; /* the end of the warning, or NULL */
};

/* Warns if a value replaces the option's previous one. Scripts override options in that way, so it is no error. `given`
 * maps each option's name to its last value; this updates it, and does not copy the strings. */
void options_warn_of_repeat(GHashTable *given, const struct option_use *use);

/* `value` is NULL if the option was given none. */
typedef bool option_handler(void *context, const GOptionEntry *entry, const char *value, GError **error);

/* Calls the handler for each option in turn, and appends the operands, which stay argv's, to `operands`. For --help, or
 * a request for completion, it prints the answer and exits. */
bool options_visit(const struct syntax *syntax, int argc, char **argv, option_handler *handle, void *context,
                   GPtrArray *operands, GError **error);

/* The same, but stores each value at its entry's arg_data, or calls its GOptionArgFunc, as GLib's parser would. It is
 * an error to give an option an empty value. */
bool options_parse(const struct syntax *syntax, int argc, char **argv, GPtrArray *operands, GError **error);

/* --color, which takes effect as it is parsed. The list ends with G_OPTION_ENTRY_NULL. */
extern const GOptionEntry colour_options[];

#endif
