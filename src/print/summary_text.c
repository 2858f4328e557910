#include "print/summary_text.h"

#include "base/compare.h"
#include "base/output.h"
#include "print/short_names.h"

struct object_group {
    const struct object *first;
    uint64_t objects;
    bool types_differ;
    uint64_t reads;
    uint64_t writes;
    uint64_t updates;
    uint64_t unseen;
};

static GPtrArray *group_by_name(const struct trace *trace)
{
    GPtrArray *groups = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    const GPtrArray *objects = trace_objects(trace);
    struct object_group *group = NULL;
    for (guint i = 0; i < objects->len; i++) {
        const struct object *object = objects->pdata[i];
        /* Its counts would pass for those of all its accesses. */
        if (object_has_only_misuse(trace, object)) {
            continue;
        }
        if (group == NULL || group->first->name != object->name) {
            group = g_hash_table_lookup(by_name, object->name);
        }
        if (group == NULL) {
            group = g_new0(struct object_group, 1);
            group->first = object;
            g_ptr_array_add(groups, group);
            g_hash_table_insert(by_name, (void *)object->name, group);
        }
        const struct type *first = group->first->class->type;
        const struct type *type = object->class->type;
        group->types_differ |= first != type && (first == NULL || type == NULL || strcmp(first->name, type->name) != 0);
        group->objects++;
        group->reads += object->reads;
        group->writes += object->writes;
        group->updates += object->updates;
        group->unseen += object->unseen;
    }
    return groups;
}

static uint64_t accesses_of(const struct object_group *group)
{
    return group->reads + group->writes + group->updates + group->unseen;
}

static int busiest_first(const void *left, const void *right)
{
    const uint64_t a = accesses_of(*(void *const *)left);
    const uint64_t b = accesses_of(*(void *const *)right);
    return compare_numbers(b, a);
}

static const char *untouched_phrase(const struct trace_summary *summary)
{
    if (summary->lost != 0) {
        return "watched, with no access among the events that were kept";
    }
    if (summary->config.options & OPTION_CHANGES) {
        return "watched, never changed";
    }
    return summary->config.options & OPTION_WRITES ? "watched, never written" : "watched, never touched";
}

static void append_accesses(GString *out, const struct object_group *group, bool colour)
{
    text_counted(out, group->reads, "read");
    text_add(out, ", ");
    text_counted(out, group->writes, "write");
    if (group->updates != 0) {
        text_add(out, ", ");
        text_counted(out, group->updates, "update");
    }
    if (group->unseen != 0) {
        text_add(out, ", ");
        colour_set(out, colour, COLOUR_RED);
        text_counted(out, group->unseen, "unseen change");
        colour_set(out, colour, COLOUR_NONE);
    }
}

static void append_group(GString *out, const struct trace *trace, const struct object_group *group, bool colour)
{
    if (accesses_of(group) != 0) {
        append_accesses(out, group, colour);
    } else {
        text_add(out, untouched_phrase(trace_summary(trace)));
    }
    text_add(out, "  (");
    const struct object_class *class = group->first->class;
    if (class->type != NULL && !group->types_differ && (group->objects == 1 || class->origin == ORIGIN_ALLOC)) {
        type_append_short(out, class->type);
        text_add(out, class->is_inferred ? ", inferred, " : ", ");
    }
    if (group->objects != 1) {
        text_counted(out, group->objects, "object");
    } else {
        text_counted(out, group->first->size, "byte");
    }
    text_add(out, ")\n");
}

void summary_append_objects(GString *out, const struct trace *trace, size_t limit, bool colour)
{
    enum { WIDEST_NAME = 32 };
    g_autoptr(GPtrArray) groups = group_by_name(trace);
    if (groups->len > limit) {
        g_ptr_array_sort(groups, busiest_first);
    }
    const size_t shown = MIN(groups->len, limit);
    size_t width = 0;
    for (size_t i = 0; i < shown; i++) {
        width = MAX(width, strnlen(((struct object_group *)groups->pdata[i])->first->name, WIDEST_NAME));
    }
    for (size_t i = 0; i < shown; i++) {
        const struct object_group *group = groups->pdata[i];
        text_add(out, "  ");
        const size_t start = out->len;
        colour_text(out, colour, COLOUR_BOLD, group->first->name);
        text_align_left(out, start, width);
        text_add(out, "  ");
        append_group(out, trace, group, colour);
    }
    if (groups->len > shown) {
        text_add(out, "  and ");
        text_counted(out, groups->len - shown, "further name");
        text_add(out, "\n");
    } else if (groups->len == 0 && (trace_summary(trace)->config.options & OPTION_MISUSE) == 0) {
        text_add(out, "  no object was watched\n");
    }
}

static void append_sentences(GString *out, const char *lead, const char *const *sentences)
{
    for (; *sentences != NULL; sentences++) {
        text_add(out, lead);
        text_safe(out, *sentences);
        text_add(out, "\n");
    }
}

void summary_append_verdict(GString *out, const struct trace *trace, bool colour)
{
    const struct trace_summary *summary = trace_summary(trace);
    text_add(out, "The trace is ");
    colour_text(out, colour, summary->complete ? COLOUR_GREEN : COLOUR_RED,
                summary->complete ? "complete" : "incomplete");
    if (summary->complete) {
        text_add(out, summary->verified ? " and verified.\n" : ", but not verified:\n");
    } else {
        text_add(out, summary->verified ? ", though what it holds is verified:\n" : ":\n");
    }
    append_sentences(out, "  - ", summary->reasons);
    append_sentences(out, "  - ", summary->unverified);
    summary_append_notices(out, trace);
}

void summary_append_notices(GString *out, const struct trace *trace)
{
    append_sentences(out, "Note: ", trace_summary(trace)->notices);
}
