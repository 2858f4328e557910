#include "analysis/diff_output.h"
#include "analysis/names.h"
#include "cli/command.h"
#include "cli/reading.h"

static int compare(struct reading *reading, struct trace *good, struct trace *bad)
{
    const char *const paths[RUN_COUNT] = {reading->operands[0], reading->operands[1]};
    struct diff diff;
    diff_init(&diff, good, bad, reading->json ? VIEW_LAYOUT : VIEW_PLAIN);
    verdict_warn(good, paths[RUN_GOOD]);
    verdict_warn(bad, paths[RUN_BAD]);
    for (unsigned i = 0; i < diff.notes->len; i++) {
        complain("warning: %s", (const char *)diff.notes->pdata[i]);
    }
    if (reading->json) {
        diff_write_json(reading_start_output(reading), &diff);
    } else {
        diff_write_text(reading_start_output(reading), &diff, paths);
    }
    const bool differ = diff.unmatched[RUN_GOOD] + diff.unmatched[RUN_BAD] > 0;
    diff_deinit(&diff);
    return differ ? EXIT_FINDING : EXIT_FINE;
}

static int run(int argc, char **argv)
{
    const struct reading_syntax syntax = {
        .operands = "GOOD BAD",
        .operand_count = 2,
        .summary = "Compare GOOD, the trace of a run that worked, with BAD, the trace of one that did not. List the "
                   "accesses, probes, calls and system calls that only one of the two runs made.",
        .statuses = "  0\tThe runs do not differ.\n  1\tThe runs differ.\n  2\tThere was an error.\n",
        .examples = "  ichnaea record -w config -o good.trace -- ./server good.conf\n"
                    "  ichnaea record -w config -o bad.trace -- ./server bad.conf\n"
                    "  ichnaea diff good.trace bad.trace\n",
        .options = READING_JSON | READING_PAGER | READING_COLOUR,
    };
    struct reading reading;
    struct trace *good = reading_parse(&reading, &syntax, argc, argv) ? reading_open_path(reading.operands[0]) : NULL;
    struct trace *bad = good != NULL ? reading_open_path(reading.operands[1]) : NULL;
    const int status = bad != NULL ? compare(&reading, good, bad) : EXIT_ERROR;
    g_clear_pointer(&good, trace_close);
    g_clear_pointer(&bad, trace_close);
    return reading_finish(&reading, status);
}

static const struct command command = {"diff", "Compare a good run with a bad one.", 60, run};
REGISTER_COMMAND(command);
