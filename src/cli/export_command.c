#include "analysis/names.h"
#include "analysis/tally.h"
#include "base/error.h"
#include "cli/command.h"
#include "cli/reading.h"
#include "export/destination.h"
#include "export/export.h"

#define FORMAT_NAMES "json, jsonl, perfetto, sqlite, folded or html"

struct format {
    const char *name;
    const char *suffix;
    exporter *write;
    bool takes_counts;
};

static const struct format formats[] = {
    {"json", ".json", export_json, true},
    {"jsonl", ".jsonl", export_jsonl, false},
    {"perfetto", ".perfetto", export_perfetto, false},
    {"sqlite", ".db", export_sqlite, true},
    {"folded", ".folded", export_folded, true},
    {"html", ".html", export_html, true},
};

static const struct format *choose_format(const char *name, const char *path, GError **error)
{
    if (path == NULL || path[0] == '\0') {
        fail_with(error, "export needs -o FILE, or -o - for standard output");
        return NULL;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (name != NULL ? strcmp(name, formats[i].name) == 0 : g_str_has_suffix(path, formats[i].suffix)) {
            return &formats[i];
        }
    }
    if (name != NULL) {
        fail_with(error, "there is no format '%s'; --format takes " FORMAT_NAMES, name);
    } else {
        fail_with(error, "export needs --format, which takes " FORMAT_NAMES);
    }
    return NULL;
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
        complain("warning: this trace was recorded with --count, so %s has no accesses to list; json, sqlite, folded "
                 "and html carry the counts",
                 format->name);
    }
    return written;
}

static int run(int argc, char **argv)
{
    g_autofree char *format = NULL;
    g_autofree char *path = NULL;
    const GOptionEntry entries[] = {
        {"format", 'f', 0, G_OPTION_ARG_FILENAME, &format, FORMAT_NAMES, "FORMAT"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &path, "The file to write (- for standard output)", "FILE"},
        {0},
    };
    const struct reading_syntax syntax = {
        .summary = "Write a trace for a browser or another tool.",
        .examples = "  ichnaea export --format html -o trace.html\n"
                    "  ichnaea export --format sqlite -o trace.db\n"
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

static const struct command command = {"export", "write a trace as HTML, JSON, SQLite and more", 80, run};
REGISTER_COMMAND(command);
