#include "print/event_text.h"

#include "base/output.h"
#include "print/access_text.h"
#include "print/arguments.h"
#include "print/frame.h"
#include "print/frame_damage.h"
#include "print/short_names.h"
#include "print/sync_text.h"
#include "trace/model/allocation.h"
#include "trace/model/fields.h"
#include "trace/model/string_routines.h"
#include "trace/model/tables.h"

enum { KIND_WIDTH = 8, DESCRIPTION_WIDTH = 44, STACK_INDENT = 12 };

void object_append_type(GString *out, const struct object *object)
{
    const struct type *type = object->class->type;
    type_append_short(out, type);
    if (object_is_array_of_type(object)) {
        g_string_append_printf(out, " x %u", object->size / type->size);
    }
    text_add(out, object->class->is_inferred ? " (inferred)" : "");
}

void event_append_styled_description(GString *out, struct trace *trace, const struct event *event,
                                     const struct event_style *style)
{
    if (event->detail != NULL) {
        event_append_detail_text(out, trace, event);
        return;
    }
    const struct object *object = event->object;
    if (event_is_access(event)) {
        access_append_text(out, trace, event, style);
        return;
    }
    object_append_name(out, object, false);
    if (event->kind == EVENT_WATCH) {
        text_add(out, ": ");
        if (object->class->type != NULL) {
            object_append_type(out, object);
            text_add(out, ", ");
        }
        text_counted(out, event->size, "byte");
        text_add(out, " at ");
        text_address(out, object->address);
    } else {
        text_add(out, event->flags & EVENT_AGAIN ? ", DOUBLE FREE" : event->flags & EVENT_FREED ? ", freed" : "");
    }
}

void event_append_description(GString *out, struct trace *trace, const struct event *event)
{
    event_append_styled_description(out, trace, event, &(struct event_style){0});
}

static size_t digits_in(uint64_t number)
{
    size_t digits = 1;
    for (; number >= 10; number /= 10) {
        digits++;
    }
    return digits;
}

void event_append_heading(GString *out, const struct trace *trace, const struct event *event, bool colour)
{
    enum { SEQ_WIDTH = 4, ID_WIDTH = 7, MICROSECOND_DIGITS = 6 };
    colour_set(out, colour, COLOUR_DIM);
    size_t start = out->len;
    text_unsigned(out, event->seq);
    text_align_right(out, start, MAX(SEQ_WIDTH, digits_in(trace->summary.events)));

    const uint64_t microseconds = event->time_ns / 1000;
    start = out->len;
    text_unsigned(out, microseconds / 1000000);
    text_align_right(out, start, 2 + digits_in(MAX(trace->summary.duration_ns, event->time_ns) / 1000000000));
    text_bytes(out, ".00000", 1 + MICROSECOND_DIGITS - digits_in(microseconds % 1000000));
    text_unsigned(out, microseconds % 1000000);

    start = out->len;
    if (trace->processes->len > 1) {
        text_unsigned(out, event->thread->pid);
        text_add(out, "/");
    }
    text_unsigned(out, event->thread->tid);
    text_align_right(out, start, trace->processes->len > 1 ? 2 * (ID_WIDTH + 1) : ID_WIDTH + 1);
    if (event->goroutine != 0) {
        start = out->len;
        text_add(out, " g");
        text_unsigned(out, event->goroutine - 1);
        text_align_left(out, start, ID_WIDTH);
    }
    colour_set(out, colour, COLOUR_NONE);
    text_add(out, "  ");
}

void event_append_kind(GString *out, const struct event *event, bool colour)
{
    static const enum colour colours[EVENT_KIND_COUNT] = {
        [EVENT_READ] = COLOUR_GREEN, [EVENT_WRITE] = COLOUR_YELLOW, [EVENT_UPDATE] = COLOUR_YELLOW,
        [EVENT_UNSEEN] = COLOUR_RED, [EVENT_WATCH] = COLOUR_DIM,    [EVENT_UNWATCH] = COLOUR_DIM,
        [EVENT_MARK] = COLOUR_BOLD,  [EVENT_PROBE] = COLOUR_BLUE,   [EVENT_KERNEL] = COLOUR_BLUE,
        [EVENT_CALL] = COLOUR_BLUE,  [EVENT_RETURN] = COLOUR_BLUE,  [EVENT_SYSCALL] = COLOUR_BLUE,
        [EVENT_SIGNAL] = COLOUR_RED, [EVENT_SYNC] = COLOUR_DIM,
    };
    const bool alarming = event_misuse(event) != MISUSE_NONE ||
                          (event_is_access(event) && (event->flags & EVENT_BREAK || event->loaded != NULL));
    const size_t start = out->len;
    colour_text(out, colour, alarming ? COLOUR_RED : colours[event->kind % EVENT_KIND_COUNT],
                event_kind_name(event->kind));
    text_align_left(out, start, KIND_WIDTH);
}

static void append_indent(GString *out, size_t indent)
{
    memset(text_extend(out, indent), ' ', indent);
}

void stack_append_text(GString *out, const struct stack *stack, size_t indent, bool colour)
{
    for (uint32_t i = 0; i < stack->depth; i++) {
        struct frame in_full = *stack->frames[i];
        in_full.plain_name = in_full.function;
        in_full.file = in_full.path;
        append_indent(out, indent);
        colour_set(out, colour && in_full.in_system, COLOUR_DIM);
        g_string_append_printf(out, "#%-2u ", i);
        frame_append_text(out, &in_full);
        text_add(out, in_full.inlined ? " [inlined]" : "");
        colour_set(out, colour && in_full.in_system, COLOUR_NONE);
        text_add(out, "\n");
    }
}

static void append_user_frame(GString *out, const struct frame *frame, bool colour)
{
    colour_set(out, colour, COLOUR_CYAN);
    frame_append_text(out, frame);
    colour_set(out, colour, COLOUR_NONE);
}

static void append_library_entry(GString *out, const struct stack *stack)
{
    const struct frame *entry = stack_library_entry(stack);
    const char *name = entry == stack->frames[0] ? stack_string_routine(stack) : NULL;
    name = name != NULL ? name : entry->plain_name != NULL ? entry->plain_name : entry->module;
    const size_t start = out->len;
    name_append_short(out, name != NULL ? name : "?");
    g_string_truncate(out, start + strcspn(out->str + start, "<"));
    if (!entry->in_libc && entry->plain_name != NULL && entry->module != NULL &&
        g_strcmp0(entry->module, stack_user_frame(stack)->module) != 0) {
        text_safe(g_string_append(out, " ("), entry->module);
        text_add(out, ")");
    }
}

void stack_append_via(GString *out, const struct stack *stack, uint16_t via)
{
    const struct frame *entry = stack_library_entry(stack);
    if (via != ACCESS_VIA_CPU) {
        via_append_text(g_string_append(out, " via "), via);
    }
    if (entry != NULL && (via == ACCESS_VIA_CPU || !entry->in_libc)) {
        append_library_entry(g_string_append(out, via == ACCESS_VIA_CPU ? " via " : " in "), stack);
    }
}

static void append_block_call(GString *out, const char *verb, uint64_t seq, const struct stack *stack,
                              const struct frame *frame, const struct event_style *style)
{
    append_indent(out, STACK_INDENT);
    text_add(out, verb);
    if (seq != 0) {
        g_string_append_printf(out, " at event %" G_GUINT64_FORMAT, seq);
    }
    if (frame != NULL) {
        text_add(out, " by ");
        append_user_frame(out, frame, style->colour);
    }
    text_add(out, "\n");
    if (style->stacks) {
        stack_append_text(out, stack, STACK_INDENT + 2, style->colour);
    }
}

static void append_block_life(GString *out, const struct event *event, const struct event_style *style)
{
    const struct object *object = event->object;
    if (object->allocated_by != NULL) {
        append_block_call(out, "allocated", object->watch_seq, object->allocated_by, object_allocating_frame(object),
                          style);
    }
    if (object->freed_by != NULL) {
        append_block_call(out, object->unwatch_seq > event->seq ? "later freed" : "freed", object->unwatch_seq,
                          object->freed_by, stack_user_frame(object->freed_by), style);
    }
}

static void append_registers(GString *out, const struct event_detail *detail)
{
    enum { IN_A_LINE = 4, WIDTH = 24 };
    for (unsigned i = 0; i < CRASH_REGISTERS; i++) {
        append_indent(out, i % IN_A_LINE == 0 ? STACK_INDENT : 0);
        const size_t start = out->len;
        g_string_append_printf(out, "%-3s ", register_name(i));
        text_address(out, detail->args[i]);
        if (i % IN_A_LINE == IN_A_LINE - 1 || i == CRASH_REGISTERS - 1) {
            text_add(out, "\n");
        } else {
            text_align_left(out, start, WIDTH);
        }
    }
}

void event_append_ending(GString *out, size_t start, const struct event *event, const struct event_style *style)
{
    const struct frame *allocating = event->kind == EVENT_WATCH ? object_allocating_frame(event->object) : NULL;
    const struct frame *frame = allocating != NULL ? allocating : stack_user_frame(event->stack);
    const bool by_kernel = event_is_access(event) && event->via != ACCESS_VIA_CPU;
    if (frame != NULL || by_kernel || event->kind == EVENT_UNSEEN) {
        text_align_left(out, start, DESCRIPTION_WIDTH);
        text_add(out, event->kind == EVENT_UNSEEN ? "  no recorded writer" : "  ");
    }
    if (frame != NULL) {
        append_user_frame(out, frame, style->colour);
    }
    if (event_is_access(event)) {
        stack_append_via(out, event->stack, event->via);
        text_add(out, event->flags & EVENT_INFERRED ? " (inferred)" : "");
    } else if (event->kind == EVENT_SYSCALL && stack_frame_outside_libc(event->stack) != frame) {
        stack_append_via(out, event->stack, ACCESS_VIA_CPU);
    }
    if (event->locks != NULL) {
        held_locks_append_text(g_string_append(out, ", holding "), event->locks);
    }
    text_add(out, event->flags & EVENT_LATE ? " (late)\n" : "\n");
    if (style->stacks) {
        stack_append_text(out, event->stack, STACK_INDENT, style->colour);
    }
    if (event_misuse(event) != MISUSE_NONE) {
        append_block_life(out, event, style);
    }
    if (event->kind == EVENT_SIGNAL && event->detail->arg_count == CRASH_REGISTERS) {
        append_registers(out, event->detail);
    }
    frame_damage_append(out, event, STACK_INDENT);
}

void event_append_text(GString *out, struct trace *trace, const struct event *event, const struct event_style *style)
{
    event_append_heading(out, trace, event, style->colour);
    event_append_kind(out, event, style->colour);
    const size_t start = out->len;
    event_append_styled_description(out, trace, event, style);
    event_append_ending(out, start, event, style);
}
