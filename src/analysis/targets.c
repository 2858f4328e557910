#include "analysis/targets.h"

#include "analysis/coverage.h"
#include "analysis/hashing.h"
#include "analysis/names.h"
#include "analysis/tally.h"
#include "base/error.h"
#include "base/wildcard.h"
#include "trace/model/field_patterns.h"

enum { CACHE_SLOTS = 1 << 14 };

struct binding {
    struct target *target;
    struct region region;
};

/* The access groups that every access with this class, stack, range and kind adds to. */
struct cached_access {
    uint64_t origin;
    uint64_t range;
    enum event_kind kind;
    bool valid;
    GPtrArray *access_groups;
};

struct target_set {
    struct trace *trace;
    GPtrArray *examples;
    GHashTable *targets;
    GArray **bindings;       /* for each class, or NULL */
    uint32_t *largest_sizes; /* of the objects of each class */
    bool *has_lookalikes;    /* for each class */
    struct cached_access cache[CACHE_SLOTS];
};

static void target_destroy(void *data)
{
    struct target *target = data;
    for (unsigned access = 0; access < POLICY_ACCESS_COUNT; access++) {
        g_ptr_array_unref(target->access_groups[access]);
        g_hash_table_unref(target->by_stack[access]);
    }
    g_free(target->name);
    g_free(target);
}

static struct target *target_create(const char *name)
{
    struct target *target = g_new0(struct target, 1);
    target->name = g_strdup(name);
    for (unsigned access = 0; access < POLICY_ACCESS_COUNT; access++) {
        target->access_groups[access] = g_ptr_array_new_with_free_func(g_free);
        target->by_stack[access] = g_hash_table_new(NULL, NULL);
    }
    return target;
}

struct target_set *target_set_create(struct trace *trace)
{
    struct target_set *target_set = g_new0(struct target_set, 1);
    target_set->trace = trace;
    target_set->examples = g_ptr_array_new();
    target_set->targets = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, target_destroy);
    target_set->bindings = g_new0(GArray *, trace_classes(trace)->len + 1);
    target_set->largest_sizes = g_new0(uint32_t, trace_classes(trace)->len + 1);
    target_set->has_lookalikes = g_new0(bool, trace_classes(trace)->len + 1);
    const GPtrArray *objects = trace_objects(trace);
    for (unsigned i = 0; i < objects->len; i++) {
        const struct object *object = objects->pdata[i];
        uint32_t *largest = &target_set->largest_sizes[object->class->index];
        *largest = MAX(*largest, object->size);
        if (target_set->bindings[object->class->index] == NULL) {
            target_set->bindings[object->class->index] = g_array_new(FALSE, FALSE, sizeof(struct binding));
            g_ptr_array_add(target_set->examples, objects->pdata[i]);
            target_set->has_lookalikes[object->class->index] = find_untyped_lookalike(trace, object) != NULL;
        }
    }
    return target_set;
}

void target_set_destroy(struct target_set *target_set)
{
    for (unsigned i = 0; i < target_set->examples->len; i++) {
        g_array_unref(target_set->bindings[((const struct object *)target_set->examples->pdata[i])->class->index]);
    }
    for (unsigned i = 0; i < CACHE_SLOTS; i++) {
        g_clear_pointer(&target_set->cache[i].access_groups, g_ptr_array_unref);
    }
    g_hash_table_unref(target_set->targets);
    g_ptr_array_unref(target_set->examples);
    g_free(target_set->bindings);
    g_free(target_set->largest_sizes);
    g_free(target_set->has_lookalikes);
    g_free(target_set);
}

const GPtrArray *target_set_examples(const struct target_set *target_set)
{
    return target_set->examples;
}

/* The field path that makes `target` part of the object, or NULL. Free it. */
static char *path_after(const char *target, const struct object *object, bool as_glob)
{
    if (as_glob) {
        g_autofree char *pattern = g_strndup(target, strcspn(target, ".[(%+"));
        if (wildcard_matches(pattern, object->name)) {
            return g_strdup(target + strlen(pattern));
        }
        return wildcard_matches(target, object->name) ? g_strdup("") : NULL;
    }
    /* A rule is for a whole class, so it cannot name one object by its id. */
    return strchr(target, '#') == NULL || strchr(object->name, '#') != NULL ? object_path_in(object, target) : NULL;
}

static const char *gap_in(const struct target_set *target_set, const struct object *object, const char *target,
                          const char *path, bool as_glob, const struct region *region)
{
    const struct type *type = object->class->type;
    const bool names_whole_array = type != NULL && type->role == ROLE_SLICE && g_str_has_prefix(path, "[*]") &&
                                   object->name[0] != '*' && !g_str_has_prefix(target, object->name);
    if (names_whole_array || (as_glob && path[0] == '\0' && strstr(target, "[*]") != NULL)) {
        return "only some of its elements were watched; watch the whole array";
    }
    if (path[0] != '\0' && path[0] != '+' && target_set->has_lookalikes[object->class->index]) {
        return "other blocks of that name and size have no type; give them one with --as, or name bytes as "
               "+OFFSET/SIZE";
    }
    return object_gap(target_set->trace, object, target_set->largest_sizes[object->class->index], region);
}

/* Sets *error to the first reason why an object of that name does not have the field. */
static bool bind_target(struct target_set *target_set, struct target *target, bool as_glob, GError **error)
{
    bool bound = false;
    for (unsigned i = 0; i < target_set->examples->len; i++) {
        const struct object *object = target_set->examples->pdata[i];
        g_autofree char *path = path_after(target->name, object, as_glob);
        struct binding binding = {.target = target};
        if (path == NULL || !region_try(&binding.region, object, path, error)) {
            continue;
        }
        if (path[0] != '\0' && trace_only_counts(target_set->trace)) {
            fail_with(*error == NULL ? error : NULL, "the trace was recorded with --count, which keeps no fields");
            continue;
        }
        g_array_append_val(target_set->bindings[object->class->index], binding);
        bound = true;
        const char *gap = gap_in(target_set, object, target->name, path, as_glob, &binding.region);
        target->gap = gap != NULL ? gap : target->gap;
    }
    return bound;
}

const struct target *target_set_add(struct target_set *target_set, const char *name, GError **error)
{
    struct target *target = g_hash_table_lookup(target_set->targets, name);
    if (target != NULL) {
        return target;
    }
    target = target_create(name);
    g_autoptr(GError) problem = NULL;
    if (bind_target(target_set, target, false, &problem) ||
        (problem == NULL && strpbrk(name, "*?") != NULL && bind_target(target_set, target, true, &problem))) {
        g_hash_table_insert(target_set->targets, target->name, target);
        return target;
    }
    target_destroy(target);
    if (problem != NULL) {
        g_propagate_error(error, g_steal_pointer(&problem));
    } else {
        g_autofree char *names = object_names_text(target_set->trace);
        fail_with(error, "the trace has no object '%s'; it has %s", name, names);
    }
    return NULL;
}

static struct access_group *access_group_for(struct target *target, enum policy_access access,
                                             const struct event *event)
{
    struct access_group *group = g_hash_table_lookup(target->by_stack[access], event->stack);
    if (group == NULL) {
        group = g_new(struct access_group, 1);
        *group = (struct access_group){.stack = event->stack, .via = event->via, .first_seq = event->seq};
        g_ptr_array_add(target->access_groups[access], group);
        g_hash_table_insert(target->by_stack[access], (void *)event->stack, group);
    }
    return group;
}

static void find_access_groups(const struct target_set *target_set, const struct event *event,
                               struct cached_access *cached)
{
    const GArray *bindings = target_set->bindings[event->object->class->index];
    cached->access_groups = cached->access_groups != NULL ? cached->access_groups : g_ptr_array_new();
    g_ptr_array_set_size(cached->access_groups, 0);
    cached->valid = true;
    for (unsigned i = 0; i < bindings->len; i++) {
        const struct binding *binding = &g_array_index(bindings, struct binding, i);
        if (!region_overlaps(&binding->region, event->offset, event->size)) {
            continue;
        }
        /* Whether a store touches a bitfield depends on its values. */
        cached->valid &= binding->region.bit_size == 0 || event->kind == EVENT_READ;
        if (!region_touched(&binding->region, event)) {
            continue;
        }
        if (event->kind != EVENT_WRITE) {
            g_ptr_array_add(cached->access_groups, access_group_for(binding->target, POLICY_READ, event));
        }
        if (event->kind != EVENT_READ) {
            g_ptr_array_add(cached->access_groups, access_group_for(binding->target, POLICY_WRITE, event));
        }
    }
}

static void count_access(struct target_set *target_set, const struct event *event, uint64_t count)
{
    const uint64_t origin = id_pair(event->object->class->index, event->stack->index);
    const uint64_t range = id_pair(event->offset, event->size);
    struct cached_access *cached = &target_set->cache[(hash_pair(origin, range) + event->kind) % CACHE_SLOTS];
    if (!cached->valid || cached->origin != origin || cached->range != range || cached->kind != event->kind) {
        cached->origin = origin;
        cached->range = range;
        cached->kind = event->kind;
        find_access_groups(target_set, event, cached);
    }
    for (unsigned i = 0; i < cached->access_groups->len; i++) {
        ((struct access_group *)cached->access_groups->pdata[i])->count += count;
    }
}

void target_set_count_accesses(struct target_set *target_set)
{
    const struct event_filter accesses = {.kinds = 1U << EVENT_READ | 1U << EVENT_WRITE | 1U << EVENT_UPDATE};
    struct event_reader *reader = event_reader_create(target_set->trace, &accesses);
    for (const struct event *event = event_reader_next(reader); event != NULL; event = event_reader_next(reader)) {
        count_access(target_set, event, 1);
    }
    event_reader_destroy(reader);

    const GPtrArray *counts = trace_counts(target_set->trace);
    for (unsigned i = 0; i < counts->len; i++) {
        const struct access_count *count = counts->pdata[i];
        struct event event = {.object = count->object, .stack = count->stack, .via = count->via, .size = 1};
        for (event.kind = EVENT_READ; event.kind <= EVENT_UPDATE; event.kind++) {
            if (access_count_of(count, event.kind) > 0) {
                count_access(target_set, &event, access_count_of(count, event.kind));
            }
        }
    }
}
