#include "cli/filter_typos.h"

#include "analysis/region.h"
#include "base/output.h"
#include "symbols/suggestions.h"

static void check_function(const struct trace *trace, const char *pattern)
{
    const GPtrArray *frames = trace_frames(trace);
    for (guint i = 0; i < frames->len; i++) {
        if (frame_is_function(frames->pdata[i], pattern)) {
            return;
        }
    }
    struct suggestions suggestions;
    suggestions_init(&suggestions, pattern);
    for (guint i = 0; i < frames->len; i++) {
        const struct frame *frame = frames->pdata[i];
        if (frame->plain_name != NULL) {
            suggestions_offer(&suggestions, frame->plain_name);
        }
    }
    g_autoptr(GString) advice = g_string_new(NULL);
    suggestions_append(&suggestions, advice);
    complain("no stack in the trace has the function '%s'%s", pattern, advice->str);
    suggestions_deinit(&suggestions);
}

/* The field as a path that starts with '.' or '[', without the object's name. Free it. */
static char *path_within(const struct object *object, const char *field)
{
    const char *name = object->name + (object->name[0] == '*' && field[0] != '*');
    const char *rest = g_str_has_prefix(field, name) ? field + strlen(name) : field;
    if (g_str_has_prefix(rest, "->")) {
        return g_strconcat(".", rest + 2, NULL);
    }
    if (strchr(".[", rest[0]) != NULL) {
        return g_strdup(rest);
    }
    return g_strconcat(".", field, NULL);
}

static void check_field(const struct trace *trace, const struct event_filter *filter, const char *field)
{
    g_autoptr(GError) first_problem = NULL;
    g_autoptr(GHashTable) tried = g_hash_table_new(NULL, NULL);
    const GPtrArray *objects = trace_objects(trace);
    for (guint i = 0; i < objects->len; i++) {
        const struct object *object = objects->pdata[i];
        if (!event_filter_has_object(filter, object) || !g_hash_table_add(tried, (void *)object->class)) {
            continue;
        }
        g_autofree char *path = path_within(object, field);
        struct region region;
        if (region_resolve(&region, object, path, first_problem == NULL ? &first_problem : NULL)) {
            return;
        }
    }
    if (first_problem != NULL) {
        complain("--field %s: %s", field, first_problem->message);
    }
}

/* Warns of a filter that asks for what was not recorded, since an empty result would suggest that it never happened. */
static void check_mode(const struct trace *trace, const struct event_filter *filter)
{
    const uint32_t options = trace_summary(trace)->config.options;
    if (filter->changes && options & OPTION_NO_VALUES && !(options & OPTION_CHANGES)) {
        complain("warning: this trace was recorded with --no-values, so every write passes --changes");
    }
    if (filter->kinds >> EVENT_READ & 1 && options & (OPTION_WRITES | OPTION_CHANGES)) {
        complain("warning: this trace was recorded with %s, so it has no reads for --kind to select",
                 options & OPTION_CHANGES ? "--changes" : "--writes");
    }
    if (filter->functions != NULL && options & OPTION_COUNT) {
        complain("warning: this trace was recorded with --count, so --function sees no callers of your functions");
    }
}

void filter_warn_of_typos(const struct trace *trace, const struct event_filter *filter)
{
    for (const char *const *function = filter->functions; function != NULL && *function != NULL; function++) {
        check_function(trace, *function);
    }
    for (const char *const *field = filter->fields; field != NULL && *field != NULL; field++) {
        if (strpbrk(*field, "*?") == NULL) {
            check_field(trace, filter, *field);
        }
    }
    check_mode(trace, filter);
}
