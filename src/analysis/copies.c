#include "analysis/copies.h"

#include "analysis/hashing.h"
#include "base/compare.h"
#include "trace/query/reader.h"

static int compare_recency(const void *first, const void *second)
{
    const struct object_copy *a = *(struct object_copy *const *)first;
    const struct object_copy *b = *(struct object_copy *const *)second;
    return compare_numbers(b->last_seq, a->last_seq);
}

static void note_event(GHashTable *copies, const struct event *event)
{
    const uint64_t key = event_copy(event);
    struct object_copy *copy = g_hash_table_lookup(copies, &key);
    if (copy == NULL) {
        copy = g_new(struct object_copy, 1);
        *copy = (struct object_copy){
            .key = key, .object = event->object, .pid = event->object->shared ? 0 : event->thread->pid};
        g_hash_table_add(copies, copy);
    }
    if ((event->flags & EVENT_AT_EXIT) == 0) {
        copy->last_seq = event->seq;
        copy->ended |= event->kind == EVENT_UNWATCH;
    }
}

GPtrArray *copies_at(struct trace *trace, const char *pattern, uint64_t seq, const uint32_t *pids)
{
    g_autoptr(GHashTable) copies = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    const struct event_filter filter = {.objects = (const char *[]){pattern, NULL}, .to = seq};
    const struct event_filter processes = {.pids = pids};
    struct event_reader *reader = event_reader_create(trace, &filter);
    for (const struct event *event = event_reader_next(reader); event != NULL; event = event_reader_next(reader)) {
        if (event->kind <= EVENT_UNWATCH &&
            (event_filter_has_pid(&processes, event->thread->pid) || event->object->shared)) {
            note_event(copies, event);
        }
    }
    event_reader_destroy(reader);

    g_autoptr(GList) all = g_hash_table_get_keys(copies);
    bool any_alive = false;
    for (const GList *item = all; item != NULL; item = item->next) {
        any_alive |= !((const struct object_copy *)item->data)->ended;
    }
    GPtrArray *chosen = g_ptr_array_new_with_free_func(g_free);
    for (const GList *item = all; item != NULL; item = item->next) {
        const struct object_copy *copy = item->data;
        if (!any_alive || !copy->ended || copy->last_seq == seq) {
            g_ptr_array_add(chosen, g_memdup2(copy, sizeof *copy));
        }
    }
    g_ptr_array_sort(chosen, compare_recency);
    return chosen;
}
