#include "analysis/coverage.h"

#include <string.h>

#define IGNORE_REQUEST "--ignore "

const char *access_hidden_by(const struct trace *trace, enum policy_access access)
{
    const uint32_t options = trace_summary(trace)->config.options;
    if ((options & OPTION_CHANGES) != 0) {
        return "--changes";
    }
    return access == POLICY_READ && (options & OPTION_WRITES) != 0 ? "--writes" : NULL;
}

static bool has_accesses(const struct trace *trace)
{
    const uint64_t *events = trace_summary(trace)->events_by_kind;
    return events[EVENT_READ] + events[EVENT_WRITE] + events[EVENT_UPDATE] + trace_counts(trace)->len != 0;
}

const char *time_gap(const struct trace *trace)
{
    const struct trace_summary *summary = trace_summary(trace);
    if (summary->config.options & OPTION_PAUSED) {
        return "recording was paused for some or all of the run; record without --paused, `control pause` or "
               "ichnaea_pause";
    }
    /* Release 0.1.0 did not record pauses. The only sign of a run that stayed paused is that it has no traps. */
    if (summary->from_first_release && summary->traps == 0 && !has_accesses(trace)) {
        return "the trace has no accesses, and is too old to say whether it was paused; record it again";
    }
    if (summary->running) {
        return "the trace is still being written; wait for the program to end";
    }
    /* An attached recording is meant to cover only a stretch of the run, and the result says so. */
    const GPtrArray *processes = trace_processes(trace);
    for (guint i = 0; !(summary->config.options & OPTION_ATTACHED) && i < processes->len; i++) {
        if (((const struct trace_process *)processes->pdata[i])->state == PROCESS_DETACHED) {
            return "a process went on after Ichnaea had detached from it; record it to its end";
        }
    }
    return NULL;
}

static bool allows_all_under(const struct policy_rule *rule, const char *function)
{
    for (guint i = 0; rule != NULL && strpbrk(function, "*?") == NULL && i < rule->patterns->len; i++) {
        const struct policy_pattern *pattern = rule->patterns->pdata[i];
        if (pattern->under && pattern->place == NULL && policy_pattern_names(pattern, function)) {
            return true;
        }
    }
    return false;
}

const char *ignore_gap(const struct trace *trace, const struct policy_rule *rule)
{
    const struct trace_summary *summary = trace_summary(trace);
    unsigned ignored = 0;
    unsigned allowed = 0;
    for (const char *const *request = summary->requests; *request != NULL; request++) {
        if (g_str_has_prefix(*request, IGNORE_REQUEST)) {
            ignored++;
            allowed += allows_all_under(rule, *request + strlen(IGNORE_REQUEST));
        }
    }
    if (!(summary->config.options & OPTION_IGNORE) || (ignored != 0 && allowed == ignored)) {
        return NULL;
    }
    return "the trace was recorded with --ignore, which leaves out accesses; record without it, or allow `under` each "
           "ignored function";
}

/* Where the region's last byte ends, as far as its type says. */
static uint64_t end_of(const struct region *region)
{
    uint64_t end = region->offset + (region->size != OBJECT_MAX_SIZE ? region->size
                                     : region->type != NULL          ? region->type->size
                                                                     : 0);
    for (unsigned i = 0; i < region->repeat_count; i++) {
        const struct region_repeat *repeat = &region->repeats[i];
        end += repeat->count != OBJECT_MAX_SIZE ? (repeat->count - 1) * repeat->stride : 0;
    }
    return end;
}

const char *object_gap(const struct trace *trace, const struct object *object, uint32_t largest_size,
                       const struct region *region)
{
    const struct trace_config *config = &trace_summary(trace)->config;
    const struct object_class *class = object->class;
    if (object_has_only_misuse(trace, object)) {
        return "the trace was recorded with --misuse, which leaves out ordinary accesses to heap blocks; record "
               "without it";
    }
    if (class->origin == ORIGIN_ALLOC && (config->alloc_min > 1 || config->alloc_max != UINT64_MAX)) {
        return "the trace was recorded with --alloc-size, which leaves out blocks; record without it";
    }
    /* An object's bare name means just the bytes that were watched, and a heap block is always watched whole. */
    const bool is_whole = region->size == OBJECT_MAX_SIZE && region->offset == 0 && region->type == class->type;
    if (!is_whole && class->origin != ORIGIN_ALLOC && end_of(region) > largest_size) {
        return region->offset >= largest_size
                   ? "that part lies beyond the bytes that were watched; watch the whole object"
                   : "only part of the object was watched; watch the whole object";
    }
    return NULL;
}
