#include "analysis/names.h"
#include "analysis/races/race_output.h"
#include "analysis/tally.h"
#include "cli/command.h"
#include "cli/reading.h"

static int find_races(struct reading *reading)
{
    if (!reading_open(reading)) {
        return EXIT_ERROR;
    }
    if (trace_only_counts(reading->trace)) {
        complain("%s was recorded with --count, which keeps neither the threads nor the order of accesses; record "
                 "again with --locks in its place",
                 reading->input);
        return EXIT_ERROR;
    }
    struct field_map *fields = field_map_create(reading->trace, reading->json ? VIEW_LAYOUT : VIEW_PLAIN);
    struct races *races = races_create(reading->trace, fields, &reading->filter);
    races_read_trace(races);
    const struct race_results *results = races_finish(races);
    verdict_warn(reading->trace, reading->input);
    (reading->json ? races_write_json : races_write_text)(reading_start_output(reading), results);
    const int status = results->races->len != 0 ? EXIT_FINDING : EXIT_FINE;
    races_destroy(races);
    field_map_destroy(fields);
    return status;
}

static int run(int argc, char **argv)
{
    const struct reading_syntax syntax = {
        .summary = "Find data races on the watched objects. Record with --locks, so that the trace shows which "
                   "accesses were synchronised, and with --stall to prove more races.",
        .statuses = "  0\tNo race was found.\n  1\tSome race was found.\n  2\tThere was an error.\n",
        .examples = "  ichnaea record --locks --stall -w stats -- ./server\n"
                    "  ichnaea races\n"
                    "  ichnaea races --json --object stats --field hits\n",
        .options = READING_INPUT | READING_JSON | READING_PLACES | READING_TYPES | READING_PAGER | READING_COLOUR,
    };
    struct reading reading;
    return reading_finish(&reading, reading_parse(&reading, &syntax, argc, argv) ? find_races(&reading) : EXIT_ERROR);
}

static const struct command command = {"races", "Find data races.", 45, run};
REGISTER_COMMAND(command);
