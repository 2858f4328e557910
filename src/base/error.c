#include "base/error.h"

#include <errno.h>

void (*memory_failure_handler)(void);

void check_for_memory_failure(void)
{
    if (errno == ENOMEM && memory_failure_handler != NULL) {
        memory_failure_handler();
    }
}

bool fail_with(GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(g_quark_from_static_string("ichnaea"), 0, format, arguments));
    va_end(arguments);
    return false;
}
