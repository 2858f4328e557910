/* The formats of `ichnaea export`, one file each. ichnaea-export(1) specifies them. */
#ifndef ICHNAEA_EXPORT_EXPORT_H
#define ICHNAEA_EXPORT_EXPORT_H

#include "base/output.h"
#include "trace/query/reader.h"

struct export_job {
    struct trace *trace;
    const struct event_filter *filter;
    struct output *output; /* a failure to write shows in its output_finish */
    const char *path;      /* of the empty file that `output` writes to; NULL for a pipe or a device */
    const char *input;     /* the trace's path, as it was typed */
};

typedef bool exporter(const struct export_job *job, GError **error);

exporter export_json;
exporter export_jsonl;
exporter export_csv;
exporter export_perfetto;
exporter export_sqlite;
exporter export_folded;
exporter export_html;

#endif
