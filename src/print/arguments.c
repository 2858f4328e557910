#include "print/arguments.h"

#include "base/json.h"
#include "print/short_names.h"
#include "print/sync_text.h"

/* Which of a variadic function's registers hold arguments is not known, so they go by their own names. */
static const char *spare_register_name(const struct event *event, uint32_t from_end)
{
    static const char *const names[] = {"r9", "r8", "rcx", "rdx", "rsi", "rdi"};
    const struct point *point = event->detail->point;
    const bool is_variadic = event->kind == EVENT_CALL && point != NULL && point->parameter_count != 0;
    return is_variadic && from_end < G_N_ELEMENTS(names) ? names[from_end] : NULL;
}

static void append_arguments(GString *out, const struct value_scope *scope, const struct event *event)
{
    const struct point *point = event->detail->point;
    const bool has_more = event->kind == EVENT_CALL && point != NULL && !point->has_prototype;
    struct passed_value arguments[EVENT_MAX_ARGS];
    const uint32_t count = event_arguments(event, arguments);
    text_add(out, "(");
    for (uint32_t i = 0; i < count; i++) {
        const bool is_spare = arguments[i].name == NULL && arguments[i].type == NULL;
        const char *name = is_spare ? spare_register_name(event, count - 1 - i) : arguments[i].name;
        text_add(out, i != 0 ? ", " : "");
        if (name != NULL) {
            text_safe(out, name);
            text_add(out, "=");
        }
        if (event->kind == EVENT_PROBE && arguments[i].words == NULL) {
            text_add(out, "<unreadable>");
        } else {
            passed_value_append_text(out, scope, &arguments[i]);
        }
        text_add(out, has_more && i + 1 == point->parameter_count ? ", ..." : "");
    }
    text_add(out, ")");
}

/* Whether the result is an unknown integer. The optimiser may have dropped it; if not, it is in rax. */
static bool may_be_in_rax(const struct passed_value *result)
{
    return result->words == NULL && passed_value_is_integer(result);
}

static void append_duration(GString *out, uint64_t duration_ns)
{
    text_add(out, " [");
    text_duration(out, duration_ns);
    text_add(out, "]");
}

static void append_return(GString *out, const struct value_scope *scope, const struct event *event)
{
    struct passed_value result;
    if (event_result(event, &result)) {
        text_add(out, " = ");
        passed_value_append_text(out, scope, &result);
        if (may_be_in_rax(&result)) {
            const struct passed_value rax = {.words = (const uint64_t *)&event->detail->result, .is_signed = true};
            text_add(out, " (rax=");
            passed_value_append_text(out, scope, &rax);
            text_add(out, ")");
        }
    } else if (event->flags & EVENT_UNWOUND) {
        text_add(out, " left by longjmp or an exception");
    }
    append_duration(out, event->detail->duration_ns);
}

static void append_path(GString *out, const char *before, const char *path)
{
    if (path != NULL) {
        text_add(out, before);
        text_quoted(out, path, strlen(path));
    }
}

static void append_syscall(GString *out, const struct event *event)
{
    enum { LARGEST_ERRNO = 4095 };
    const struct event_detail *detail = event->detail;
    append_path(out, " ", detail->path);
    append_path(out, " to ", detail->new_path);
    if (detail->length != IO_UNKNOWN) {
        text_add(out, " ");
        text_counted(out, detail->length, "byte");
    }
    if (detail->file_offset != IO_UNKNOWN) {
        text_add(out, " at ");
        text_unsigned(out, detail->file_offset);
    }
    if (event->object != NULL) {
        text_add(out, strstr(detail->name, "read") != NULL ? " into " : " from ");
        text_safe(out, event->object->name);
    }
    const bool failed = detail->result < 0 && detail->result >= -LARGEST_ERRNO;
    const char *error = failed ? strerrorname_np((int)-detail->result) : NULL;
    text_add(out, " = ");
    text_signed(out, detail->result);
    if (error != NULL) {
        g_string_append_printf(out, " (%s)", error);
    }
    append_duration(out, detail->duration_ns);
}

void event_append_detail_text(GString *out, struct trace *trace, const struct event *event)
{
    const struct event_detail *detail = event->detail;
    const struct value_scope scope = value_scope_of(trace, event);
    name_append_short(out, detail->name);
    if (event->kind == EVENT_PROBE || event->kind == EVENT_CALL) {
        append_arguments(out, &scope, event);
    } else if (event->kind == EVENT_RETURN) {
        append_return(out, &scope, event);
    } else if (event->kind == EVENT_SYSCALL) {
        append_syscall(out, event);
    } else if (event->kind == EVENT_SYNC) {
        sync_append_operand(out, event->sync);
    } else if (event->kind == EVENT_SIGNAL) {
        if (signal_has_address(detail)) {
            text_address(g_string_append(out, " at "), detail->address);
        }
        text_add(out, event->flags & EVENT_CAUGHT ? ", caught" : "");
    }
    for (uint32_t i = 0; i < detail->field_count; i++) {
        text_add(out, " ");
        text_safe(out, detail->fields[i].name);
        text_add(out, "=");
        text_safe(out, detail->fields[i].value);
    }
}

/* A call's `args` and `parameters` hold its integers alone, so that each keeps its position whatever else is passed. */
static bool is_listed(const struct event *event, const struct passed_value *argument)
{
    return event->kind != EVENT_CALL || passed_value_is_integer(argument);
}

static void append_described(GString *out, const struct value_scope *scope, const struct passed_value *argument)
{
    json_open(out, '{');
    json_optional_string(out, "name", argument->name);
    if (argument->type != NULL) {
        json_string(json_key(out, "type"), argument->type->name);
        passed_value_append_json(json_key(out, "value"), scope, argument);
    }
    json_close(out, '}');
}

void event_append_arguments_json(GString *out, struct trace *trace, const struct event *event)
{
    const struct value_scope scope = value_scope_of(trace, event);
    struct passed_value arguments[EVENT_MAX_ARGS];
    const uint32_t count = event_arguments(event, arguments);
    uint32_t described = 0;
    uint32_t listed = 0; /* the described arguments that are also listed */
    json_open(json_key(out, "args"), '[');
    for (uint32_t i = 0; i < count; i++) {
        const bool is_described = arguments[i].name != NULL || (event->kind == EVENT_CALL && arguments[i].type != NULL);
        described += is_described;
        if (is_listed(event, &arguments[i])) {
            passed_value_append_plain_json(out, &scope, &arguments[i]);
            listed += is_described;
        }
    }
    json_close(out, ']');
    if (listed != 0) {
        json_open(json_key(out, "parameters"), '[');
        for (uint32_t i = 0; i < described; i++) {
            if (is_listed(event, &arguments[i])) {
                append_described(out, &scope, &arguments[i]);
            }
        }
        json_close(out, ']');
    }
    if (event->kind == EVENT_CALL && described != 0) {
        json_open(json_key(out, "arguments"), '[');
        for (uint32_t i = 0; i < described; i++) {
            append_described(out, &scope, &arguments[i]);
        }
        json_close(out, ']');
    }
}

void event_append_result_json(GString *out, struct trace *trace, const struct event *event)
{
    const struct value_scope scope = value_scope_of(trace, event);
    struct passed_value result;
    if (event_result(event, &result)) {
        passed_value_append_plain_json(json_key(out, "result"), &scope, &result);
        if (may_be_in_rax(&result)) {
            json_signed(json_key(out, "rax"), event->detail->result);
        }
    } else if (event->flags & EVENT_UNWOUND) {
        json_bool(json_key(out, "unwound"), true);
    } else {
        json_signed(json_key(out, "result"), event->detail->result);
        json_bool(json_key(out, "void"), true);
    }
    json_unsigned(json_key(out, "duration_ns"), event->detail->duration_ns);
}
