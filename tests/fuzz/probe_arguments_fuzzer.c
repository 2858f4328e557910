/* Any text in a USDT note gives a list that fits the plan. */
#include "symbols/probe_arguments.h"
#include "target.h"

#include <glib.h>

static bool look_up(const char *name, enum symbol_use use, void *context, uint64_t *address)
{
    (void)context;
    *address = g_str_hash(name) + use;
    return *address % 4 != 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    struct probe_arguments arguments;
    probe_arguments_parse(text, look_up, NULL, &arguments);
    g_assert(arguments.count <= PLAN_MAX_PROBE_ARGS);
    return 0;
}
