#include "cli/command.h"
#include "cli/reading.h"
#include "trace/store/seal.h"

static const struct reading_syntax syntax = {
    .summary = "Make a trace self-contained and compact, as `record` does when it ends.",
    .examples = "  LD_PRELOAD=libichnaea.so ./program && ichnaea seal\n"
                "  ichnaea seal -i crash.trace\n",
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

static const struct command seal = {"seal", "make a trace self-contained and compact", 90, run};
REGISTER_COMMAND(seal);
