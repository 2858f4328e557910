#include "analysis/names.h"
#include "base/json.h"
#include "export/decoded.h"
#include "export/export.h"
#include "print/event_json.h"
#include "print/event_text.h"
#include "print/frame.h"
#include "print/sync_text.h"

enum { MOST_COUNTERS = 2048, NS_PER_US = 1000 };

static void open_record(GString *out, const char *phase, const char *name, const struct thread *thread)
{
    json_separate(out);
    text_add(out, "\n{");
    json_string(json_key(out, "ph"), phase);
    json_string(json_key(out, "name"), name);
    json_unsigned(json_key(out, "pid"), thread->pid);
    json_unsigned(json_key(out, "tid"), thread->tid);
}

static void append_microseconds(GString *out, const char *key, uint64_t nanoseconds)
{
    const uint64_t fraction = nanoseconds % NS_PER_US;
    json_unsigned(json_key(out, key), nanoseconds / NS_PER_US);
    text_add(out, fraction < 10 ? ".00" : fraction < 100 ? ".0" : ".");
    text_unsigned(out, fraction);
}

static void append_track_names(GString *out, const struct thread *thread)
{
    const char *program = thread->program != NULL ? thread->program : "thread";
    g_autofree char *name = g_strdup_printf("%s %u", program, thread->tid);
    const char *const labels[][2] = {{"process_name", program}, {"thread_name", name}};
    for (size_t i = 0; i < G_N_ELEMENTS(labels); i++) {
        open_record(out, "M", labels[i][0], thread);
        append_microseconds(out, "ts", 0);
        json_open(json_key(out, "args"), '{');
        json_string(json_key(out, "name"), labels[i][1]);
        text_add(out, "}}");
    }
}

static void append_counter(struct series *series, const struct event *event, void *context)
{
    GString *out = context;
    open_record(out, "C", series->name, event->thread);
    append_microseconds(out, "ts", event->time_ns);
    json_open(json_key(out, "args"), '{');
    json_double(json_key(out, "value"), series->value);
    text_add(out, "}}");
}

static char *stack_as_json(const struct stack *stack)
{
    GString *json = g_string_new("[");
    g_autoptr(GString) frame = g_string_new(NULL);
    for (uint32_t i = 0; i < stack->depth; i++) {
        frame_append_text(g_string_truncate(frame, 0), stack->frames[i]);
        json_string(json, frame->str);
    }
    return g_string_free(g_string_append_c(json, ']'), FALSE);
}

static const char *phase_of(enum event_kind kind)
{
    switch (kind) {
    case EVENT_CALL:
        return "B";
    case EVENT_RETURN:
        return "E";
    case EVENT_SYSCALL:
        return "X";
    default:
        return "i";
    }
}

static void append_title(GString *title, const struct event *event)
{
    if (event->detail != NULL) {
        text_add(title, event->detail->name);
        if (event->kind == EVENT_SYNC) {
            sync_append_operand(title, event->sync);
        }
        return;
    }
    if (event_is_access(event)) {
        event_append_field(title, event, VIEW_PLAIN);
    }
    g_autofree char *name = object_field_name(event->object, title->str, VIEW_PLAIN);
    g_string_printf(title, "%s %s", event_kind_name(event->kind), name);
}

static void append_event(GString *out, struct trace *trace, const struct event *event, const char *stack,
                         GString *scratch)
{
    const char *phase = phase_of(event->kind);
    append_title(g_string_truncate(scratch, 0), event);
    open_record(out, phase, scratch->str, event->thread);
    json_string(json_key(out, "cat"), event_kind_name(event->kind == EVENT_RETURN ? EVENT_CALL : event->kind));
    append_microseconds(out, "ts", phase[0] == 'X' ? event_start_ns(event) : event->time_ns);
    if (phase[0] == 'X') {
        append_microseconds(out, "dur", event->detail->duration_ns);
    } else if (phase[0] == 'i') {
        json_string(json_key(out, "s"), "t");
    }
    /* Viewers merge the arguments of a slice's two ends. */
    const bool ends = event->kind == EVENT_RETURN;
    json_open(json_key(out, "args"), '{');
    json_unsigned(json_key(out, ends ? "return_seq" : "seq"), event->seq);
    event_append_goroutine_json(out, event);
    event_append_description(g_string_truncate(scratch, 0), trace, event);
    json_string(json_key(out, ends ? "returned" : "what"), scratch->str);
    if (!ends && stack_user_position(event->stack) != 0) {
        g_autofree char *site = site_with_via(event->stack, event_is_access(event) ? event->via : ACCESS_VIA_CPU);
        json_string(json_key(out, "site"), site);
    }
    if (event->locks != NULL) {
        held_locks_append_json(out, event->locks);
    }
    if (!ends) {
        text_add(json_key(out, "stack"), stack);
    }
    text_add(out, "}}");
}

bool export_perfetto(const struct export_job *job, GError **error)
{
    (void)error;
    GString *out = job->output->text;
    g_autoptr(GHashTable) named = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) stacks = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GString) scratch = g_string_new(NULL);
    struct series_set counters;
    series_set_init(&counters, MOST_COUNTERS);

    text_add(out, "{\"traceEvents\":[");
    struct event_reader *reader = event_reader_create(job->trace, job->filter);
    for (const struct event *event = event_reader_next(reader); event != NULL && output_drain(job->output);
         event = event_reader_next(reader)) {
        if (g_hash_table_add(named, (void *)event->thread)) {
            append_track_names(out, event->thread);
        }
        if (!g_hash_table_contains(stacks, event->stack)) {
            g_hash_table_insert(stacks, (void *)event->stack, stack_as_json(event->stack));
        }
        append_event(out, job->trace, event, g_hash_table_lookup(stacks, event->stack), scratch);
        series_set_add(&counters, event, append_counter, out);
    }
    event_reader_destroy(reader);
    text_add(out, "\n],\"displayTimeUnit\":\"ns\",\"otherData\":{");
    verdict_append_json(out, job->trace);
    text_add(out, "}}\n");

    if (counters.overflowed) {
        complain("warning: the export has counters for only the first %u fields; choose the fields that you need with "
                 "--object or --field",
                 MOST_COUNTERS);
    }
    series_set_deinit(&counters);
    return true;
}
