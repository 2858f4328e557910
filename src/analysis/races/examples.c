#include "analysis/races/examples.h"

#include "base/compare.h"

/* Reading on is quicker than seeking, within about a block. */
enum { LONGEST_SKIP = 1 << 15 };

static void example_clear(void *example)
{
    g_free(((struct example *)example)->text);
}

static int compare_seqs(const void *first, const void *second)
{
    return compare_numbers((*(struct example *const *)first)->access->seq,
                           (*(struct example *const *)second)->access->seq);
}

static bool is_wanted(const struct example *example, const struct event *event)
{
    const struct race *race = example->race;
    if (race->evidence != EVIDENCE_UNORDERED || example->access == &race->second || event->kind == EVENT_UNWATCH) {
        return event->seq == example->access->seq;
    }
    return event->thread == example->thread && event->stack == example->access->stack && event->kind <= EVENT_UPDATE &&
           event->object == race->object && ranges_overlap(event->offset, event->size, race->offset, 1);
}

static void take_if_wanted(struct example *example, struct trace *trace, const struct event *event,
                           example_printer *print, const void *context)
{
    example->seq = is_wanted(example, event) ? event->seq : 0;
    if (example->seq != 0 && print != NULL) {
        GString *text = g_string_new(NULL);
        print(text, trace, event, context);
        example->text = g_string_free(text, FALSE);
    }
}

GArray *examples_read(struct trace *trace, const GPtrArray *races, example_printer *print, const void *context)
{
    GArray *examples = g_array_sized_new(FALSE, TRUE, sizeof(struct example), 2 * races->len);
    g_array_set_clear_func(g_array_set_size(examples, 2 * races->len), example_clear);
    g_autoptr(GPtrArray) queue = g_ptr_array_new();
    for (guint i = 0; i < examples->len; i++) {
        struct example *example = &g_array_index(examples, struct example, i);
        example->race = races->pdata[i / 2];
        example->access = i % 2 == 0 ? &example->race->first : &example->race->second;
        g_ptr_array_add(queue, example);
    }
    g_ptr_array_sort(queue, compare_seqs);
    struct example **sorted = (struct example **)queue->pdata;

    g_autoptr(GPtrArray) open = g_ptr_array_new();
    struct event_reader *reader = event_reader_create(trace, NULL);
    uint64_t seq = 0;
    for (guint next = 0; next < queue->len || open->len != 0;) {
        if (open->len == 0 && sorted[next]->access->seq > seq + LONGEST_SKIP) {
            event_reader_seek(reader, sorted[next]->access->seq);
        }
        const struct event *event = event_reader_next(reader);
        if (event == NULL) {
            break;
        }
        for (seq = event->seq; next < queue->len && sorted[next]->access->seq <= seq; next++) {
            sorted[next]->thread = event->thread;
            g_ptr_array_add(open, sorted[next]);
        }
        for (guint i = open->len; i-- > 0;) {
            struct example *example = open->pdata[i];
            take_if_wanted(example, trace, event, print, context);
            if (example->seq != 0 || seq >= example->race->second.seq) {
                g_ptr_array_remove_index_fast(open, i);
            }
        }
    }
    event_reader_destroy(reader);
    return examples;
}
