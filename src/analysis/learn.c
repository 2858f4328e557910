#include "analysis/learn.h"

#include "analysis/coverage.h"
#include "analysis/field_map.h"
#include "analysis/grouping.h"
#include "analysis/names.h"
#include "analysis/permission.h"
#include "analysis/targets.h"
#include "base/error.h"
#include "base/output.h"

enum { MOST_TARGETS_PER_OBJECT = 2048 };

struct candidate {
    const struct target *target;
    const struct target *parent; /* NULL for an object */
};

struct learning {
    struct target_set *target_set;
    GArray *candidates;
    GHashTable *tried;
    unsigned budget;
};

static const struct target *add_candidate(struct learning *learning, const char *name, const struct target *parent)
{
    if (learning->budget == 0) {
        return NULL;
    }
    learning->budget--;
    const struct candidate candidate = {target_set_add(learning->target_set, name, NULL), parent};
    if (candidate.target != NULL && g_hash_table_add(learning->tried, (void *)candidate.target)) {
        g_array_append_val(learning->candidates, candidate);
    }
    return candidate.target;
}

/* Indices differ from run to run and a union's members share their bytes, so neither gets rules of its own. */
static void add_fields(struct learning *learning, const struct object *object, const char *path,
                       const struct target *parent)
{
    struct region region;
    if (!region_resolve(&region, object, path, NULL) || region.type == NULL) {
        return;
    }
    const struct type *type = type_plain(region.type);
    if (type->role == ROLE_EMBEDDED && type->count == 1) {
        type = type_plain(type->members[0].type);
    }
    if (type->kind == TYPE_ARRAY) {
        const bool in_parentheses = type->notation & NOTATION_PARENTHESES;
        g_autoptr(GString) elements = g_string_new(path);
        g_string_append(elements, in_parentheses ? "(*" : "[*");
        for (unsigned i = 1; i < type_rank(type); i++) {
            g_string_append(elements, ",*");
        }
        add_fields(learning, object, g_string_append_c(elements, in_parentheses ? ')' : ']')->str, parent);
    } else if (type->kind == TYPE_STRUCT) {
        g_autoptr(GPtrArray) members = g_ptr_array_new();
        type_list_members(type, members);
        for (unsigned i = 0; i < members->len; i++) {
            g_autofree char *member = g_strconcat(path, ".", members->pdata[i], NULL);
            g_autofree char *name = g_strconcat(object->name, member, NULL);
            const struct target *target = add_candidate(learning, name, parent);
            if (target != NULL) {
                add_fields(learning, object, member, target);
            }
        }
    }
}

static GString *functions_of(const struct target *target, enum policy_access access)
{
    g_autoptr(GHashTable) labels = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (unsigned i = 0; i < target->access_groups[access]->len; i++) {
        const struct access_group *group = target->access_groups[access]->pdata[i];
        g_hash_table_add(labels, function_label(responsible_frame(group->stack)));
    }
    g_autofree const char **sorted = group_sorted(labels);
    GString *list = g_string_new(sorted[0] == NULL ? " # nobody" : "");
    for (const char **label = sorted; *label != NULL; label++) {
        policy_append_function(g_string_append(list, label == sorted ? " " : ", "), *label);
    }
    return list;
}

static void append_rule(GString *out, const struct candidate *candidate, enum policy_access access)
{
    g_autoptr(GString) functions = functions_of(candidate->target, access);
    if (candidate->parent != NULL) {
        if (candidate->target->gap != NULL) {
            return;
        }
        g_autoptr(GString) inherited = functions_of(candidate->parent, access);
        if (g_string_equal(functions, inherited)) {
            return;
        }
    }
    g_string_append_printf(out, "%s ", policy_access_name(access));
    policy_append_target(out, candidate->target->name);
    g_string_append_printf(out, ":%s\n", functions->str);
}

static void append_rules(GString *out, const GArray *candidates, enum policy_access access)
{
    g_string_append_c(out, '\n');
    for (unsigned i = 0; i < candidates->len; i++) {
        append_rule(out, &g_array_index(candidates, struct candidate, i), access);
    }
}

/* Warns of missing accesses, cut stacks and nameless code, which make a policy wrong in ways that its text does not
 * show. */
static void warn_of_gaps(const struct trace *trace, const GArray *candidates)
{
    const char *gap = time_gap(trace) != NULL ? time_gap(trace) : ignore_gap(trace, NULL);
    bool cut = false;
    bool nameless = false;
    for (unsigned i = 0; i < candidates->len; i++) {
        const struct candidate *candidate = &g_array_index(candidates, struct candidate, i);
        gap = gap == NULL && candidate->parent == NULL ? candidate->target->gap : gap;
        for (unsigned access = 0; candidate->parent == NULL && access < POLICY_ACCESS_COUNT; access++) {
            const GPtrArray *access_groups = candidate->target->access_groups[access];
            for (unsigned j = 0; j < access_groups->len; j++) {
                const struct stack *stack = ((const struct access_group *)access_groups->pdata[j])->stack;
                cut |= caller_is_unknown(trace, stack);
                nameless |= stack_own_frame(stack) != NULL && stack_own_frame(stack)->function == NULL;
            }
        }
    }
    if (gap != NULL) {
        complain("warning: this policy may lack some functions, because %s", gap);
    }
    if (cut) {
        complain("warning: some recorded stacks are too short to reach your code, so this policy allows a library's "
                 "function no matter who calls it; record with a larger --depth and without --count");
    }
    if (nameless) {
        complain("warning: some accesses come from code without names, so this policy allows all such code in that "
                 "module; record a build that is not stripped");
    }
}

static bool has_whole_history_of_any(const struct trace *trace)
{
    const GPtrArray *objects = trace_objects(trace);
    for (guint i = 0; i < objects->len; i++) {
        if (!object_has_only_misuse(trace, objects->pdata[i])) {
            return true;
        }
    }
    return false;
}

bool policy_learn(GString *out, struct trace *trace, GError **error)
{
    const char *option = access_hidden_by(trace, POLICY_WRITE);
    if (option != NULL) {
        return fail_with(error,
                         "a trace recorded with %s leaves out accesses, so no policy can be learned from it; record "
                         "without that option (--writes is fine)",
                         option);
    }
    if ((trace_summary(trace)->config.options & OPTION_MISUSE) != 0 && !has_whole_history_of_any(trace)) {
        return fail_with(error, "a trace recorded with --misuse lacks the ordinary accesses to heap blocks, so no "
                                "policy can be learned from it; record without it");
    }
    if (trace_objects(trace)->len == 0) {
        return fail_with(error, "the trace has no objects, so there is no policy to learn; record with -w");
    }
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(struct candidate));
    g_autoptr(GHashTable) tried = g_hash_table_new(NULL, NULL);
    struct learning learning = {.target_set = target_set_create(trace), .candidates = candidates, .tried = tried};
    const GPtrArray *examples = target_set_examples(learning.target_set);
    for (unsigned i = 0; i < examples->len; i++) {
        const struct object *object = examples->pdata[i];
        learning.budget = MOST_TARGETS_PER_OBJECT;
        if (!object_has_only_misuse(trace, object)) {
            add_fields(&learning, object, "", add_candidate(&learning, object->name, NULL));
        }
    }
    target_set_count_accesses(learning.target_set);
    warn_of_gaps(trace, candidates);

    g_string_append(out, "# The functions that touched each object. Use it with `ichnaea check --policy FILE`.\n");
    append_rules(out, candidates, POLICY_WRITE);
    if (access_hidden_by(trace, POLICY_READ) == NULL) {
        append_rules(out, candidates, POLICY_READ);
    }
    target_set_destroy(learning.target_set);
    return true;
}
