#include "record/plan/finders.h"

#include "base/output.h"
#include "record/plan/allocator_values.h"
#include "record/plan/known_pools.h"
#include "symbols/functions.h"

#include <string.h>

#define KEEP_CALLS "give it __attribute__((noinline)), or build with -fno-inline"

struct search {
    const struct lookup *lookup;
    const char *source;
    struct code_map *code;
    struct allocator_arguments arguments;
    const struct pool_function *known_pool; /* of a function that was found, or NULL */
};

static void add(const struct lookup *lookup, enum rank rank, uint64_t address, const char *name,
                struct plan_allocator plan)
{
    g_strlcpy(plan.name, name, sizeof plan.name);
    const struct plan_item item = {.kind = PLAN_ALLOCATOR, .address = address};
    candidate_add_detail(candidate_add(lookup->candidates, lookup->request, rank, item, NULL), DETAIL_ALLOCATOR, &plan,
                         sizeof plan);
}

static bool plan_known(const struct search *search, const struct pool_function *known, uint64_t entry,
                       struct plan_allocator *plan)
{
    struct allocator_arguments arguments;
    const bool fine = allocator_arguments_parse(known->arguments, &arguments, NULL) &&
                      allocator_values_place(search->lookup->module->file, search->code, entry, &arguments, plan, NULL);
    allocator_arguments_deinit(&arguments);
    return fine;
}

/* What the user has left out of a well-known function: its pool, the block that it resizes, or that it resets. */
static void complete_from_known(const struct search *search, const struct function *function,
                                struct plan_allocator *plan)
{
    for (const struct pool_function *known = search->known_pool; known->name != NULL; known++) {
        struct plan_allocator whole = {0};
        if (strcmp(known->name, function->name) != 0 || !plan_known(search, known, function->code.start, &whole)) {
            continue;
        }
        if ((whole.flags & ALLOCATOR_RESETS) != 0 && plan->size[0].source == SOURCE_NONE) {
            *plan = whole;
        } else if (search->arguments.pool.form == ARGUMENT_ABSENT) {
            plan->pool = whole.pool;
            plan->block = plan->block.source != SOURCE_NONE ? plan->block : whole.block;
        }
    }
}

static void add_known_pool(const struct search *search)
{
    for (const struct pool_function *known = search->known_pool; known->name != NULL; known++) {
        struct name_pattern pattern;
        name_pattern_init(&pattern, known->name);
        g_autoptr(GArray) functions = functions_find(search->lookup->module->file, &pattern, NULL);
        name_pattern_deinit(&pattern);
        for (guint i = 0; i < functions->len; i++) {
            const struct function *function = &g_array_index(functions, struct function, i);
            struct plan_allocator plan = {0};
            if (function->part == PART_ENTRY && plan_known(search, known, function->code.start, &plan)) {
                plan.flags |= ALLOCATOR_UNNAMED;
                add(search->lookup, RANK_NONE, function->code.start, known->name, plan);
            }
        }
    }
}

static bool add_function(struct search *search, const struct function *function, enum rank rank, GError **error)
{
    const struct lookup *lookup = search->lookup;
    struct plan_allocator plan = {0};
    if (!allocator_values_place(lookup->module->file, search->code, function->code.start, &search->arguments, &plan,
                                error)) {
        if (lookup->request->pattern.is_glob) {
            g_prefix_error(error, "it matches %s, where ", function->name);
        }
        return false;
    }
    const struct pool_function *known_pool = known_pool_of(lookup->module->file, function->name);
    if (known_pool != NULL) {
        search->known_pool = known_pool;
        complete_from_known(search, function, &plan);
    }
    add(lookup, rank, function->code.start, function->name, plan);
    return true;
}

/* An inlined copy has no entry and no return. A point in it tells the user if it ever runs outside an allocator. */
static bool add_inlined(const struct search *search, GError **error)
{
    const struct lookup *lookup = search->lookup;
    const struct request *request = lookup->request;
    g_autoptr(GArray) copies = g_array_new(FALSE, FALSE, sizeof(struct code_range));
    functions_add_inlined(lookup->module->file, &request->pattern, search->source, copies);
    if (copies->len == 0) {
        return true;
    }
    if (lookup->candidates->len == 0 && request->best == RANK_NONE) {
        return fail_with(error, "in %s it was inlined everywhere, so it is never called; " KEEP_CALLS,
                         lookup->module->name);
    }
    const bool allocates = request->kind == REQUEST_ALLOCATOR;
    complain("--%s %s: in %s some calls were inlined, and those cannot be followed; " KEEP_CALLS,
             allocates ? "allocator" : "deallocator", request->spec.name, lookup->module->name);
    const struct plan_allocator plan = {.size = {{.source = allocates ? SOURCE_CONSTANT : SOURCE_NONE}},
                                        .flags = ALLOCATOR_INLINED};
    for (guint i = 0; i < copies->len; i++) {
        const struct code_range *copy = &g_array_index(copies, struct code_range, i);
        if (copy->size != 0) {
            add(lookup, RANK_NONE, copy->start, request->spec.name, plan);
        }
    }
    return true;
}

static bool add_all(struct search *search, GError **error)
{
    const struct lookup *lookup = search->lookup;
    const struct request *request = lookup->request;
    g_autoptr(GArray) functions = functions_find(lookup->module->file, &request->pattern, search->source);
    for (guint i = 0; i < functions->len; i++) {
        const struct function *function = &g_array_index(functions, struct function, i);
        const enum rank rank =
            request_rank(request, lookup->module, function->match, function->exported, function->in_libc);
        const bool is_outranked = rank == RANK_SYSTEM_PRIVATE && request->best > rank;
        if (function->part == PART_ENTRY && !is_outranked && !add_function(search, function, rank, error)) {
            return false;
        }
    }
    const bool reads_debug_info = !lookup->module->is_system_library || request_names_module(request, lookup->module);
    if (reads_debug_info && !add_inlined(search, error)) {
        return false;
    }
    if (search->known_pool != NULL) {
        add_known_pool(search);
    }
    return true;
}

bool find_allocators(const struct lookup *lookup, GError **error)
{
    struct search search = {.lookup = lookup};
    if (!request_allows_module(lookup->request, lookup->module, &search.source)) {
        return true;
    }
    search.code = code_map_create(lookup->module->file, true);
    const bool fine =
        allocator_arguments_parse(lookup->request->parameters, &search.arguments, error) && add_all(&search, error);
    allocator_arguments_deinit(&search.arguments);
    code_map_destroy(search.code);
    return fine;
}
