#include "print/death_text.h"

#include "base/json.h"
#include "base/output.h"
#include "print/frame.h"

#include <signal.h>

static const struct frame *frame_of(const struct death *death)
{
    return death->stack != NULL ? stack_user_frame(death->stack) : NULL;
}

static int priority_of(const struct death *death)
{
    return 4 * death->is_program + 2 * death_is_crash(death) + (death->signal != SIGPIPE);
}

static int highest_priority_first(const void *left, const void *right)
{
    return priority_of(right) - priority_of(left);
}

void death_append_subject(GString *out, const struct trace_process *process, const char *program)
{
    if (program != NULL) {
        text_safe(out, program);
    } else {
        g_string_append_printf(out, "Process %u (", process->pid);
        text_safe(out, process->name);
        text_add(out, ")");
    }
}

void death_append_sentence(GString *out, const struct death *death, bool colour)
{
    death_append_subject(out, death->process, death->is_program ? "The program" : NULL);
    g_autofree char *name = signal_name(death->signal);
    text_add(out, death->presumed ? " ended without warning, presumably by " : " died of ");
    colour_text(out, colour, COLOUR_RED, name);
    if (!death->presumed && sigdescr_np(death->signal) != NULL) {
        g_string_append_printf(out, " (%s)", sigdescr_np(death->signal));
    }
    const struct frame *frame = frame_of(death);
    if (frame != NULL) {
        text_add(out, " in ");
        frame_append_text(out, frame);
    }
    if (death->has_address && (death->signal == SIGSEGV || death->signal == SIGBUS)) {
        text_add(out, ", touching address ");
        text_address(out, death->address);
    }
    text_add(out, ".\n");
}

void deaths_append_text(GString *out, GArray *deaths, size_t limit, bool colour)
{
    g_array_sort(deaths, highest_priority_first);
    for (size_t i = 0; i < MIN(deaths->len, limit); i++) {
        death_append_sentence(out, &g_array_index(deaths, struct death, i), colour);
    }
    if (deaths->len > limit) {
        text_add(out, "Signals ended ");
        text_counted(out, deaths->len - limit, "further process");
        text_add(out, "; `ichnaea info --json` lists them all.\n");
    }
}

void death_append_json_members(GString *out, const struct death *death)
{
    g_autofree char *name = signal_name(death->signal);
    json_string(json_key(out, "signal"), name);
    if (death->presumed) {
        json_bool(json_key(out, "presumed"), true);
    }
    if (death->tid != 0) {
        json_unsigned(json_key(out, "tid"), death->tid);
    }
    if (death->has_address) {
        json_address(json_key(out, "address"), death->address);
    }
    const struct frame *frame = frame_of(death);
    if (frame != NULL) {
        frame_append_json(json_key(out, "frame"), frame);
        json_open(json_key(out, "stack"), '[');
        for (uint32_t i = 0; i < death->stack->depth; i++) {
            frame_append_json(out, death->stack->frames[i]);
        }
        json_close(out, ']');
    }
}
