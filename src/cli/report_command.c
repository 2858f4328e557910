#include "analysis/names.h"
#include "analysis/report.h"
#include "cli/command.h"
#include "cli/reading.h"

static int report(struct reading *reading, const char *by)
{
    unsigned view = GROUP_BY_SITE;
    while (by != NULL && view < REPORT_VIEW_COUNT && strcmp(by, report_view_name(view)) != 0) {
        view++;
    }
    if (view == REPORT_VIEW_COUNT) {
        complain("cannot report by '%s'; --by takes site, object, field, thread or tree", by);
        return EXIT_ERROR;
    }
    if (!reading_open(reading)) {
        return EXIT_ERROR;
    }
    g_autoptr(GError) error = NULL;
    if (!tally_check_filter(reading->trace, &reading->filter, &error)) {
        complain("%s", error->message);
        return EXIT_ERROR;
    }
    struct tally *tally = tally_create(reading->trace, &reading->filter, reading->json ? VIEW_LAYOUT : VIEW_PLAIN);
    verdict_warn(reading->trace, reading->input);
    if (trace_only_counts(reading->trace) && (view == GROUP_BY_FIELD || view == GROUP_BY_THREAD)) {
        complain("this trace was recorded with --count, which does not tell %ss apart", by);
    }
    (reading->json ? report_write_json : report_write_text)(reading_start_output(reading), tally, view,
                                                            &reading->filter);
    tally_destroy(tally);
    return EXIT_FINE;
}

static int run(int argc, char **argv)
{
    g_autofree char *by = NULL;
    const GOptionEntry entries[] = {
        {"by", 0, 0, G_OPTION_ARG_FILENAME, &by,
         "Group the accesses by one of site, object, field, thread or tree. A site is a line of source, and is the "
         "default. The tree is that of the calls.",
         "VIEW"},
        {0},
    };
    const struct reading_syntax syntax = {
        .summary = "Count how often each line, thread or function touched each object. Also point out fields that "
                   "threads share, and updates that one thread lost to another.",
        .examples = "  ichnaea report\n"
                    "  ichnaea report --by field --object config --changes\n"
                    "  ichnaea report --by tree --kind write,update crash.trace\n",
        .options = READING_INPUT | READING_JSON | READING_FILTERS | READING_PAGER | READING_COLOUR,
        .entries = entries,
    };
    struct reading reading;
    return reading_finish(&reading, reading_parse(&reading, &syntax, argc, argv) ? report(&reading, by) : EXIT_ERROR);
}

static const struct command command = {"report", "Count who touches what.", 40, run};
REGISTER_COMMAND(command);
