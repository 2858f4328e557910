/* The one layout of every --help. */
#ifndef ICHNAEA_CLI_HELP_H
#define ICHNAEA_CLI_HELP_H

#include "cli/syntax.h"

/* Prints the usage, summary, options, notes, examples and exit statuses, within 80 columns. False after printing an
 * error. */
bool help_print(const struct syntax *syntax, int descriptor);

#endif
