#include "cli/command.h"
#include "cli/reading.h"
#include "trace/store/seal.h"

static const struct reading_syntax syntax = {
    .summary = "Compress a trace, and copy into it the names and types that it needs, so that it can be read without "
               "the program's files. `ichnaea record` does this when it ends, so you need this command only if that "
               "was killed, or if the program ran under LD_PRELOAD alone.",
    .examples = "  LD_PRELOAD=libichnaea.so ./program && ichnaea seal\n"
                "  ichnaea seal crash.trace\n",
    .options = READING_INPUT | READING_JSON,
};

static int run(int argc, char **argv)
{
    struct reading reading;
    g_autoptr(GError) error = NULL;
    if (!reading_parse(&reading, &syntax, argc, argv)) {
        return reading_finish(&reading, EXIT_ERROR);
    }
    if (!trace_seal(reading.input, &error)) {
        complain("%s", error->message);
        return reading_finish(&reading, EXIT_ERROR);
    }
    if (!reading_open(&reading)) {
        return reading_finish(&reading, EXIT_ERROR);
    }
    GString *out = reading_start_output(&reading)->text;
    const uint64_t events = trace_summary(reading.trace)->events;
    if (reading.json) {
        g_string_append_printf(out, "{\"sealed\":true,\"events\":%" G_GUINT64_FORMAT "}\n", events);
    } else {
        text_safe(out, reading.input);
        text_add(out, " is sealed, with ");
        text_counted(out, events, "event");
        text_add(out, ".\n");
    }
    return reading_finish(&reading, EXIT_FINE);
}

static const struct command seal = {"seal", "Make a trace compact, and readable without the program.", 90, run};
REGISTER_COMMAND(seal);
