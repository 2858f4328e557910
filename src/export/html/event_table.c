#include "export/html/event_table.h"

#include "base/json.h"
#include "print/event_json.h"
#include "print/event_text.h"
#include "print/sync_text.h"
#include "trace/query/misuse.h"

void event_table_init(struct event_table *table, const struct tally *tally, struct numbering *stacks,
                      struct states *states)
{
    *table = (struct event_table){.tally = tally, .stacks = stacks, .states = states};
    numbering_init(&table->field_sets);
}

void event_table_deinit(struct event_table *table)
{
    numbering_deinit(&table->field_sets);
}

static void append_pair(GString *out, uint64_t first, uint64_t second)
{
    json_open(out, '[');
    json_unsigned(out, first);
    json_unsigned(out, second);
    json_close(out, ']');
}

static void append_access(GString *out, struct event_table *table, const struct event *event)
{
    json_unsigned(json_key(out, "fields"),
                  numbering_of(&table->field_sets, field_map_lookup(table->tally->field_map, event)));
    append_pair(json_key(out, "bytes"), event->offset, event->size);
    if (event->via != ACCESS_VIA_CPU) {
        json_optional_string(out, "via", syscall_name(event->via));
    }
}

static void append_detail(GString *out, const struct event *event)
{
    json_string(json_key(out, "name"), event->detail->name);
    if (event->kind == EVENT_SYSCALL) {
        append_pair(json_key(out, "span"), event_start_ns(event), event->detail->duration_ns);
    } else if (event->kind == EVENT_RETURN) {
        append_pair(json_key(out, "span"), event->time_ns - MIN(event->time_ns, event->detail->duration_ns),
                    event->detail->duration_ns);
    }
}

void event_table_append_event(GString *out, struct event_table *table, const struct event *event, unsigned lane,
                              bool is_key)
{
    struct trace *trace = table->tally->trace;
    g_autoptr(GString) text = g_string_new(NULL);
    event_append_description(text, trace, event);
    if (event->locks != NULL) {
        held_locks_append_text(g_string_append(text, ", holding "), event->locks);
    }
    json_open(out, '{');
    append_pair(json_key(out, "at"), event->time_ns, event->seq);
    json_unsigned(json_key(out, "lane"), lane);
    json_unsigned(json_key(out, "tid"), event->thread->tid);
    event_append_goroutine_json(out, event);
    json_string(json_key(out, "kind"), event_kind_name(event->kind));
    json_unsigned(json_key(out, "stack"), numbering_of(table->stacks, event->stack));
    json_string(json_key(out, "text"), text->str);
    if (event->kind <= EVENT_UNWATCH) {
        json_unsigned(json_key(out, "object"), states_request(table->states, event, is_key));
    }
    if (event_is_access(event)) {
        append_access(out, table, event);
    } else if (event->detail != NULL) {
        append_detail(out, event);
    }
    if (misuse_is_certain(trace, event)) {
        json_string(json_key(out, "misuse"), misuse_kind_name(event_misuse(event)));
    }
    json_close(out, '}');
}

void event_table_append_fields(GString *out, const struct event_table *table)
{
    struct numbering fields;
    numbering_init(&fields);
    json_open(json_key(out, "fieldSets"), '[');
    for (guint i = 0; i < table->field_sets.items->len; i++) {
        const struct field_set *set = table->field_sets.items->pdata[i];
        json_open(out, '[');
        for (uint32_t j = 0; j < set->count; j++) {
            json_unsigned(out, numbering_of(&fields, set->fields[j].field));
        }
        json_close(out, ']');
    }
    json_close(out, ']');
    json_open(json_key(out, "fields"), '[');
    for (guint i = 0; i < fields.items->len; i++) {
        json_string(out, ((const struct field *)fields.items->pdata[i])->label);
    }
    json_close(out, ']');
    numbering_deinit(&fields);
}
