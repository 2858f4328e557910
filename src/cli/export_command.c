#include "analysis/names.h"
#include "analysis/tally.h"
#include "base/error.h"
#include "cli/command.h"
#include "cli/reading.h"
#include "export/destination.h"
#include "export/export.h"

#define FORMAT_NAMES "csv, json, jsonl, perfetto, sqlite, folded or html"

struct format {
    const char *names[5]; /* its own, then its other usual extensions, then NULL */
    exporter *write;
    bool takes_counts;
};

static const struct format formats[] = {
    {{"csv"}, export_csv, true},
    {{"json"}, export_json, true},
    {{"jsonl", "ndjson"}, export_jsonl, false},
    {{"perfetto"}, export_perfetto, false},
    {{"sqlite", "sqlite3", "db", "db3"}, export_sqlite, true},
    {{"folded", "collapsed"}, export_folded, true},
    {{"html", "htm"}, export_html, true},
};

static const struct format *find_format(const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (g_strv_contains(formats[i].names, lower)) {
            return &formats[i];
        }
    }
    return NULL;
}

static const struct format *choose_format(const char *name, const char *path, GError **error)
{
    if (path == NULL || path[0] == '\0') {
        fail_with(error, "export needs somewhere to write; give -o FILE, or -o - for standard output");
        return NULL;
    }
    const char *dot = strrchr(path, '.');
    const struct format *format = name != NULL ? find_format(name) : dot != NULL ? find_format(dot + 1) : NULL;
    if (format == NULL && name != NULL) {
        fail_with(error, "there is no format '%s'; --format takes " FORMAT_NAMES, name);
    } else if (format == NULL) {
        fail_with(error, "the name '%s' does not say which format to write; add --format, which takes " FORMAT_NAMES,
                  path);
    }
    return format;
}

static bool write_file(struct reading *reading, const struct format *format, struct destination *destination,
                       GError **error)
{
    struct output output;
    output_init_descriptor(&output, destination->descriptor);
    const struct export_job job = {reading->trace, &reading->filter, &output, destination->temporary, reading->input};
    const bool written = format->write(&job, error);
    return output_finish(&output, written ? error : NULL) && written && destination_commit(destination, error);
}

static bool export_trace(struct reading *reading, const char *name, const char *path, GError **error)
{
    const struct format *format = choose_format(name, path, error);
    if (format == NULL || !reading_open(reading) || !tally_check_filter(reading->trace, &reading->filter, error)) {
        return false;
    }
    struct destination destination;
    const bool written =
        destination_open(&destination, path, reading->input, error) && write_file(reading, format, &destination, error);
    destination_close(&destination);
    if (written) {
        verdict_warn(reading->trace, reading->input);
    }
    if (written && !format->takes_counts && trace_only_counts(reading->trace)) {
        complain(
            "warning: this trace was recorded with --count, so it has no single accesses for the %s format to list; "
            "the formats csv, json, sqlite, folded and html include the counts",
            format->names[0]);
    }
    return written;
}

static int run(int argc, char **argv)
{
    g_autofree char *format = NULL;
    g_autofree char *path = NULL;
    const GOptionEntry entries[] = {
        {"format", 'f', 0, G_OPTION_ARG_FILENAME, &format,
         "Write this format, which is one of " FORMAT_NAMES ". By default, the extension of the output file decides.",
         "FORMAT"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &path, "Write to this file, or to standard output if it is -.",
         "FILE"},
        {0},
    };
    const struct reading_syntax syntax = {
        .summary = "Write a trace for a browser or another tool.",
        .examples = "  ichnaea export -o trace.html\n"
                    "  ichnaea export --kind write,update -o writes.csv\n"
                    "  ichnaea export --format folded --kind write -o - | flamegraph.pl > writes.svg\n",
        .options = READING_INPUT | READING_FILTERS,
        .entries = entries,
    };
    struct reading reading;
    g_autoptr(GError) error = NULL;
    const bool written = reading_parse(&reading, &syntax, argc, argv) && export_trace(&reading, format, path, &error);
    if (error != NULL) {
        complain("%s", error->message);
    }
    return reading_finish(&reading, written ? EXIT_FINE : EXIT_ERROR);
}

static const struct command command = {"export", "Write a trace as HTML, CSV, JSON, SQLite or another format.", 80,
                                       run};
REGISTER_COMMAND(command);
