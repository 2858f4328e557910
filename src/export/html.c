/*
 * The viewer with its data (viewer/types.d.ts). The trace is read for the totals, for the findings and for the sample.
 * Then one pass bins, plots and writes the events, and another replays the objects of those that were written.
 */
#include "base/json.h"
#include "export/assets.h"
#include "export/export.h"
#include "export/html/event_table.h"
#include "export/html/findings.h"
#include "export/html/lanes.h"
#include "export/html/plots.h"
#include "export/html/sample.h"
#include "export/html/totals.h"

static const char head[] = "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                           "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                           "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                           "style-src 'unsafe-inline'; script-src 'sha256-%s'\">\n"
                           "<title>Ichnaea</title>\n<style>\n%s</style>\n</head>\n<body>\n%s"
                           "<script type=\"application/json\" id=\"trace\">";

struct page {
    const struct export_job *job;
    struct tally *tally;
    struct finding_list findings;
    struct sample *sample;
    struct lanes *lanes;
    struct plots *plots;
    struct numbering stacks;
    struct states *states;
    struct event_table events;
};

/* The page may run our script and no other, whatever the trace holds. */
static char *script_digest(void)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    uint8_t digest[32];
    size_t size = sizeof digest;
    g_checksum_update(checksum, (const uint8_t *)viewer_script, -1);
    g_checksum_get_digest(checksum, digest, &size);
    return g_base64_encode(digest, size);
}

static void page_init(struct page *page, const struct export_job *job)
{
    struct tally *tally = tally_create(job->trace, job->filter, VIEW_PLAIN);
    *page = (struct page){.job = job, .tally = tally, .lanes = lanes_create(tally), .plots = plots_create()};
    finding_list_init(&page->findings);
    findings_collect(&page->findings, tally);
    page->sample = sample_create(tally, job->filter, &page->findings);
    numbering_init(&page->stacks);
    page->states = states_create(job->trace, &page->stacks);
    event_table_init(&page->events, tally, &page->stacks, page->states);
}

static void page_deinit(struct page *page)
{
    event_table_deinit(&page->events);
    states_destroy(page->states);
    numbering_deinit(&page->stacks);
    sample_destroy(page->sample);
    finding_list_deinit(&page->findings);
    plots_destroy(page->plots);
    lanes_destroy(page->lanes);
    tally_destroy(page->tally);
}

static void write_events(struct page *page)
{
    struct output *output = page->job->output;
    struct event_reader *reader = event_reader_create(page->job->trace, page->job->filter);
    json_open(json_key(output->text, "events"), '[');
    for (const struct event *event = event_reader_next(reader); event != NULL; event = event_reader_next(reader)) {
        const unsigned lane = lanes_add(page->lanes, event);
        if (event->object != NULL && sample_has_object(page->sample, event->object)) {
            plots_add(page->plots, event);
        }
        if (sample_has_event(page->sample, event)) {
            event_table_append_event(output->text, &page->events, event, lane,
                                     g_hash_table_contains(page->findings.seqs, &event->seq));
            output_drain(output);
        }
    }
    json_close(output->text, ']');
    event_reader_destroy(reader);
}

static void write_data(struct page *page)
{
    GString *out = page->job->output->text;
    text_add(out, "{");
    totals_append_json(out, page->tally, page->job->input);
    finding_list_append_json(out, &page->findings);
    write_events(page);
    event_table_append_fields(out, &page->events);
    lanes_append_json(out, page->lanes, sample_is_needed(page->tally));
    plots_append_json(out, page->plots, page->states);
    states_append_json(json_key(out, "objects"), page->states);
    stack_table_append_json(out, page->job->trace, &page->stacks);
    text_add(out, "}");
}

bool export_html(const struct export_job *job, GError **error)
{
    (void)error;
    struct page page;
    page_init(&page, job);
    g_autofree char *digest = script_digest();
    g_string_append_printf(job->output->text, head, digest, viewer_style, viewer_page);
    write_data(&page);
    g_string_append_printf(job->output->text, "</script>\n<script>%s</script>\n</body>\n</html>\n", viewer_script);
    page_deinit(&page);
    return true;
}
