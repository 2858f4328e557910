#include "trace/query/misuse.h"

#include "trace/model/string_routines.h"
#include "trace/query/reader.h"

const char *misuse_kind_name(enum misuse_kind kind)
{
    static const char *const names[MISUSE_KIND_COUNT] = {
        [MISUSE_OUTSIDE] = "overrun", [MISUSE_AFTER_FREE] = "use after free", [MISUSE_DOUBLE_FREE] = "double free"};
    return names[kind];
}

bool misuse_is_certain(const struct trace *trace, const struct event *event)
{
    return event_misuse(event) != MISUSE_NONE &&
           ((trace_summary(trace)->config.options & OPTION_MISUSE) != 0 || !event_may_over_read(event));
}

struct misuse_key {
    const struct frame *site;
    const struct stack *allocated_by;
    const struct stack *freed_by;
    uint64_t form;
};

/* A string routine makes one misuse with many instructions, so the program's own frame stands for the stack. */
static GBytes *key_of(const struct event *event, enum misuse_kind kind)
{
    const struct misuse_key key = {stack_user_frame(event->stack), event->object->allocated_by,
                                   kind != MISUSE_OUTSIDE ? event->object->freed_by : NULL,
                                   (uint64_t)event->kind << 32 | (event->flags & EVENT_UNDERRUN) << 8 | kind};
    return g_bytes_new(&key, sizeof key);
}

static void add_event(GArray *found, GHashTable *positions, const struct event *event, enum misuse_kind kind)
{
    g_autoptr(GBytes) key = key_of(event, kind);
    const int64_t start = event_offset(event);
    gpointer position = NULL;
    if (!g_hash_table_lookup_extended(positions, key, NULL, &position)) {
        position = GUINT_TO_POINTER(found->len);
        g_hash_table_insert(positions, g_bytes_ref(key), position);
        const struct misuse first = {kind,         0,     event->seq, event->kind, event->via, event->object,
                                     event->stack, start, start};
        g_array_append_val(found, first);
    }
    struct misuse *misuse = &g_array_index(found, struct misuse, GPOINTER_TO_UINT(position));
    misuse->count++;
    if (event->object == misuse->object) {
        misuse->start = MIN(misuse->start, start);
        misuse->end = MAX(misuse->end, start + event->size);
    }
}

GArray *misuse_find_in_any(struct trace *trace)
{
    GArray *found = g_array_new(FALSE, FALSE, sizeof(struct misuse));
    g_autoptr(GHashTable) positions =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    struct event_reader *reader = event_reader_create(trace, NULL);
    for (const struct event *event; (event = event_reader_next(reader)) != NULL;) {
        if (misuse_is_certain(trace, event)) {
            add_event(found, positions, event, event_misuse(event));
        }
    }
    event_reader_destroy(reader);
    return found;
}

GArray *misuse_find(struct trace *trace)
{
    return trace_summary(trace)->config.options & OPTION_MISUSE ? misuse_find_in_any(trace)
                                                                : g_array_new(FALSE, FALSE, sizeof(struct misuse));
}
