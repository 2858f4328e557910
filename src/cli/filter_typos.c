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

static void check_field(const struct trace *trace, const struct event_filter *filter)
{
    g_autoptr(GError) first_problem = NULL;
    g_autoptr(GHashTable) tried = g_hash_table_new(NULL, NULL);
    const GPtrArray *objects = trace_objects(trace);
    for (guint i = 0; i < objects->len; i++) {
        const struct object *object = objects->pdata[i];
        if ((filter->object != NULL && !object_is_named(object, filter->object)) ||
            !g_hash_table_add(tried, (void *)object->class)) {
            continue;
        }
        g_autofree char *path = path_within(object, filter->field);
        struct region region;
        if (region_resolve(&region, object, path, first_problem == NULL ? &first_problem : NULL)) {
            return;
        }
    }
    if (first_problem != NULL) {
        complain("--field %s: %s", filter->field, first_problem->message);
    }
}

void filter_warn_of_typos(const struct trace *trace, const struct event_filter *filter)
{
    if (filter->function != NULL) {
        check_function(trace, filter->function);
    }
    if (filter->field != NULL && strpbrk(filter->field, "*?") == NULL) {
        check_field(trace, filter);
    }
}
