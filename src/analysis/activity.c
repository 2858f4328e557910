#include "analysis/activity.h"

#include "analysis/names.h"
#include "base/compare.h"
#include "base/json.h"
#include "base/output.h"

enum { NUMBER_WIDTH = 10, KIND_WIDTH = 8, WIDEST_NAME = 40 };

/* A function's calls and returns are one row, whoever called it. */
struct activity {
    const struct tally_entry *example;
    enum event_kind kind;
    uint64_t started;
    uint64_t timed;  /* those that have a duration */
    uint64_t failed; /* system calls */
    uint64_t total_ns;
    uint64_t longest_ns;
};

static uint64_t count_of(const struct activity *activity)
{
    return MAX(activity->started, activity->timed);
}

static bool has_site(const struct activity *activity)
{
    return activity->kind != EVENT_CALL && activity->example->stack->depth > 0;
}

static int compare_activities(const void *first, const void *second)
{
    const struct activity *a = *(struct activity *const *)first;
    const struct activity *b = *(struct activity *const *)second;
    if (a->kind != b->kind) {
        return (int)a->kind - (int)b->kind;
    }
    return compare_numbers(count_of(b), count_of(a));
}

static GPtrArray *activities_of(const struct tally *tally)
{
    GPtrArray *list = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GString) key = g_string_new(NULL);
    for (unsigned i = 0; i < tally->entries->len; i++) {
        const struct tally_entry *entry = tally->entries->pdata[i];
        if (entry->name == NULL) {
            continue;
        }
        const struct activity fresh = {.example = entry,
                                       .kind = entry->kind == EVENT_RETURN ? EVENT_CALL : entry->kind};
        g_string_printf(key, "%d %s\n", fresh.kind, entry->name);
        if (has_site(&fresh)) {
            site_append_text(key, entry->stack);
        }
        struct activity *activity = g_hash_table_lookup(by_key, key->str);
        if (activity == NULL) {
            activity = g_memdup2(&fresh, sizeof fresh);
            g_ptr_array_add(list, activity);
            g_hash_table_insert(by_key, g_strdup(key->str), activity);
        }
        activity->started += entry->kind == EVENT_RETURN ? 0 : entry->count;
        activity->timed += entry->kind == EVENT_RETURN || entry->kind == EVENT_SYSCALL ? entry->count : 0;
        activity->failed += entry->kind == EVENT_SYSCALL && entry->failure != NULL ? entry->count : 0;
        activity->total_ns += entry->total_ns;
        activity->longest_ns = MAX(activity->longest_ns, entry->longest_ns);
    }
    g_ptr_array_sort(list, compare_activities);
    return list;
}

static void append_duration(GString *out, const struct activity *activity, uint64_t nanoseconds)
{
    const size_t start = out->len;
    if (activity->timed > 0) {
        text_duration(out, nanoseconds);
    }
    text_align_right(out, start, NUMBER_WIDTH);
}

static void append_row(GString *out, const struct activity *activity, size_t name_width)
{
    size_t start = out->len;
    text_grouped(out, count_of(activity));
    text_align_right(out, start, NUMBER_WIDTH);
    append_duration(out, activity, activity->total_ns);
    append_duration(out, activity, activity->total_ns / MAX(activity->timed, 1));
    append_duration(out, activity, activity->longest_ns);
    g_string_append_printf(out, "  %-*s ", KIND_WIDTH, event_kind_name(activity->kind));
    start = out->len;
    text_safe(out, activity->example->name);
    if (has_site(activity)) {
        text_align_left(out, start, name_width);
        site_append_text(g_string_append(out, "  "), activity->example->stack);
    }
    if (activity->failed != 0) {
        text_grouped(g_string_append(out, "  ("), activity->failed);
        text_add(out, " failed)");
    }
    text_add(out, "\n");
}

void activity_append_text(GString *out, const struct tally *tally, bool colour)
{
    g_autoptr(GPtrArray) activities = activities_of(tally);
    if (activities->len == 0) {
        return;
    }
    size_t name_width = strlen("name");
    for (unsigned i = 0; i < activities->len; i++) {
        const struct activity *activity = activities->pdata[i];
        name_width = MAX(name_width, MIN(strlen(activity->example->name), WIDEST_NAME));
    }
    colour_set(out, colour, COLOUR_BOLD);
    g_string_append_printf(out, "%*s%*s%*s%*s  %-*s %-*s  site", NUMBER_WIDTH, "count", NUMBER_WIDTH, "total",
                           NUMBER_WIDTH, "mean", NUMBER_WIDTH, "longest", KIND_WIDTH, "kind", (int)name_width, "name");
    colour_set(out, colour, COLOUR_NONE);
    text_add(out, "\n");
    for (unsigned i = 0; i < activities->len; i++) {
        append_row(out, activities->pdata[i], name_width);
    }
}

void activity_append_json(GString *out, const struct tally *tally)
{
    g_autoptr(GPtrArray) activities = activities_of(tally);
    json_open(out, '[');
    for (unsigned i = 0; i < activities->len; i++) {
        const struct activity *activity = activities->pdata[i];
        json_open(out, '{');
        json_string(json_key(out, "kind"), event_kind_name(activity->kind));
        json_string(json_key(out, "name"), activity->example->name);
        json_unsigned(json_key(out, "count"), count_of(activity));
        if (activity->failed > 0) {
            json_unsigned(json_key(out, "failed"), activity->failed);
        }
        if (activity->timed > 0) {
            json_unsigned(json_key(out, "total_ns"), activity->total_ns);
            json_unsigned(json_key(out, "longest_ns"), activity->longest_ns);
        }
        if (has_site(activity)) {
            site_append_json(json_key(out, "site"), activity->example->stack);
        }
        json_close(out, '}');
    }
    json_close(out, ']');
}
