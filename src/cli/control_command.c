#include "base/json.h"
#include "cli/command.h"
#include "cli/reading.h"
#include "record/control/control.h"

static const char *const orders[] = {
    [CONTROL_PAUSE] = "pause", [CONTROL_RESUME] = "resume", [CONTROL_DETACH] = "detach"};
static const char *const done[] = {
    [CONTROL_PAUSE] = "Paused in", [CONTROL_RESUME] = "Resumed in", [CONTROL_DETACH] = "Detached from"};

static void report(struct reading *reading, enum control_action order, const struct control_outcome *outcome)
{
    GString *out = reading_start_output(reading)->text;
    if (reading->json) {
        json_open(out, '{');
        json_bool(json_key(out, "paused"), order != CONTROL_RESUME);
        json_unsigned(json_key(out, "obeyed"), outcome->obeyed);
        json_unsigned(json_key(out, "late"), outcome->late);
        json_unsigned(json_key(out, "forbidden"), outcome->forbidden);
        json_close(out, '}');
    } else {
        g_string_append_printf(out, "%s %u process%s", done[order], outcome->obeyed, outcome->obeyed == 1 ? "" : "es");
        if (outcome->late > 0) {
            g_string_append_printf(out, "; %u more are stopped or busy, and will follow when they next run",
                                   outcome->late);
        }
    }
    text_add(out, "\n");
}

static int run(int argc, char **argv)
{
    const struct reading_syntax syntax = {
        .operands = "pause|resume|detach",
        .operand_count = 1,
        .summary = "Pause or resume a recording that is in progress, in all of its processes. `detach` ends the "
                   "recording, and the processes run on untraced. TRACE is the file that the recording is writing.",
        .examples = "  ichnaea record --paused -w config -- ./server &\n  ichnaea control resume\n"
                    "  ichnaea control pause",
        .options = READING_INPUT | READING_JSON,
    };
    struct reading reading;
    if (!reading_parse(&reading, &syntax, argc, argv)) {
        return reading_finish(&reading, EXIT_ERROR);
    }
    enum control_action order = CONTROL_PAUSE;
    while (order < CONTROL_DETACH && strcmp(reading.operands[0], orders[order]) != 0) {
        order++;
    }
    if (strcmp(reading.operands[0], orders[order]) != 0) {
        complain("control takes 'pause', 'resume' or 'detach', not '%s'", reading.operands[0]);
        return reading_finish(&reading, EXIT_ERROR);
    }
    g_autoptr(GError) error = NULL;
    struct control_outcome outcome;
    if (!control_file(reading.input, order, &outcome, &error)) {
        complain("%s", error->message);
        return reading_finish(&reading, EXIT_ERROR);
    }
    if (outcome.forbidden > 0) {
        complain("you lack permission to signal %u of the traced processes; run this as root", outcome.forbidden);
    }
    report(&reading, order, &outcome);
    return reading_finish(&reading, outcome.forbidden > 0 ? EXIT_ERROR : EXIT_FINE);
}

static const struct command control_command = {"control", "Pause, resume or end a recording that is in progress.", 100,
                                               run};
REGISTER_COMMAND(control_command);
