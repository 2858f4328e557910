#include "hunt/finding_output.h"

#include "base/output.h"
#include "hunt/tail_calls.h"
#include "print/event_text.h"
#include "print/frame.h"
#include "print/value.h"
#include "symbols/names.h"
#include "trace/model/allocation.h"
#include "trace/query/reader.h"

#include <inttypes.h>

enum { KIND_WIDTH = 9, DESCRIPTION_WIDTH = 52, MOST_NAMES = 4 };

struct printer {
    GString *out;
    struct inquiry *inquiry;
    const struct finding *finding;
    bool colour;
    GArray *line_seqs;
};

static bool is_culprit_a_write(const struct finding *finding)
{
    return finding->count != 0 && finding_last_link(finding)->write_seq == finding->culprit_seq;
}

static void append_address_name(const struct printer *printer, uint64_t value)
{
    struct code_module *module = code_module_at(printer->inquiry->code, value);
    const struct module_symbol *symbol = module != NULL ? code_map_symbol(module->map, value - module->bias) : NULL;
    if (symbol == NULL || symbol->type == STT_OBJECT || symbol->size == 0) {
        text_address(printer->out, value);
        return;
    }
    g_autofree char *name = symbol_source_name(symbol->name, false);
    text_safe(printer->out, name);
    if (value - module->bias != symbol->address) {
        g_string_append_printf(printer->out, "+%" PRIu64, value - module->bias - symbol->address);
    }
}

static void append_value(const struct printer *printer, const struct link *link, const struct event *event,
                         uint64_t value)
{
    const struct type *type = holder_scalar_at(&link->holder, link->address, link->size);
    const struct value_scope scope = value_scope_of(printer->inquiry->trace, event);
    const size_t start = printer->out->len;
    if (type != NULL) {
        value_append_text(printer->out, &scope,
                          &(struct leaf){.path = "", .type = type, .size = link->size, .is_plain = true},
                          (const uint8_t *)&value);
    }
    if (type == NULL || (type->kind == TYPE_POINTER && g_str_has_prefix(printer->out->str + start, "0x"))) {
        g_string_truncate(printer->out, start);
        append_address_name(printer, value);
    }
}

/* What the bytes held before the write, and before any others of its run. */
static uint64_t old_value(const struct printer *printer, const struct link *link, const struct event *write)
{
    struct history *history = printer->inquiry->history;
    uint64_t value = link->value;
    unsigned restored = 0;
    for (uint64_t seq = write->seq; seq != 0 && seq >= link->run_seq && restored != (1U << link->size) - 1;) {
        const struct event *event = history_event(history, seq);
        for (uint32_t i = 0; event_is_store(event) && i < link->size; i++) {
            uint64_t byte = 0;
            if (event_read_number(event, link->address + i, 1, false, &byte)) {
                value = (value & ~(UINT64_C(0xff) << 8 * i)) | byte << 8 * i;
                restored |= event->stack == write->stack ? 1U << i : 0;
            }
        }
        seq = history_last_change(history, (struct moment){write->thread->space, seq}, link->address, link->size);
    }
    return value;
}

static size_t begin_line(const struct printer *printer, const char *kind, bool is_culprit)
{
    const size_t start = printer->out->len;
    text_add(printer->out, "  ");
    colour_text(printer->out, printer->colour, is_culprit ? COLOUR_RED : COLOUR_DIM, kind);
    text_align_left(printer->out, start, KIND_WIDTH);
    return printer->out->len;
}

static void note_seq(const struct printer *printer, uint64_t seq)
{
    guint line = 0;
    for (const char *at = printer->out->str; *at != '\0'; at++) {
        line += *at == '\n';
    }
    g_array_append_val(g_array_set_size(printer->line_seqs, line), seq);
}

static void end_line(const struct printer *printer, size_t start, const struct event *event)
{
    GString *out = printer->out;
    if (printer->line_seqs != NULL) {
        note_seq(printer, event->seq);
    }
    const struct frame *allocating = event->kind == EVENT_WATCH ? object_allocating_frame(event->object) : NULL;
    const struct stack *stack = event_stack_with_tail_calls(printer->inquiry->code, printer->inquiry->trace, event);
    const struct frame *frame = allocating != NULL ? allocating : stack_user_frame(stack);
    if (frame != NULL) {
        text_align_left(out, start, DESCRIPTION_WIDTH);
        colour_set(g_string_append(out, "  "), printer->colour, COLOUR_CYAN);
        frame_append_text(out, frame);
        colour_set(out, printer->colour, COLOUR_NONE);
    }
    if (event_is_access(event) || event->kind == EVENT_PROBE) {
        stack_append_via(out, stack, event->via);
    }
    const struct thread *failed = printer->inquiry->thread;
    if (frame != NULL && event->thread->tid != failed->tid) {
        g_string_append_printf(out, ", in %s %" PRIu32, event->thread->pid != failed->pid ? "process" : "thread",
                               event->thread->tid);
    }
    text_add(out, "\n");
}

/* The line that is to blame is often in a helper that has many callers. */
static void append_callers(const struct printer *printer, uint64_t seq)
{
    enum { MOST_CALLERS = 3 };
    const struct stack *stack = stack_with_tail_calls(printer->inquiry->code, printer->inquiry->trace,
                                                      inquiry_event(printer->inquiry, seq).stack);
    unsigned count = 0;
    for (uint32_t i = stack_user_position(stack) + 1; i < stack->depth && count < MOST_CALLERS; i++) {
        const struct frame *frame = stack->frames[i];
        if (frame->in_system || (frame->function != NULL && strcmp(frame->function, "_start") == 0)) {
            continue;
        }
        if (count++ == 0) {
            g_string_append_printf(printer->out, "%*scalled from", KIND_WIDTH, "");
        }
        frame_append_text(g_string_append(printer->out, count > 1 ? ", " : " "), frame);
    }
    text_add(printer->out, count != 0 ? "\n" : "");
}

static void append_block_line(const struct printer *printer, const char *kind, const struct object *block, uint64_t seq)
{
    const struct event event = inquiry_event(printer->inquiry, seq);
    const size_t start = begin_line(printer, kind, seq == printer->finding->culprit_seq);
    if (block->class->type != NULL && !type_is_byte(block->class->type)) {
        object_append_type(printer->out, block);
        text_add(printer->out, ", ");
    }
    text_counted(printer->out, block->size, "byte");
    text_add(printer->out, " at ");
    text_address(printer->out, block->address);
    end_line(printer, start, &event);
    if (event.kind == EVENT_UNWATCH || seq == printer->finding->culprit_seq) {
        append_callers(printer, seq);
    }
}

static void append_overstep(const struct printer *printer)
{
    const struct finding *finding = printer->finding;
    const struct overstep *overstep = &finding->overstep;
    const bool is_before = finding->overstep_address < overstep->start;
    GString *out = printer->out;
    g_string_append_printf(out, "%*swhile %s ", KIND_WIDTH, "",
                           overstep->is_indexed               ? "indexing"
                           : finding->cause == CAUSE_OVERREAD ? "reading"
                                                              : "writing");
    text_safe(out, overstep->name);
    text_add(out, ", ");
    text_counted(out,
                 is_before ? overstep->start - finding->overstep_address
                           : MAX(finding->overstep_address, overstep->end) - overstep->end,
                 "byte");
    text_add(out, is_before ? " before its start\n" : " past its end\n");
}

static void append_circumstances(const struct printer *printer)
{
    if (printer->finding->has_overstep) {
        append_overstep(printer);
    }
    append_callers(printer, printer->finding->culprit_seq);
}

static void append_access(const struct printer *printer, const struct link *link, uint64_t seq)
{
    const struct finding *finding = printer->finding;
    const struct event event = inquiry_event(printer->inquiry, seq);
    const bool writes = seq == link->write_seq;
    if (seq == 0 || event.kind == EVENT_WATCH) {
        if (seq != 0) {
            append_block_line(printer, "resize", event.object, seq);
        }
        return;
    }
    const size_t start = begin_line(printer, writes ? "write" : "read", seq == finding->culprit_seq);
    text_safe(printer->out, link->name);
    text_add(printer->out, "  ");
    if (writes) {
        append_value(printer, link, &event, old_value(printer, link, &event));
        text_add(printer->out, " -> ");
    }
    append_value(printer, link, &event, link->value);
    end_line(printer, start, &event);
    if (seq == finding->culprit_seq) {
        append_circumstances(printer);
    }
}

static const char *kind_of_culprit(const struct printer *printer, const struct event *event)
{
    if (printer->finding->cause == CAUSE_RETURNED) {
        return "return";
    }
    if (event->kind == EVENT_SIGNAL) {
        return printer->inquiry->failure->kind == FAILURE_STORE ? "write" : "read";
    }
    if (printer->finding->cause == CAUSE_NEVER_WRITTEN) {
        return event->kind == EVENT_WATCH ? "start" : "call";
    }
    return event_is_store(event) ? "write" : "read";
}

/* The culprit, where it is no access to one of the links. */
static void append_other_culprit(const struct printer *printer)
{
    const struct finding *finding = printer->finding;
    const struct link *last = finding_last_link(finding);
    const struct event event = inquiry_event(printer->inquiry, finding->culprit_seq);
    if (event.seq == 0 || (last != NULL && (event.seq == last->read_seq || event.seq == last->write_seq))) {
        return;
    }
    if (event.kind == EVENT_UNWATCH || (event.kind == EVENT_WATCH && event.object->class->origin == ORIGIN_ALLOC)) {
        append_block_line(printer, event.kind == EVENT_WATCH ? "alloc" : "free", event.object, event.seq);
        return;
    }
    const bool returns = finding->cause == CAUSE_RETURNED;
    const bool faults = event.kind == EVENT_SIGNAL;
    const size_t start = begin_line(printer, kind_of_culprit(printer, &event), true);
    if (faults && last == NULL) {
        text_address(printer->out, printer->inquiry->failure->address);
    } else if (returns) {
        text_address(printer->out, finding->returned_value);
    } else if (last != NULL) {
        text_safe(printer->out, event.kind == EVENT_WATCH || faults ? last->name : "that made its frame");
    } else {
        struct event_reader *reader =
            event_reader_create(printer->inquiry->trace, &(struct event_filter){.from = event.seq});
        event_append_description(printer->out, printer->inquiry->trace, event_reader_next(reader));
        event_reader_destroy(reader);
    }
    end_line(printer, start, &event);
    append_circumstances(printer);
}

static const char *subject_of(const struct failure *failure)
{
    return failure->kind == FAILURE_DIVISION                                      ? "That divisor"
           : failure->kind == FAILURE_RETURN                                      ? "That address"
           : failure->kind == FAILURE_ASSERTION || failure->kind == FAILURE_ABORT ? "The last value that it tested"
                                                                                  : "That pointer";
}

static bool culprit_keeps_value(const struct printer *printer)
{
    const struct link *last = finding_last_link(printer->finding);
    const struct event write = inquiry_event(printer->inquiry, printer->finding->culprit_seq);
    return is_culprit_a_write(printer->finding) && event_is_store(&write) &&
           old_value(printer, last, &write) == last->value;
}

static const char *verdict_of(const struct printer *printer)
{
    const struct finding *finding = printer->finding;
    const struct link *last = finding_last_link(finding);
    switch (finding->cause) {
    case CAUSE_OVERWRITTEN:
        return culprit_keeps_value(printer) ? "was last set to the value that it already had" : "was overwritten";
    case CAUSE_OVERRUN:
        return "was overwritten by an overrun of a heap block";
    case CAUSE_OVERREAD:
        return "is out of bounds for that read";
    case CAUSE_USE_AFTER_FREE:
        return is_culprit_a_write(finding) ? "was overwritten through a pointer to a freed block" : "had been freed";
    case CAUSE_USE_AFTER_RETURN:
        return is_culprit_a_write(finding)
                   ? "was overwritten through a pointer into the stack frame of a call that had returned"
                   : "was reached through a pointer into the stack frame of a call that had returned";
    default:
        return last->holder.kind < HOLDER_BLOCK ? "has had that value from the start, and was never written"
                                                : "was never written";
    }
}

static void append_places(const struct printer *printer)
{
    static const char *const leads[] = {
        [IS_COPIED] = ", a copy of ", [IS_POINTER_TO] = ", reached through ", [IS_USED_FOR] = ", which depends on "};
    const struct finding *finding = printer->finding;
    enum relation relation = IS_COPIED;
    unsigned names = 0;
    text_add(printer->out, subject_of(printer->inquiry->failure));
    for (const struct link *link = finding->links; link <= finding_last_link(finding); link++) {
        relation = MAX(relation, link->relation);
        if (!finding_shows_link(finding, link) || link->is_moved ||
            (names >= MOST_NAMES && link != finding_last_link(finding))) {
            continue;
        }
        text_add(printer->out, names > MOST_NAMES - 1  ? ", and originally from "
                               : names != 0            ? leads[relation]
                               : relation == IS_COPIED ? " was read from "
                                                       : " depends on ");
        colour_text(printer->out, printer->colour, COLOUR_BOLD, link->name);
        relation = IS_COPIED;
        names++;
    }
}

static void append_headline(const struct printer *printer)
{
    static const char *const without_places[] = {
        [CAUSE_OVERWRITTEN] = "That write was out of bounds",
        [CAUSE_OVERRUN] = "A write went outside its heap block",
        [CAUSE_OVERREAD] = "That read was out of bounds",
        [CAUSE_USE_AFTER_FREE] = "A heap block was used after it had been freed",
        [CAUSE_DOUBLE_FREE] = "A heap block was freed twice",
        [CAUSE_RETURNED] = " was returned by a function, and used with no check"};
    const struct finding *finding = printer->finding;
    GString *out = printer->out;
    if (finding->count == 0) {
        text_add(out, finding->cause == CAUSE_RETURNED ? subject_of(printer->inquiry->failure) : "");
        text_add(out, without_places[finding->cause]);
    } else if (finding->count == 1 && finding->links[0].holder.kind >= HOLDER_RETURN_ADDRESS &&
               finding->cause != CAUSE_UNKNOWN) {
        const size_t start = out->len;
        text_safe(out, finding->links[0].name);
        out->str[start] = g_ascii_toupper(out->str[start]);
        g_string_append_printf(out, " %s", verdict_of(printer));
    } else {
        append_places(printer);
        text_add(out, finding->cause != CAUSE_UNKNOWN ? ", which " : "");
        text_add(out, finding->cause != CAUSE_UNKNOWN ? verdict_of(printer) : "");
    }
    const bool has_events = finding->cause != CAUSE_UNKNOWN || finding->links[0].read_seq != 0;
    text_add(out, has_events ? ":\n" : ".\n");
}

void finding_append_text(GString *out, struct inquiry *inquiry, const struct finding *finding, bool colour,
                         GArray *line_seqs)
{
    const struct printer printer = {out, inquiry, finding, colour, line_seqs};
    if (finding->cause != CAUSE_UNKNOWN || finding->count != 0) {
        append_headline(&printer);
    }
    if (finding->block != NULL) {
        append_block_line(&printer, "alloc", finding->block, finding->block->watch_seq);
        if (finding->block->freed_by != NULL && finding->block->unwatch_seq < finding->culprit_seq) {
            append_block_line(&printer, "free", finding->block, finding->block->unwatch_seq);
        }
    }
    append_other_culprit(&printer);
    for (unsigned i = finding->count; i-- > 0;) {
        if (finding_shows_link(finding, &finding->links[i])) {
            append_access(&printer, &finding->links[i], finding->links[i].write_seq);
            append_access(&printer, &finding->links[i], finding->links[i].read_seq);
        }
    }
    if (finding->remark != NULL) {
        g_string_append_printf(out, "%s\n", finding->remark);
    }
}
