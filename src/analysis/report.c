#include "analysis/report.h"

#include "analysis/activity.h"
#include "analysis/call_tree.h"
#include "analysis/findings.h"
#include "analysis/names.h"
#include "analysis/races/guards.h"
#include "base/json.h"
#include "print/frame.h"
#include "print/misuse_text.h"
#include "print/short_names.h"

enum { LISTED_NAMES = 4, LISTED_MISUSES = 20, WIDEST_LABEL = 48 };

const char *report_view_name(unsigned view)
{
    static const char *const names[REPORT_VIEW_COUNT] = {"site", "object", "field", "thread", "tree"};
    return names[view];
}

static void append_list(GString *out, const char *opening, GHashTable *set)
{
    g_autofree const char **names = group_sorted(set);
    const unsigned count = g_hash_table_size(set);
    for (unsigned i = 0; i < MIN(count, LISTED_NAMES); i++) {
        text_add(out, i == 0 ? opening : ", ");
        name_append_short(out, names[i]);
    }
    if (count > LISTED_NAMES) {
        g_string_append_printf(out, " and %u more", count - LISTED_NAMES);
    }
}

static bool has_only_misuse(const struct tally *tally)
{
    return (trace_summary(tally->trace)->config.options & OPTION_MISUSE) != 0;
}

static const char *untouched_phrase(const struct tally *tally, const struct event_filter *filter)
{
    if (event_filter_narrows_objects(filter)) {
        return "no access passes the filters";
    }
    return has_only_misuse(tally) ? "no access was recorded" : "watched, never touched";
}

static void append_group_details(GString *out, const struct group *group, enum grouping grouping, const char *untouched)
{
    if (group->example == NULL) {
        text_add(out, untouched);
    } else if (grouping == GROUP_BY_SITE || grouping == GROUP_BY_THREAD) {
        append_list(out, "", group->fields);
        if (grouping == GROUP_BY_SITE) {
            append_list(out, " via ", group->through);
        }
    } else {
        append_list(out, "written by ", group->writers);
        append_list(out, g_hash_table_size(group->writers) > 0 ? "; read by " : "read by ", group->readers);
    }
}

static void write_groups_text(struct output *output, const GPtrArray *groups, enum grouping grouping,
                              const char *untouched)
{
    GString *out = output->text;
    struct counts largest = {0};
    size_t width = strlen(report_view_name(grouping));
    for (unsigned i = 0; i < groups->len; i++) {
        const struct group *group = groups->pdata[i];
        for (unsigned column = 0; column < COUNT_COLUMNS; column++) {
            largest.of[column] = MAX(largest.of[column], group->counts.of[column]);
        }
        width = MAX(width, MIN((size_t)g_utf8_strlen(group->label, -1), WIDEST_LABEL));
    }
    colour_set(out, output->colour, COLOUR_BOLD);
    counts_append_heading(out, &largest);
    g_string_append_printf(out, "%-*s  %s", (int)width, report_view_name(grouping),
                           grouping == GROUP_BY_SITE || grouping == GROUP_BY_THREAD ? "touches" : "functions");
    colour_set(out, output->colour, COLOUR_NONE);
    text_add(out, "\n");
    for (unsigned i = 0; i < groups->len && output_drain(output); i++) {
        const struct group *group = groups->pdata[i];
        counts_append_text(out, &group->counts, &largest);
        const size_t start = out->len;
        colour_set(out, output->colour, COLOUR_CYAN);
        text_add(out, group->label);
        colour_set(out, output->colour, COLOUR_NONE);
        text_align_left(out, start, width);
        append_group_details(g_string_append(out, "  "), group, grouping, untouched);
        text_add(out, "\n");
    }
}

static void append_guards_text(struct output *output, const struct tally *tally, const GPtrArray *groups,
                               const struct event_filter *filter)
{
    struct guards *guards = guards_find(tally->races, tally->field_map, filter);
    g_autoptr(GString) lines = g_string_new(NULL);
    for (unsigned i = 0; guards != NULL && i < groups->len; i++) {
        guards_append_text(lines, guards, ((const struct group *)groups->pdata[i])->field, output->colour);
    }
    if (guards != NULL) {
        colour_text(g_string_append(output->text, "\n"), output->colour, COLOUR_BOLD, "Locks");
        text_add(g_string_append(output->text, "\n"),
                 lines->len != 0 ? lines->str : "  No field is written under a lock.\n");
    }
    guards_destroy(guards);
}

static bool asks_for_accesses(const struct event_filter *filter)
{
    const uint32_t accesses = 1U << EVENT_READ | 1U << EVENT_WRITE | 1U << EVENT_UPDATE | 1U << EVENT_UNSEEN;
    return filter->kinds == 0 || (filter->kinds & accesses) != 0;
}

void report_write_text(struct output *output, const struct tally *tally, unsigned view,
                       const struct event_filter *filter)
{
    g_autoptr(GString) activity = g_string_new(NULL);
    activity_append_text(activity, tally, output->colour);
    const bool shows_accesses = activity->len == 0 || asks_for_accesses(filter);
    const bool shows_tree = view == REPORT_TREE && tally->entries->len > 0;
    if (shows_tree) {
        call_tree_write_text(output, tally);
    } else if (shows_accesses) {
        enum grouping grouping = view == REPORT_TREE ? GROUP_BY_SITE : view;
        GPtrArray *groups = groups_create(tally, grouping, filter);
        if (groups->len == 0) {
            /* Saying which objects were armed is more use than an empty table. */
            g_ptr_array_unref(groups);
            grouping = GROUP_BY_OBJECT;
            groups = groups_create(tally, grouping, filter);
        }
        if (groups->len == 0) {
            text_add(output->text, has_only_misuse(tally) ? "" : "No objects were watched.\n");
        } else {
            write_groups_text(output, groups, grouping, untouched_phrase(tally, filter));
        }
        if (grouping == GROUP_BY_FIELD) {
            append_guards_text(output, tally, groups, filter);
        }
        g_ptr_array_unref(groups);
    }
    text_add(output->text, activity->len != 0 && (shows_tree || shows_accesses) ? "\n" : "");
    text_add(output->text, activity->str);
    findings_append_text(output->text, tally, output->colour);
    if (has_only_misuse(tally)) {
        g_autoptr(GArray) found = misuse_find(tally->trace);
        text_add(output->text, tally->entries->len != 0
                                   ? "\nFor heap blocks, only the accesses that misused them are counted.\n"
                                   : "");
        misuse_append_text(output->text, tally->trace, found, LISTED_MISUSES, output->colour);
    }
}

static void append_set_json(GString *out, const char *key, GHashTable *set)
{
    g_autofree const char **names = group_sorted(set);
    strings_append_json(json_key(out, key), names);
}

static void append_site_members(GString *out, const struct frame *frame)
{
    if (frame != NULL) {
        frame_append_json_members(out, frame);
    }
}

static void append_group_json(GString *out, const struct group *group, enum grouping grouping,
                              const struct guards *guards)
{
    json_open(out, '{');
    if (grouping == GROUP_BY_SITE) {
        append_site_members(out, stack_user_frame(group->example->stack));
    } else if (grouping == GROUP_BY_THREAD && group->example->thread != NULL) {
        json_unsigned(json_key(out, "pid"), group->example->thread->pid);
        json_unsigned(json_key(out, "tid"), group->example->thread->tid);
        json_optional_string(out, "program", group->example->thread->program);
    }
    json_optional_string(out, "object", group->object);
    if (group->field != NULL && group->field->path[0] != '\0') {
        json_string(json_key(out, "field"), group->field->path);
    }
    json_optional_string(out, "type", group->field != NULL ? group->field->type_name : NULL);
    counts_append_json(out, &group->counts);
    if (grouping != GROUP_BY_FIELD) {
        append_set_json(out, "fields", group->fields);
    }
    if (grouping == GROUP_BY_SITE) {
        append_set_json(out, "via", group->through);
    } else {
        append_set_json(out, "writers", group->writers);
        append_set_json(out, "readers", group->readers);
    }
    if (guards != NULL) {
        guards_append_json(out, guards, group->field);
    }
    json_close(out, '}');
}

void report_write_json(struct output *output, const struct tally *tally, unsigned view,
                       const struct event_filter *filter)
{
    GString *out = output->text;
    json_open(out, '{');
    json_string(json_key(out, "by"), report_view_name(view));
    verdict_append_json(out, tally->trace);
    json_key(out, "rows");
    if (view == REPORT_TREE) {
        call_tree_write_json(output, tally);
    } else {
        g_autoptr(GPtrArray) groups = groups_create(tally, view, filter);
        struct guards *guards = view == GROUP_BY_FIELD ? guards_find(tally->races, tally->field_map, filter) : NULL;
        json_open(out, '[');
        for (unsigned i = 0; i < groups->len && output_drain(output); i++) {
            append_group_json(out, groups->pdata[i], view, guards);
        }
        guards_destroy(guards);
        json_close(out, ']');
    }
    activity_append_json(json_key(out, "activity"), tally);
    findings_append_json(out, tally);
    g_autoptr(GArray) found = misuse_find(tally->trace);
    misuse_append_json(out, tally->trace, found);
    text_add(out, "}\n");
}
