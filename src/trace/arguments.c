#include "trace/arguments.h"

#include "base/text.h"
#include "trace/pointees.h"

const struct parameter *event_parameter(const struct event *event, uint32_t index)
{
    const struct point *point = event->detail->point;
    if (point == NULL || index >= point->parameter_count ||
        (event->kind == EVENT_PROBE && point->parameter_count != event->detail->arg_count)) {
        return NULL;
    }
    return &point->parameters[index];
}

bool event_argument_is_signed(const struct event *event, uint32_t index)
{
    const struct parameter *parameter = event_parameter(event, index);
    if (event->kind == EVENT_PROBE) {
        return event->detail->point != NULL && event->detail->point->signed_args >> index & 1;
    }
    return parameter == NULL || parameter->type == NULL || parameter->type->is_signed;
}

static void append_register(GString *out, const struct value_scope *scope, const struct type *type, uint64_t value,
                            bool is_signed)
{
    if (type != NULL && type->kind != TYPE_OPAQUE) {
        const struct leaf leaf = register_leaf(type);
        value_append_text(out, scope, &leaf, (const uint8_t *)&value);
    } else if (is_signed && (int64_t)value < 0 && (int64_t)value >= INT32_MIN) {
        text_signed(out, (int64_t)value);
    } else if (value <= UINT32_MAX) {
        text_unsigned(out, value);
    } else {
        g_autoptr(GString) name = g_string_new(NULL);
        pointee_append_name(name, scope, value);
        text_safe(out, name->str);
    }
}

static void append_arguments(GString *out, const struct value_scope *scope, const struct event *event)
{
    const struct event_detail *detail = event->detail;
    text_add(out, "(");
    for (uint32_t i = 0; i < detail->arg_count; i++) {
        const struct parameter *parameter = event_parameter(event, i);
        text_add(out, i != 0 ? ", " : "");
        if (parameter != NULL && parameter->name != NULL) {
            text_safe(out, parameter->name);
            text_add(out, "=");
        }
        if (detail->unreadable_args >> i & 1) {
            text_add(out, "<unreadable>");
        } else {
            append_register(out, scope, parameter != NULL ? parameter->type : NULL, detail->args[i],
                            event_argument_is_signed(event, i));
        }
    }
    text_add(out, ")");
}

static void append_duration(GString *out, uint64_t duration_ns)
{
    text_add(out, " [");
    text_duration(out, duration_ns);
    text_add(out, "]");
}

static void append_return(GString *out, const struct value_scope *scope, const struct event *event)
{
    const struct point *point = event->detail->point;
    if (event->flags & EVENT_UNWOUND) {
        text_add(out, " left by longjmp or an exception");
    } else if (point == NULL || point->result != NULL || !point->has_prototype) {
        const struct type *type = point != NULL ? point->result : NULL;
        text_add(out, " = ");
        if (type != NULL && type->kind == TYPE_OPAQUE) {
            text_add(out, "(");
            text_safe(out, type->name);
            text_add(out, ")");
        } else {
            append_register(out, scope, type, (uint64_t)event->detail->result, true);
        }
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
    text_safe(out, detail->name);
    if (event->kind == EVENT_PROBE || event->kind == EVENT_CALL) {
        append_arguments(out, &scope, event);
    } else if (event->kind == EVENT_RETURN) {
        append_return(out, &scope, event);
    } else if (event->kind == EVENT_SYSCALL) {
        append_syscall(out, event);
    } else if (event->kind == EVENT_SIGNAL && detail->address != 0) {
        text_add(out, " at ");
        text_address(out, detail->address);
    }
    for (uint32_t i = 0; i < detail->field_count; i++) {
        text_add(out, " ");
        text_safe(out, detail->fields[i].name);
        text_add(out, "=");
        text_safe(out, detail->fields[i].value);
    }
}
