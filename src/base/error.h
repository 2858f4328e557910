/* The error domain of everything that reads a trace. Messages name the cause and the remedy. */
#ifndef ICHNAEA_BASE_ERROR_H
#define ICHNAEA_BASE_ERROR_H

#include <glib.h>
#include <stdbool.h>

/* Sets *error, and returns false so that callers can `return fail_with(...)`. */
bool fail_with(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* libelf and libdw go on without a part that they have no memory for, as if the file lacked it. Clear errno before
 * such a call, and call this after it: if memory ran out, it calls the handler, where one is set. */
void check_for_memory_failure(void);
extern void (*memory_failure_handler)(void);

#endif
