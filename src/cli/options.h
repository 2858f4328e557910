/* Parsing a command's options so that none is dropped, as GLib alone would drop a repeated one. */
#ifndef ICHNAEA_CLI_OPTIONS_H
#define ICHNAEA_CLI_OPTIONS_H

#include <glib.h>
#include <stdbool.h>

/* One occurrence of an option on the command line. */
struct option_use {
    const char *name;
    const char *operand; /* what the help calls its value */
    const char *value;
    bool is_compatible; /* it cannot conflict with an earlier value: it adds to a list, or means the same */
    bool replaces;      /* a conflict is a warning and not an error, and the later value counts */
    const char *advice; /* the end of that warning, or NULL */
};

/* Checks a value against the option's previous one, and reports a conflict. `given` maps each option's name to its last
 * value; this updates it, and does not copy the strings. */
bool options_check_repeat(GHashTable *given, const struct option_use *use, GError **error);

/* Adds the GOptionEntry items to the context, and parses. It is an error to give a switch a value, to give an option
 * an empty one, or to give different values to an option that takes one. */
bool options_parse(GOptionContext *context, const GArray *entries, int argc, char **argv, GError **error);

#endif
