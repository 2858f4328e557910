#include "print/frame_damage.h"

#include "base/output.h"
#include "print/event_text.h"
#include "print/frame.h"
#include "symbols/frame_layout.h"
#include "trace/query/reader.h"

#define WORDS_LISTED 4U

/* Appends "past the end of buf, char[16]" after the lead, if that is known. */
static bool append_source(GString *out, const struct event *event, const char *lead)
{
    const char *layout = event->object->class->frame_layout;
    g_autofree char *source = NULL;
    for (uint32_t i = 0; i < event->stack->depth && source == NULL; i++) {
        const struct frame *frame = event->stack->frames[i];
        source = frame->in_libc ? NULL : frame_layout_source(layout, frame->offset, false);
    }
    const bool is_guess = source == NULL;
    source = is_guess ? frame_layout_source(layout, 0, true) : source;
    if (source != NULL) {
        text_add(out, lead);
        text_add(out, is_guess ? "perhaps past the end of " : "past the end of ");
        text_safe(out, source);
    }
    return source != NULL;
}

void frame_damage_append(GString *out, const struct event *event, size_t indent)
{
    if (event_is_store(event) && event->object->class->frame_layout != NULL) {
        g_autofree char *lead = g_strnfill(indent, ' ');
        text_add(out, append_source(out, event, lead) ? "\n" : "");
    }
}

static void append_sentence(GString *out, const struct event *event, bool colour)
{
    const struct object *object = event->object;
    text_add(out,
             frame_layout_is_canary(object->class->frame_layout) ? "The stack canary of " : "The return address of ");
    colour_text(out, colour, COLOUR_BOLD, object->name);
    text_add(out, " was ");
    colour_text(out, colour, COLOUR_RED, "overwritten");
    g_string_append_printf(out, " at event %" G_GUINT64_FORMAT, event->seq);
    const struct frame *frame = stack_user_frame(event->stack);
    if (frame != NULL) {
        text_add(out, " by ");
        frame_append_text(out, frame);
    }
    stack_append_via(out, event->stack, event->via);
    append_source(out, event, ", ");
    text_add(out, ".\n");
}

static void append_first_store(GString *out, struct trace *trace, const struct object *object, bool colour)
{
    const struct event_filter filter = {.kinds = 1U << EVENT_WRITE | 1U << EVENT_UPDATE, .from = object->watch_seq};
    struct event_reader *reader = event_reader_create(trace, &filter);
    const struct event *event = event_reader_next(reader);
    while (event != NULL && event->object != object) {
        event = event_reader_next(reader);
    }
    if (event != NULL) {
        append_sentence(out, event, colour);
    }
    event_reader_destroy(reader);
}

void frame_damage_append_summary(GString *out, struct trace *trace, bool colour)
{
    const GPtrArray *objects = trace_objects(trace);
    g_autoptr(GPtrArray) damaged = g_ptr_array_new();
    for (guint i = 0; i < objects->len; i++) {
        const struct object *object = objects->pdata[i];
        if (object->class->frame_layout != NULL && object->writes + object->updates != 0) {
            g_ptr_array_add(damaged, (gpointer)object);
        }
    }
    /* The canary comes after its return address, but is hit first. */
    for (guint shown = 0; shown < MIN(damaged->len, WORDS_LISTED); shown++) {
        append_first_store(out, trace, damaged->pdata[damaged->len - 1 - shown], colour);
    }
    if (damaged->len > WORDS_LISTED) {
        text_add(out, "The same happened in earlier calls; `ichnaea log --kind write` lists all these writes.\n");
    }
}
