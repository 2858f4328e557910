/* Each function appends its cells in the order of `header`. */
#include "analysis/names.h"
#include "base/error.h"
#include "base/json.h"
#include "export/csv_cell.h"
#include "export/decoded.h"
#include "export/export.h"
#include "print/event_json.h"
#include "print/frame.h"
#include "trace/query/run.h"

static const char header[] = "run,host,outcome,ending,complete,"
                             "seq,time_ns,pid,tid,goroutine,program,"
                             "kind,count,object,object_id,"
                             "field,address,offset,size,"
                             "old_value,new_value,old_bytes,new_bytes,"
                             "via,name,detail,"
                             "site,function,file,line,module,stack\n";

enum { MOMENT_CELLS = 6, OBJECT_CELLS = 2, RANGE_CELLS = 4, VALUE_CELLS = 4, DETAIL_CELLS = 2, PLACE_CELLS = 6 };

/* Spreadsheets and CSV libraries limit the size of a cell. */
enum { LONGEST_VALUE = 4096 };

enum { BUILD_ID_DIGITS = 16, CACHED_STACKS = 4096 };

struct csv_export {
    struct trace *trace;
    GString *out;
    GString *run_cells;
    GString *scratch;
    struct place_cells {
        const struct stack *stack;
        GString *text;
    } places[CACHED_STACKS];
};

static void append_run(GString *out, struct trace *trace)
{
    static const char *const outcomes[] = {
        [OUTCOME_UNKNOWN] = "unknown", [OUTCOME_PASSED] = "passed", [OUTCOME_FAILED] = "failed"};
    const struct run_end end = trace_run_end(trace);
    g_autofree char *id = trace_run_id(trace);
    g_string_append_printf(out, "\"%s\",", id);
    csv_text(out, trace_summary(trace)->host[0]);
    csv_text(out, outcomes[end.outcome]);
    csv_text(out, end.text);
    csv_unsigned(out, trace_summary(trace)->complete);
}

/* Names a place in the code by nothing that depends on where the module was loaded or installed. */
static char *site_key(const struct frame *frame)
{
    if (frame->function != NULL && frame->file != NULL && frame->line != 0) {
        return g_strdup_printf("%s %s:%u", frame->plain_name, frame->file, frame->line);
    }
    if (frame->build_id != NULL) {
        return g_strdup_printf("build-id:%.*s+0x%" G_GINT64_MODIFIER "x", BUILD_ID_DIGITS, frame->build_id,
                               frame->offset);
    }
    if (frame->module != NULL) {
        return g_strdup_printf("%s+0x%" G_GINT64_MODIFIER "x", frame->module, frame->offset);
    }
    return g_strdup("[generated code]");
}

static void append_place(GString *out, const struct stack *stack)
{
    const struct frame *frame = stack_user_frame(stack);
    if (frame == NULL) {
        csv_skip(out, PLACE_CELLS);
        return;
    }
    g_autofree char *key = site_key(frame);
    csv_text(out, key);
    csv_text(out, frame->function);
    csv_text(out, frame->file);
    if (frame->line != 0) {
        csv_unsigned(out, frame->line);
    } else {
        csv_skip(out, 1);
    }
    csv_text(out, frame->module);
    g_autoptr(GString) names = g_string_new(NULL);
    for (uint32_t i = 0; i < stack->depth; i++) {
        g_autofree char *name = function_short_label(stack->frames[i]);
        g_string_append(g_string_append(names, i != 0 ? " < " : ""), name);
    }
    csv_text(out, names->str);
}

static void end_row_with_place(struct csv_export *export, const struct stack *stack)
{
    struct place_cells *cells = &export->places[stack->index % CACHED_STACKS];
    if (cells->stack != stack) {
        cells->stack = stack;
        cells->text = cells->text != NULL ? g_string_truncate(cells->text, 0) : g_string_new(NULL);
        append_place(cells->text, stack);
    }
    text_bytes(export->out, cells->text->str, cells->text->len);
    csv_end_row(export->out);
}

static GString *fresh_scratch(struct csv_export *export)
{
    return g_string_truncate(export->scratch, 0);
}

static void append_moment(GString *out, const struct event *event)
{
    csv_unsigned(out, event->seq);
    csv_unsigned(out, event->time_ns);
    csv_unsigned(out, event->thread->pid);
    csv_unsigned(out, event->thread->tid);
    if (event->goroutine != 0) {
        csv_unsigned(out, event->goroutine - 1);
    } else {
        csv_skip(out, 1);
    }
    csv_text(out, event->thread->program);
}

static void append_action(GString *out, enum event_kind kind, uint64_t count, const struct object *object)
{
    csv_text(out, event_kind_name(kind));
    csv_unsigned(out, count);
    if (object != NULL) {
        csv_text(out, object->name);
        csv_unsigned(out, object->id);
    } else {
        csv_skip(out, OBJECT_CELLS);
    }
}

static void append_range(struct csv_export *export, const struct event *event)
{
    GString *out = export->out;
    const bool has_field = event_is_access(event) && event_append_field(fresh_scratch(export), event, VIEW_LAYOUT);
    csv_text(out, has_field ? export->scratch->str : NULL);
    text_address(out, event_address(event));
    csv_skip(out, 1);
    text_signed(out, event_offset(event));
    csv_skip(out, 1);
    csv_unsigned(out, event->size);
}

static void append_string_value(struct csv_export *export, const uint8_t *bytes, size_t size)
{
    while (size != 0 && bytes[size - 1] == '\0') {
        size--;
    }
    GString *text = fresh_scratch(export);
    text_bytes(text, bytes, MIN(size, LONGEST_VALUE));
    text_add(text, size > LONGEST_VALUE ? "..." : "");
    csv_text_bytes(export->out, text->str, text->len);
}

static void append_value(struct csv_export *export, const struct event *event, const struct leaf *leaf,
                         const uint8_t *bytes)
{
    const enum type_kind kind = leaf_kind(leaf);
    if (kind == TYPE_ARRAY && leaf->size != 0 && value_is_text(leaf, bytes)) {
        append_string_value(export, bytes, leaf->size);
        return;
    }
    const struct value_scope scope = value_scope_of(export->trace, event);
    GString *text = fresh_scratch(export);
    if (kind != TYPE_OPAQUE && kind < TYPE_POINTER) {
        value_append_json(text, &scope, leaf, bytes);
    }
    const bool is_json_number = text->len != 0 && text->str[0] != '"';
    if (!is_json_number) {
        value_append_text(fresh_scratch(export), &scope, leaf, bytes);
    }
    /* JSON has a 128-bit integer only as bytes. */
    const bool is_number = is_json_number || kind == TYPE_SIGNED || kind == TYPE_UNSIGNED;
    (is_number ? csv_number : csv_text)(export->out, text->str);
}

/* The brackets keep a spreadsheet from reading the digits as a number. */
static void append_bytes(GString *out, const struct event *event, const uint8_t *bytes)
{
    if (bytes != NULL && event->kept != 0) {
        const uint32_t shown = MIN(event->kept, LONGEST_VALUE);
        text_add(out, "<");
        text_hex(out, bytes, shown);
        text_add(out, shown < event->size ? "...>" : ">");
    }
    csv_skip(out, 1);
}

static void append_values(struct csv_export *export, const struct event *event)
{
    struct sole_value sole;
    const bool has_value = event_sole_value(event, &sole);
    for (size_t i = 0; i < G_N_ELEMENTS(sole.values); i++) {
        if (has_value && sole.values[i] != NULL) {
            append_value(export, event, &sole.leaf, sole.values[i]);
        } else {
            csv_skip(export->out, 1);
        }
    }
    append_bytes(export->out, event, event->before);
    append_bytes(export->out, event, event->after);
}

static void append_via(struct csv_export *export, enum event_kind kind, uint16_t via)
{
    via_append_text(fresh_scratch(export), via);
    csv_text(export->out, kind <= EVENT_UPDATE ? export->scratch->str : NULL);
}

static void append_detail(struct csv_export *export, const struct event *event)
{
    GString *json = fresh_scratch(export);
    json_open(json, '{');
    if (event->detail != NULL) {
        event_append_detail_json(json, export->trace, event);
    } else {
        event_append_notes_json(json, export->trace, event);
    }
    if (event->loaded != NULL) {
        json_hex(json_key(json, "loaded"), event->loaded, event->kept);
    }
    json_close(json, '}');
    csv_text(export->out, event->detail != NULL ? event->detail->name : NULL);
    csv_text(export->out, json->len > strlen("{}") ? json->str : NULL);
}

static void append_event(struct csv_export *export, const struct event *event)
{
    GString *out = export->out;
    text_bytes(out, export->run_cells->str, export->run_cells->len);
    append_moment(out, event);
    append_action(out, event->kind, 1, event->object);
    if (event->detail == NULL) {
        append_range(export, event);
    } else {
        csv_skip(out, RANGE_CELLS);
    }
    if (event_is_access(event)) {
        append_values(export, event);
    } else {
        csv_skip(out, VALUE_CELLS);
    }
    append_via(export, event->kind, event->via);
    append_detail(export, event);
    end_row_with_place(export, event->stack);
}

static void append_count(struct csv_export *export, const struct access_count *count)
{
    GString *out = export->out;
    const uint64_t totals[] = {
        [EVENT_READ] = count->reads, [EVENT_WRITE] = count->writes, [EVENT_UPDATE] = count->updates};
    for (enum event_kind kind = EVENT_READ; kind <= EVENT_UPDATE; kind++) {
        if (totals[kind] != 0) {
            text_bytes(out, export->run_cells->str, export->run_cells->len);
            csv_skip(out, MOMENT_CELLS);
            append_action(out, kind, totals[kind], count->object);
            csv_skip(out, RANGE_CELLS + VALUE_CELLS);
            append_via(export, kind, count->via);
            csv_skip(out, DETAIL_CELLS);
            end_row_with_place(export, count->stack);
        }
    }
}

static void write_rows(struct csv_export *export, const struct export_job *job)
{
    struct event_reader *reader = event_reader_create(job->trace, job->filter);
    for (const struct event *event = event_reader_next(reader); event != NULL && output_drain(job->output);
         event = event_reader_next(reader)) {
        append_event(export, event);
    }
    event_reader_destroy(reader);
    const GPtrArray *counts = trace_counts(job->trace);
    for (unsigned i = 0; i < counts->len && output_drain(job->output); i++) {
        struct access_count count;
        if (event_filter_count(job->filter, counts->pdata[i], &count)) {
            append_count(export, &count);
        }
    }
}

bool export_csv(const struct export_job *job, GError **error)
{
    g_autoptr(GString) run_cells = g_string_new(NULL);
    g_autoptr(GString) scratch = g_string_new(NULL);
    struct csv_export export = {
        .trace = job->trace, .out = job->output->text, .run_cells = run_cells, .scratch = scratch};
    append_run(run_cells, job->trace);
    const bool rows_say_complete = trace_summary(job->trace)->complete;

    /* Excel reads a file as UTF-8 only if it has a byte order mark, but the tools in a pipe do not expect one. */
    text_add(export.out, job->path != NULL ? "\xef\xbb\xbf" : "");
    text_add(export.out, header);
    write_rows(&export, job);
    for (size_t i = 0; i < CACHED_STACKS; i++) {
        if (export.places[i].text != NULL) {
            g_string_free(export.places[i].text, TRUE);
        }
    }
    if (rows_say_complete && !trace_summary(job->trace)->complete) {
        return fail_with(error, "the trace turned out to be damaged after its rows had been marked complete; use an "
                                "intact copy, or export what can be read with --format json");
    }
    return true;
}
