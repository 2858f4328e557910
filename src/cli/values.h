/* Values that several options take, in the forms in which people type them. */
#ifndef ICHNAEA_CLI_VALUES_H
#define ICHNAEA_CLI_VALUES_H

#include "base/error.h"

#include <stdint.h>

/* In each, `option` is the long name for the error, without its dashes. */

/* A time that duration_parse takes. */
bool value_parse_duration(const char *option, const char *text, int64_t *microseconds, GError **error);

/* Appends, as uint32_t, ids that commas or white space separate, of which there must be one or more. `noun` is
 * "process" or "thread". */
bool value_parse_ids(const char *option, const char *noun, const char *text, GArray *ids, GError **error);

/* The name of a trace that is to be written. */
bool value_check_output(const char *option, const char *text, GError **error);

bool value_check_folder(const char *option, const char *text, GError **error);

#endif
