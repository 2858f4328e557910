#include "base/json.h"
#include "cli/command.h"
#include "cli/reading.h"
#include "record/control.h"

static void report(struct reading *reading, bool paused, const struct control_outcome *outcome)
{
    GString *out = reading_start_output(reading)->text;
    if (reading->json) {
        json_open(out, '{');
        json_bool(json_key(out, "paused"), paused);
        json_unsigned(json_key(out, "obeyed"), outcome->obeyed);
        json_unsigned(json_key(out, "late"), outcome->late);
        json_unsigned(json_key(out, "forbidden"), outcome->forbidden);
        json_close(out, '}');
    } else {
        g_string_append_printf(out, "%s in %u process%s", paused ? "Paused" : "Resumed", outcome->obeyed,
                               outcome->obeyed == 1 ? "" : "es");
        if (outcome->late > 0) {
            g_string_append_printf(out, "; %u more, stopped or busy, will follow when they next run", outcome->late);
        }
    }
    text_add(out, "\n");
}

static int run(int argc, char **argv)
{
    const struct reading_syntax syntax = {
        .operands = "pause|resume",
        .operand_count = 1,
        .summary = "Switch a running recording off or on, in all of its processes.",
        .examples = "  ichnaea record --paused -w config -- ./server &\n  ichnaea control resume\n"
                    "  ichnaea control pause",
        .options = READING_INPUT | READING_JSON,
    };
    struct reading reading;
    if (!reading_parse(&reading, &syntax, argc, argv)) {
        return reading_finish(&reading, EXIT_ERROR);
    }
    const bool paused = strcmp(reading.operands[0], "pause") == 0;
    if (!paused && strcmp(reading.operands[0], "resume") != 0) {
        complain("control takes 'pause' or 'resume', not '%s'", reading.operands[0]);
        return reading_finish(&reading, EXIT_ERROR);
    }
    g_autoptr(GError) error = NULL;
    struct control_outcome outcome;
    if (!control_file(reading.input, paused, &outcome, &error)) {
        complain("%s", error->message);
        return reading_finish(&reading, EXIT_ERROR);
    }
    if (outcome.forbidden > 0) {
        complain("%u of the traced processes could not be told, for lack of permission; run this as root",
                 outcome.forbidden);
    }
    report(&reading, paused, &outcome);
    return reading_finish(&reading, outcome.forbidden > 0 ? EXIT_ERROR : EXIT_FINE);
}

static const struct command control_command = {"control", "pause or resume a running recording", 100, run};
REGISTER_COMMAND(control_command);
