#include "export/export.h"
#include "print/event_json.h"

bool export_jsonl(const struct export_job *job, GError **error)
{
    (void)error;
    struct event_reader *reader = event_reader_create(job->trace, job->filter);
    for (const struct event *event = event_reader_next(reader); event != NULL && output_drain(job->output);
         event = event_reader_next(reader)) {
        event_append_json(job->output->text, job->trace, event);
        text_add(job->output->text, "\n");
    }
    event_reader_destroy(reader);
    return true;
}
