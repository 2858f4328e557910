#include "analysis/permission.h"

#include "analysis/names.h"
#include "analysis/tally.h"
#include "base/wildcard.h"

/* Whether a frame matches a pattern. The order matters: a stack's result is the greatest of its frames'. */
enum match { MATCH_NO, MATCH_UNKNOWN, MATCH_YES };

static const struct frame *library_frame(const struct stack *stack)
{
    const struct frame *outside = stack_frame_outside_libc(stack);
    return outside != NULL ? outside : stack_user_frame(stack);
}

const struct frame *responsible_frame(const struct stack *stack)
{
    const struct frame *own = stack_own_frame(stack);
    return own != NULL ? own : library_frame(stack);
}

/* Under --count, release 0.1.0 kept one instruction's frames, so the policies that it learned name those. */
static const struct frame *counted_frame(const struct stack *stack)
{
    struct stack instruction = *stack;
    for (uint32_t i = stack->depth; i > 0; i--) {
        instruction.depth = stack->frames[i - 1]->inlined ? instruction.depth : i;
    }
    return library_frame(&instruction);
}

static bool may_be_cut(const struct trace *trace, const struct stack *stack)
{
    uint32_t real_frames = 0;
    for (uint32_t i = 0; i < stack->depth; i++) {
        real_frames += !stack->frames[i]->inlined;
    }
    return real_frames == 0 || real_frames >= trace_summary(trace)->config.depth || trace_only_counts(trace);
}

bool caller_is_unknown(const struct trace *trace, const struct stack *stack)
{
    return stack_own_frame(stack) == NULL && may_be_cut(trace, stack);
}

static bool has_name(const struct policy_pattern *pattern, const struct frame *frame)
{
    if (frame == NULL || frame->function == NULL) {
        g_autofree char *label = function_label(frame);
        /* Policies that earlier releases learned have "[[vdso]]", with the module's own brackets doubled. */
        g_autofree char *doubled =
            frame != NULL && frame->module != NULL ? g_strdup_printf("[%s]", frame->module) : NULL;
        return policy_pattern_names(pattern, label) || (doubled != NULL && policy_pattern_names(pattern, doubled));
    }
    if (policy_pattern_names(pattern, frame->plain_name) || policy_pattern_names(pattern, frame->function)) {
        return true;
    }
    /* Empty brackets are how prose marks a function, and a C function's name has no parameters to compare. */
    const char *brackets = pattern->is_literal ? NULL : strrchr(pattern->name, '(');
    if (brackets == NULL || brackets == pattern->name || !g_str_has_suffix(brackets, ")")) {
        return false;
    }
    g_autofree char *bare = g_strndup(pattern->name, (size_t)(brackets - pattern->name));
    const bool is_c = strcmp(frame->function, frame->plain_name) == 0;
    return (is_c || (strcmp(brackets, "(void)") == 0 && g_str_has_suffix(frame->function, "()"))) &&
           wildcard_matches(bare, frame->plain_name);
}

/* `place` is the whole of the path, or any number of its last parts. */
static bool is_in_file(const char *place, const char *path)
{
    place += g_str_has_prefix(place, "./") ? 2 : 0;
    for (const char *tail = path; !wildcard_matches(place, tail); tail++) {
        tail = strchr(tail, '/');
        if (tail == NULL) {
            return false;
        }
    }
    return true;
}

static enum match match_frame(const struct policy_pattern *pattern, const struct frame *frame)
{
    const bool named = has_name(pattern, frame);
    if (!named && (frame == NULL || frame->function != NULL || pattern->name[0] == '[')) {
        return MATCH_NO;
    }
    const enum match by_name = named ? MATCH_YES : MATCH_UNKNOWN;
    if (pattern->place == NULL) {
        return by_name;
    }
    if (frame == NULL) {
        return MATCH_NO;
    }
    if ((frame->module != NULL && wildcard_matches(pattern->place, frame->module)) ||
        (frame->path != NULL && is_in_file(pattern->place, frame->path))) {
        return by_name;
    }
    return frame->path == NULL && strstr(pattern->place, ".so") == NULL ? MATCH_UNKNOWN : MATCH_NO;
}

/* Whether some frame of the trace matches the pattern. If so, nameless code cannot be that function. */
static bool is_found_elsewhere(const struct trace *trace, const struct policy_pattern *pattern)
{
    const GPtrArray *frames = trace_frames(trace);
    for (guint i = 0; i < frames->len; i++) {
        if (match_frame(pattern, frames->pdata[i]) == MATCH_YES) {
            return true;
        }
    }
    return false;
}

static enum match match_stack(const struct policy_pattern *pattern, const struct stack *stack)
{
    enum match best = match_frame(pattern, responsible_frame(stack));
    for (uint32_t i = 0; pattern->under && best != MATCH_YES && i < stack->depth; i++) {
        /* Nearly every stack has a nameless frame of some system library. */
        const enum match match = match_frame(pattern, stack->frames[i]);
        best = match == MATCH_UNKNOWN && stack->frames[i]->in_system ? best : MAX(best, match);
    }
    return best;
}

enum permission permission_of(const struct trace *trace, const struct policy_rule *rule, const struct stack *stack)
{
    const struct frame *library = library_frame(stack);
    bool allows_library = false;
    bool needs_callers = false;
    for (guint i = 0; i < rule->patterns->len; i++) {
        const struct policy_pattern *pattern = rule->patterns->pdata[i];
        if (match_stack(pattern, stack) == MATCH_YES) {
            const bool may_hide_caller =
                !pattern->under && caller_is_unknown(trace, stack) && strcmp(pattern->name, "*") != 0;
            return may_hide_caller ? PERMISSION_GRANTED_TO_LIBRARY : PERMISSION_GRANTED;
        }
        allows_library |= match_frame(pattern, library) == MATCH_YES ||
                          (trace_only_counts(trace) && match_frame(pattern, counted_frame(stack)) == MATCH_YES);
        needs_callers |= pattern->under;
    }
    if (allows_library) {
        return PERMISSION_GRANTED_TO_LIBRARY;
    }
    if (rule->patterns->len != 0 && (needs_callers ? may_be_cut(trace, stack) : caller_is_unknown(trace, stack))) {
        return PERMISSION_STACK_CUT;
    }
    for (guint i = 0; i < rule->patterns->len; i++) {
        const struct policy_pattern *pattern = rule->patterns->pdata[i];
        if (match_stack(pattern, stack) == MATCH_UNKNOWN && !is_found_elsewhere(trace, pattern)) {
            return PERMISSION_NO_SYMBOLS;
        }
    }
    return PERMISSION_DENIED;
}
