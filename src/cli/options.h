/* Parsing a command's options so that none is dropped, as GLib alone would drop a repeated one. */
#ifndef ICHNAEA_CLI_OPTIONS_H
#define ICHNAEA_CLI_OPTIONS_H

#include <glib.h>
#include <stdbool.h>

/* Adds the GOptionEntry items to the context, and parses. It is an error to give a switch a value, to give an option
 * an empty one, or to give different values to an option that takes one. */
bool options_parse(GOptionContext *context, const GArray *entries, int argc, char **argv, GError **error);

#endif
