/* Debug files from the debuginfod servers that DEBUGINFOD_URLS names. Any thread may call these. */
#ifndef ICHNAEA_SYMBOLS_DEBUG_SERVER_H
#define ICHNAEA_SYMBOLS_DEBUG_SERVER_H

#include <stdbool.h>
#include <stddef.h>

struct debug_query {
    const char *name; /* for messages */
    const void *build_id;
    size_t build_id_size;
    bool is_hurried; /* all such queries together get two seconds */
};

bool debug_server_is_set(void);

/* The file's path in libdebuginfod's cache, or NULL. Free it with g_free. The user is told of a slow download, and of
 * any failure but that the servers lack the file. */
char *debug_server_fetch(const struct debug_query *query);

struct module_file;

/* What gets debug info for a file that has none, to follow a colon. */
const char *debug_info_remedy(const struct module_file *file);

#endif
