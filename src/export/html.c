/*
 * The viewer with its data (viewer/types.d.ts), in three passes over the trace: one for the totals, one that bins,
 * plots and samples the events, and one that replays the sampled events' objects.
 */
#include "analysis/names.h"
#include "base/json.h"
#include "export/assets.h"
#include "export/export.h"
#include "export/html/lanes.h"
#include "export/html/plots.h"
#include "export/html/states.h"
#include "export/html/totals.h"
#include "print/event_json.h"
#include "print/event_text.h"
#include "print/sync_text.h"

/* A trace with more than WHOLE_TRACE events is sampled: evenly, at its end, and where something is new, rare or
 * extreme. */
enum { WHOLE_TRACE = 50000, EVEN_SAMPLE = 25000, ENDING = 2000, KEY_EVENTS = 20000, RARE = 20, LISTED_FIELDS = 32 };

static const char head[] = "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                           "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                           "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                           "style-src 'unsafe-inline'; script-src 'sha256-%s'\">\n"
                           "<title>Ichnaea</title>\n<style>\n%s</style>\n</head>\n<body>\n%s"
                           "<script type=\"application/json\" id=\"trace\">";

struct page {
    const struct export_job *job;
    struct tally *tally;
    struct lanes *lanes;
    struct series_set plots;
    struct numbering stacks;
    struct states *states;
    GArray *key_events; /* seqs, rising */
    unsigned next_key_event;
    uint64_t *stack_uses; /* by index */
    unsigned rare_events;
    uint64_t next_even;
    GRand *generator;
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

static int compare_seqs(const void *first, const void *second)
{
    return (*(const uint64_t *)first > *(const uint64_t *)second) -
           (*(const uint64_t *)first < *(const uint64_t *)second);
}

static void find_key_events(struct page *page)
{
    const GPtrArray *updates = page->tally->races->lost_updates;
    for (unsigned i = 0; i < updates->len && page->key_events->len < KEY_EVENTS / 2; i++) {
        const struct lost_update *update = updates->pdata[i];
        const uint64_t steps[] = {update->read.seq, update->lost.seq, update->overwrite.seq};
        g_array_append_vals(page->key_events, steps, G_N_ELEMENTS(steps));
    }
    for (unsigned i = 0; i < page->tally->entries->len; i++) {
        const struct tally_entry *entry = page->tally->entries->pdata[i];
        page->stack_uses[entry->stack->index] += entry->count;
        if (page->key_events->len < KEY_EVENTS) {
            g_array_append_val(page->key_events, entry->first_seq);
        }
    }
    g_array_sort(page->key_events, compare_seqs);
}

/* `position` counts the events that passed the filter. */
static bool is_sampled(struct page *page, const struct event *event, uint64_t position)
{
    const uint64_t total = page->tally->events;
    bool chosen = total <= WHOLE_TRACE || position + ENDING >= total;
    while (page->next_key_event < page->key_events->len &&
           g_array_index(page->key_events, uint64_t, page->next_key_event) <= event->seq) {
        chosen |= g_array_index(page->key_events, uint64_t, page->next_key_event++) == event->seq;
    }
    if (position >= page->next_even) {
        /* A fixed stride could fall in step with a loop, and see only one of its accesses. */
        page->next_even = position + 1 + (uint64_t)(g_rand_double(page->generator) * 2 * (double)total / EVEN_SAMPLE);
        return true;
    }
    const bool is_rare =
        event->kind == EVENT_UNSEEN || event->kind == EVENT_SIGNAL || event->flags & EVENT_AGAIN ||
        (event->kind != EVENT_WATCH && event->kind != EVENT_UNWATCH && page->stack_uses[event->stack->index] <= RARE);
    return chosen || (is_rare && page->rare_events++ < KEY_EVENTS / 2);
}

static void append_event(GString *out, struct page *page, const struct event *event, unsigned lane)
{
    g_autoptr(GString) text = g_string_new(NULL);
    event_append_description(text, page->job->trace, event);
    if (event->locks != NULL) {
        held_locks_append_text(g_string_append(text, ", holding "), event->locks);
    }
    json_open(out, '{');
    json_open(json_key(out, "at"), '[');
    json_unsigned(out, event->time_ns);
    json_unsigned(out, event->seq);
    json_close(out, ']');
    json_unsigned(json_key(out, "lane"), lane);
    json_unsigned(json_key(out, "tid"), event->thread->tid);
    event_append_goroutine_json(out, event);
    json_string(json_key(out, "kind"), event_kind_name(event->kind));
    json_unsigned(json_key(out, "stack"), numbering_of(&page->stacks, event->stack));
    json_string(json_key(out, "text"), text->str);
    if (event->kind <= EVENT_UNWATCH) {
        json_unsigned(json_key(out, "object"), states_request(page->states, event));
    } else if (event->kind == EVENT_RETURN || event->kind == EVENT_SYSCALL) {
        json_unsigned(json_key(out, "duration"), event->detail->duration_ns);
        if (event->flags & EVENT_LATE) {
            json_bool(json_key(out, "late"), true);
        }
    }
    const struct field_set *fields = event_is_access(event) ? field_map_lookup(page->tally->field_map, event) : NULL;
    json_open(json_key(out, "fields"), '[');
    for (uint32_t i = 0; fields != NULL && i < MIN(fields->count, LISTED_FIELDS); i++) {
        json_string(out, fields->fields[i].field->label);
    }
    text_add(out, "]}");
}

static void write_events(struct page *page)
{
    struct output *output = page->job->output;
    struct event_reader *reader = event_reader_create(page->job->trace, page->job->filter);
    uint64_t position = 0;
    json_open(json_key(output->text, "events"), '[');
    for (const struct event *event = event_reader_next(reader); event != NULL; event = event_reader_next(reader)) {
        const unsigned lane = lanes_add(page->lanes, event);
        const bool stands_out = plots_add(&page->plots, event);
        if (is_sampled(page, event, position++) || stands_out) {
            append_event(output->text, page, event, lane);
            output_drain(output);
        }
    }
    json_close(output->text, ']');
    event_reader_destroy(reader);
}

static void write_data(struct page *page)
{
    GString *out = page->job->output->text;
    const struct tally *tally = page->tally;
    text_add(out, "{");
    totals_append_json(out, tally, tally->events < trace_summary(tally->trace)->events);
    find_key_events(page);
    write_events(page);
    lanes_append_json(out, page->lanes, tally->events > WHOLE_TRACE);
    plots_append_json(out, &page->plots);
    states_append_json(json_key(out, "objects"), page->states);
    stack_table_append_json(out, tally->trace, &page->stacks);
    text_add(out, "}");
}

bool export_html(const struct export_job *job, GError **error)
{
    (void)error;
    struct tally *tally = tally_create(job->trace, job->filter, VIEW_PLAIN);
    g_autoptr(GArray) key_events = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_autofree uint64_t *stack_uses = g_new0(uint64_t, trace_stacks(job->trace)->len + 1);
    g_autoptr(GRand) generator = g_rand_new_with_seed(1);
    struct page page = {.job = job,
                        .tally = tally,
                        .lanes = lanes_create(tally),
                        .key_events = key_events,
                        .stack_uses = stack_uses,
                        .generator = generator};
    plots_init(&page.plots);
    numbering_init(&page.stacks);
    page.states = states_create(job->trace, &page.stacks);

    g_autofree char *digest = script_digest();
    g_string_append_printf(job->output->text, head, digest, viewer_style, viewer_page);
    write_data(&page);
    g_string_append_printf(job->output->text, "</script>\n<script>%s</script>\n</body>\n</html>\n", viewer_script);

    states_destroy(page.states);
    numbering_deinit(&page.stacks);
    plots_deinit(&page.plots);
    lanes_destroy(page.lanes);
    tally_destroy(tally);
    return true;
}
