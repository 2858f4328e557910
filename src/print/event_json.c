#include "print/event_json.h"

#include "base/json.h"
#include "print/arguments.h"
#include "print/frame.h"
#include "print/sync_text.h"
#include "trace/model/string_routines.h"
#include "trace/model/tables.h"

struct cached_json {
    size_t length;
    char text[];
};

static const struct cached_json *json_of_frame(struct trace *trace, const struct frame *frame)
{
    struct cached_json *cached = id_map_get(&trace->frame_json, frame->index);
    if (cached == NULL) {
        g_autoptr(GString) text = g_string_new(NULL);
        frame_append_json(text, frame);
        cached = arena_alloc(&trace->arena, sizeof *cached + text->len);
        cached->length = text->len;
        memcpy(cached->text, text->str, text->len);
        id_map_put(&trace->frame_json, frame->index, cached);
    }
    return cached;
}

void stack_append_json(GString *out, struct trace *trace, const struct stack *stack)
{
    struct stack_json *recent = &trace->stack_json[stack->index % STACK_JSON_SLOTS];
    json_separate(out);
    if (recent->stack == stack) {
        text_bytes(out, recent->text, recent->length);
        return;
    }
    const size_t start = out->len;
    json_open(out, '[');
    for (uint32_t i = 0; i < stack->depth; i++) {
        const struct cached_json *frame = json_of_frame(trace, stack->frames[i]);
        json_separate(out);
        text_bytes(out, frame->text, frame->length);
    }
    json_close(out, ']');
    if (out->len - start <= STACK_JSON_LONGEST) {
        g_free(recent->text);
        *recent = (struct stack_json){stack, g_memdup2(out->str + start, out->len - start), out->len - start};
    }
}

static void append_flag(GString *out, const char *key, bool set)
{
    if (set) {
        json_bool(json_key(out, key), true);
    }
}

struct decoding {
    GString *out;
    const struct event *event;
    struct value_scope scope;
    unsigned leaves;
};

static bool decode_leaf(const struct leaf *leaf, void *context)
{
    enum { MOST_LEAVES = 16 };
    struct decoding *decoding = context;
    const struct event *event = decoding->event;
    GString *out = decoding->out;
    struct leaf_values values;
    if (!leaf_values_init(&values, leaf, event)) {
        return false;
    }
    if (decoding->leaves == 0) {
        json_open(json_key(out, "decoded"), '[');
    }
    json_open(out, '{');
    json_optional_string(out, "field", leaf->path[0] != '\0' ? leaf->path : NULL);
    value_append_json(json_key(out, event->kind == EVENT_READ ? "value" : "old"), &decoding->scope, &values.part,
                      values.before);
    if (event->kind != EVENT_READ) {
        value_append_json(json_key(out, "new"), &decoding->scope, &values.part, values.after);
    }
    json_close(out, '}');
    return ++decoding->leaves < MOST_LEAVES;
}

static void append_values(GString *out, struct trace *trace, const struct event *event)
{
    if (event->kind == EVENT_READ) {
        json_hex(json_key(out, "value"), event->before, event->kept);
    } else {
        json_hex(json_key(out, "old"), event->before, event->kept);
        json_hex(json_key(out, "new"), event->after, event->kept);
    }
    if (event->loaded != NULL) {
        json_hex(json_key(out, "loaded"), event->loaded, event->kept);
    }
    append_flag(out, "truncated", event->kept < event->size);

    struct decoding decoding = {out, event, value_scope_of(trace, event), 0};
    if (event->object->class->type != NULL && !(event->flags & EVENT_OUTSIDE)) {
        event_visit_leaves(event, VIEW_LAYOUT, decode_leaf, &decoding);
    }
    if (decoding.leaves != 0) {
        json_close(out, ']');
    }
}

/* `field` holds the path in VIEW_LAYOUT. */
static void append_plain_field(GString *out, GString *field, const struct event *event)
{
    if (!event->object->class->type->has_plain_parts) {
        return;
    }
    const size_t start = g_string_append_c(field, '\0')->len;
    event_append_field(field, event, VIEW_PLAIN);
    if (strcmp(field->str, field->str + start) != 0) {
        json_string(json_key(out, "plain_field"), field->str + start);
    }
}

static void append_access(GString *out, struct trace *trace, const struct event *event)
{
    if (event_append_field(g_string_truncate(trace->scratch, 0), event, VIEW_LAYOUT)) {
        json_string(json_key(out, "field"), trace->scratch->str);
        append_plain_field(out, trace->scratch, event);
    }
    if (event->kept != 0) {
        append_values(out, trace, event);
    }
}

static void append_access_flags(GString *out, const struct trace *trace, const struct event *event)
{
    append_flag(out, "atomic", event->flags & EVENT_ATOMIC);
    append_flag(out, "freed", event->flags & EVENT_FREED);
    append_flag(out, "outside", event->flags & EVENT_OUTSIDE);
    append_flag(out, "inferred", event->flags & EVENT_INFERRED);
    append_flag(out, "late", event->flags & EVENT_LATE);
    append_flag(out, "break", event->flags & EVENT_BREAK);
    append_flag(out, "over_read", event_may_over_read(event) && !object_has_only_misuse(trace, event->object));
    append_flag(out, "held", event->flags & EVENT_HELD);
    if (trace->summary.config.options & OPTION_LOCKS && event->kind != EVENT_UNSEEN) {
        held_locks_append_json(out, event->locks);
    }
}

static void append_io(GString *out, const struct event *event)
{
    const struct event_detail *detail = event->detail;
    json_optional_string(out, "path", detail->path);
    json_optional_string(out, "new_path", detail->new_path);
    if (detail->file_offset != IO_UNKNOWN) {
        json_unsigned(json_key(out, "offset"), detail->file_offset);
    }
    if (detail->length != IO_UNKNOWN) {
        json_unsigned(json_key(out, "length"), detail->length);
    }
    if (event->object != NULL) {
        json_string(json_key(out, "object"), event->object->name);
        json_unsigned(json_key(out, "id"), event->object->id);
    }
}

static void append_kernel_fields(GString *out, const struct event_detail *detail)
{
    json_open(json_key(out, "fields"), '{');
    for (uint32_t i = 0; i < detail->field_count; i++) {
        json_untrusted_key(out, detail->fields[i].name);
        if (detail->fields[i].is_number) {
            text_add(out, detail->fields[i].value);
        } else {
            json_string(out, detail->fields[i].value);
        }
    }
    json_close(out, '}');
}

static void append_signal(GString *out, const struct event *event)
{
    const struct event_detail *detail = event->detail;
    append_flag(out, "caught", event->flags & EVENT_CAUGHT);
    if (signal_has_address(detail)) {
        json_address(json_key(out, "address"), detail->address);
    }
    if (detail->arg_count == CRASH_REGISTERS) {
        json_open(json_key(out, "registers"), '{');
        for (unsigned i = 0; i < CRASH_REGISTERS; i++) {
            json_address(json_key(out, register_name(i)), detail->args[i]);
        }
        json_close(out, '}');
    }
}

void event_append_detail_json(GString *out, struct trace *trace, const struct event *event)
{
    const enum event_kind kind = event->kind;
    json_string(json_key(out, "name"), event->detail->name);
    if (kind == EVENT_PROBE || kind == EVENT_CALL || kind == EVENT_SYSCALL) {
        event_append_arguments_json(out, trace, event);
    }
    if (kind == EVENT_RETURN || kind == EVENT_SYSCALL) {
        event_append_result_json(out, trace, event);
    }
    if (kind == EVENT_SYSCALL) {
        append_io(out, event);
        append_flag(out, "late", event->flags & EVENT_LATE);
    } else if (kind == EVENT_KERNEL) {
        append_kernel_fields(out, event->detail);
    } else if (kind == EVENT_SIGNAL) {
        append_signal(out, event);
    } else if (kind == EVENT_SYNC) {
        sync_append_json(out, event);
    }
}

void event_append_notes_json(GString *out, const struct trace *trace, const struct event *event)
{
    const struct type *type = event->object->class->type;
    if (event_is_access(event)) {
        append_access_flags(out, trace, event);
        return;
    }
    if (event->kind == EVENT_WATCH) {
        json_optional_string(out, "type", type != NULL ? type->name : NULL);
    } else if (event->flags & (EVENT_FREED | EVENT_AT_EXIT)) {
        json_string(json_key(out, "cause"), event->flags & EVENT_AGAIN   ? "double free"
                                            : event->flags & EVENT_FREED ? "free"
                                                                         : "exit");
    }
    append_flag(out, "late", event->flags & EVENT_LATE);
}

static void append_object(GString *out, struct trace *trace, const struct event *event)
{
    const struct object *object = event->object;
    if (event->kind <= EVENT_UPDATE) {
        json_open(json_key(out, "via"), '"');
        via_append_text(out, event->via);
        json_close(out, '"');
    }
    json_string(json_key(out, "object"), object->name);
    json_unsigned(json_key(out, "id"), object->id);
    json_address(json_key(out, "address"), event_address(event));
    json_signed(json_key(out, "offset"), event_offset(event));
    json_unsigned(json_key(out, "size"), event->size);
    if (event_is_access(event)) {
        append_access(out, trace, event);
    }
    event_append_notes_json(out, trace, event);
    if (event_misuse(event) != MISUSE_NONE && object->allocated_by != NULL) {
        stack_append_json(json_key(out, "allocated_by"), trace, object->allocated_by);
    }
    if (event_misuse(event) != MISUSE_NONE && object->freed_by != NULL) {
        stack_append_json(json_key(out, "freed_by"), trace, object->freed_by);
    }
}

void event_append_goroutine_json(GString *out, const struct event *event)
{
    if (event->goroutine != 0) {
        json_unsigned(json_key(out, "goroutine"), event->goroutine - 1);
    }
}

void event_append_json(GString *out, struct trace *trace, const struct event *event)
{
    json_open(out, '{');
    json_unsigned(json_key(out, "seq"), event->seq);
    json_unsigned(json_key(out, "time_ns"), event->time_ns);
    json_unsigned(json_key(out, "pid"), event->thread->pid);
    json_unsigned(json_key(out, "tid"), event->thread->tid);
    event_append_goroutine_json(out, event);
    json_string(json_key(out, "kind"), event_kind_name(event->kind));
    if (event->detail != NULL) {
        event_append_detail_json(out, trace, event);
    } else {
        append_object(out, trace, event);
    }
    if (stack_user_position(event->stack) != 0) {
        const struct cached_json *site = json_of_frame(trace, stack_user_frame(event->stack));
        text_bytes(json_key(out, "site"), site->text, site->length);
    }
    stack_append_json(json_key(out, "stack"), trace, event->stack);
    json_close(out, '}');
}
