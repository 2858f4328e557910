#include "record/plan/planner.h"

#include "base/output.h"
#include "record/plan/finders.h"
#include "record/plan/given_type.h"
#include "record/plan/go_limits.h"
#include "record/plan/idle_requests.h"
#include "record/plan/not_found.h"
#include "record/plan/plan_writer.h"
#include "record/plan/ranking.h"
#include "record/plan/request_list.h"
#include "record/plan/site_judge.h"
#include "record/plan/unarmed_addresses.h"

#include <string.h>

struct planner {
    GPtrArray *requests;
    struct module_set modules;
    struct not_found_hints hints;
    struct site_judge *judge;
    bool seen_program;
    bool finds_misuse;
    bool has_other_processes; /* -p names several, and only the first is searched at the start */
};

struct planner *planner_create(const struct record_options *options, GError **error)
{
    GPtrArray *requests = request_list_create(options, error);
    if (requests == NULL) {
        return NULL;
    }
    struct planner *planner = g_new0(struct planner, 1);
    planner->requests = requests;
    planner->finds_misuse = (options->config.options & OPTION_MISUSE) != 0;
    planner->has_other_processes = options->pids != NULL && options->pids[1] != 0;
    module_set_init(&planner->modules, options->debug_dirs);
    not_found_hints_init(&planner->hints);
    planner->judge = site_judge_create(&planner->modules, planner->requests);
    return planner;
}

void planner_destroy(struct planner *planner)
{
    if (planner != NULL) {
        site_judge_destroy(planner->judge);
        module_set_deinit(&planner->modules);
        not_found_hints_deinit(&planner->hints);
        g_ptr_array_unref(planner->requests);
        g_free(planner);
    }
}

uint32_t planner_options(const struct planner *planner)
{
    static const uint32_t by_kind[REQUEST_KIND_COUNT] = {
        [REQUEST_WATCH] = OPTION_WATCHES, [REQUEST_ALLOC] = OPTION_WATCHES | OPTION_ALLOC,
        [REQUEST_IGNORE] = OPTION_IGNORE, [REQUEST_TYPE] = OPTION_WATCHES | OPTION_ALLOC | OPTION_TYPES,
        [REQUEST_FRAME] = OPTION_WATCHES,
    };
    uint32_t options = 0;
    for (guint i = 0; i < planner->requests->len; i++) {
        const struct request *request = planner->requests->pdata[i];
        options |= OPTION_PLANS | by_kind[request->wanted != NULL ? REQUEST_TYPE : request->kind];
        for (guint j = 0; request->kind == REQUEST_WATCH && j < request->spec.steps->len; j++) {
            options |=
                g_array_index(request->spec.steps, struct step, j).kind == STEP_DEREFERENCE ? OPTION_POINTERS : 0;
        }
    }
    /* A subscript or a C++ reference may follow a pointer too, which only the candidates' types show. */
    for (guint i = 0; i < planner->modules.modules->len; i++) {
        const GPtrArray *candidates = ((const struct known_module *)planner->modules.modules->pdata[i])->candidates;
        for (guint j = 0; j < candidates->len; j++) {
            const struct label *label = ((const struct candidate *)candidates->pdata[j])->label;
            options |= label != NULL && label->origin == ORIGIN_POINTER ? OPTION_POINTERS : 0;
        }
    }
    return options;
}

typedef bool finder(const struct lookup *lookup, GError **error);

static finder *finder_for(const struct request *request)
{
    static finder *const by_kind[] = {[REQUEST_WATCH] = find_variables,
                                      [REQUEST_ALLOC] = find_code,
                                      [REQUEST_IGNORE] = find_code,
                                      [REQUEST_CALL] = find_calls,
                                      [REQUEST_PROBE] = find_probes,
                                      [REQUEST_TYPE] = find_types,
                                      [REQUEST_FRAME] = find_frames,
                                      [REQUEST_ALLOCATOR] = find_allocators,
                                      [REQUEST_DEALLOCATOR] = find_allocators,
                                      [REQUEST_ALL] = find_all,
                                      [REQUEST_HOLDERS] = find_all};
    if (request_is_instruction(request)) {
        return find_instruction;
    }
    return request_is_address(request) ? find_address : by_kind[request->wanted != NULL ? REQUEST_TYPE : request->kind];
}

static bool is_planned_point(const struct known_module *module, const struct candidate *candidate,
                             guint earlier_candidates)
{
    /* Probes on one instruction may ask for different values. */
    const bool is_point = (candidate->item.kind == PLAN_CALL || candidate->item.kind == PLAN_PROBE) &&
                          (candidate->item.flags & PLAN_ANY_INSTRUCTION) == 0;
    for (guint i = 0; is_point && i < earlier_candidates; i++) {
        const struct plan_item *item = &((const struct candidate *)module->candidates->pdata[i])->item;
        if (item->kind == candidate->item.kind && item->address == candidate->item.address) {
            return true;
        }
    }
    return false;
}

static void report_debug_problem(struct known_module *module)
{
    const char *problem = module->debug_problem_reported ? NULL : module_file_dwarf_problem(module->file);
    if (problem != NULL) {
        module->debug_problem_reported = true;
        complain("not all debug info of %s can be read: %s", module->name, problem);
    }
}

static bool search_module(struct planner *planner, finder *find, struct known_module *module, struct request *request,
                          GError **error)
{
    g_autoptr(GPtrArray) candidates = g_ptr_array_new_with_free_func(candidate_free);
    const struct lookup lookup = {&planner->modules, module, request, candidates};
    const bool fine = go_limits_check(&lookup, error) && find(&lookup, error) && go_limits_filter(&lookup, error) &&
                      given_type_apply(&lookup, error);
    report_debug_problem(module);
    if (!fine) {
        return false;
    }
    const guint earlier_candidates = module->candidates->len;
    for (guint i = 0; i < candidates->len; i++) {
        struct candidate *candidate = candidate_copy(candidates->pdata[i]);
        request->best = MAX(request->best, candidate->rank);
        /* Two patterns may match one function. The second candidate only shows that its pattern matched. */
        candidate->is_duplicate = is_planned_point(module, candidate, earlier_candidates);
        g_ptr_array_add(module->candidates, candidate);
    }
    return true;
}

/* For a name that no symbol table has, in the order in which they are tried. */
static finder *const slow_finders[] = {go_limits_refuse_name, find_type_members, find_locals,
                                       find_variables_without_symbols};

static bool needs_slow_finders(const struct request *request)
{
    return request_is_one_variable(request) && request->best <= RANK_SYSTEM_PRIVATE;
}

static bool explain_not_found(struct planner *planner, struct request *request, const GPtrArray *modules,
                              GError **error)
{
    const struct known_module *named = NULL;
    for (guint i = 0; i < modules->len; i++) {
        not_found_hints_gather(&planner->hints, request, modules->pdata[i]);
        /* What a static program's libc lacks may be in that of a program which it starts. */
        const bool is_named =
            request_names_module(request, modules->pdata[i]) && request_allows_part(request, modules->pdata[i], false);
        named = is_named ? modules->pdata[i] : named;
    }
    g_autoptr(GString) explanation = g_string_new(NULL);
    not_found_hints_explain(&planner->hints, request, explanation);
    if (named != NULL) {
        return fail_with(error, "%s has nothing of that name%s", named->name, explanation->str);
    }
    complain("'%s' is not in the program or its libraries yet, but it may still be found %safter a dlopen or an exec%s",
             request->text, planner->has_other_processes ? "in another of the processes, or " : "", explanation->str);
    request->first_explanation = g_strdup(explanation->str);
    return true;
}

static bool search_at_start(struct planner *planner, struct request *request, const GPtrArray *modules, GError **error)
{
    for (guint i = 0; i < (request_is_address(request) ? 1 : modules->len); i++) {
        if (!search_module(planner, finder_for(request), modules->pdata[i], request, error)) {
            return false;
        }
    }
    for (size_t slow = 0; slow < G_N_ELEMENTS(slow_finders); slow++) {
        for (guint i = 0; i < modules->len && needs_slow_finders(request); i++) {
            if (!search_module(planner, slow_finders[slow], modules->pdata[i], request, error)) {
                return false;
            }
        }
    }
    return request->best == RANK_NONE ? explain_not_found(planner, request, modules, error)
                                      : ranking_check_unambiguous(request, modules, error);
}

static void choose_fetching(const struct planner *planner, struct known_module *module,
                            enum module_fetching unless_named)
{
    bool is_named = false;
    for (guint i = 0; i < planner->requests->len; i++) {
        is_named = is_named || request_names_module(planner->requests->pdata[i], module);
    }
    module_file_set_fetching(module->file, is_named ? FETCH_ALWAYS : unless_named);
}

bool planner_check(struct planner *planner, const char *program, const char *const *libraries, GError **error)
{
    const bool needs_program = program != NULL && (planner->requests->len != 0 || planner->finds_misuse);
    struct known_module *first = needs_program ? module_set_add(&planner->modules, program, true, NULL) : NULL;
    if (first != NULL && planner->finds_misuse && !go_limits_check_misuse(first, error)) {
        return false;
    }
    if (first == NULL || planner->requests->len == 0) {
        return true;
    }
    g_autoptr(GPtrArray) modules =
        g_ptr_array_copy((GPtrArray *)module_set_libraries(&planner->modules, first, libraries), NULL, NULL);
    g_ptr_array_insert(modules, 0, first);
    for (guint i = 0; i < modules->len; i++) {
        struct known_module *module = modules->pdata[i];
        module->loaded_at_start = module->examined = true;
        choose_fetching(planner, module, FETCH_AS_NEEDED);
    }
    planner->seen_program = true;
    for (guint i = 0; i < planner->requests->len; i++) {
        if (!search_at_start(planner, planner->requests->pdata[i], modules, error)) {
            g_autofree char *prefix = request_error_prefix(planner->requests->pdata[i]);
            g_prefix_error(error, "%s: ", prefix);
            return false;
        }
    }
    for (guint i = 0; i < modules->len; i++) {
        ranking_drop_outranked(modules->pdata[i]);
    }
    return true;
}

static void report_not_armed(struct trace_header *trace, const struct request *request, const char *reason)
{
    if (request->kind == REQUEST_IGNORE) {
        return;
    }
    const bool is_object = request->kind != REQUEST_CALL && request->kind != REQUEST_PROBE;
    g_autofree char *text =
        g_strdup_printf("'%s' was not %s %s.", request->text, is_object ? "watched" : "traced", reason);
    trace_report(trace, is_object ? GAP_NOT_ARMED : GAP_POINT_NOT_SET, 0, text);
}

/* The program is running, so a failure can only be reported. No gap goes into the trace if the module is a system tool,
 * which a script may run and which may have the name by chance. */
static void search_loaded_module(struct planner *planner, struct trace_header *trace, struct known_module *module,
                                 struct request *request)
{
    g_autoptr(GError) failure = NULL;
    if (request_is_address(request) &&
        (!module->is_program || (planner->seen_program && !unarmed_addresses_exist(trace)))) {
        return;
    }
    search_module(planner, finder_for(request), module, request, &failure);
    for (size_t slow = 0; slow < G_N_ELEMENTS(slow_finders) && failure == NULL && needs_slow_finders(request); slow++) {
        search_module(planner, slow_finders[slow], module, request, &failure);
    }
    if (failure != NULL) {
        g_autofree char *prefix = request_error_prefix(request);
        g_autofree char *reason = g_strdup_printf("in %s: %s", module->name, failure->message);
        complain("%s %s", prefix, reason);
        g_clear_pointer(&request->failure_reason, g_free);
        request_note_failure(request, "%s", reason);
        if (!g_str_has_prefix(module_file_path(module->file), "/usr/bin/")) {
            report_not_armed(trace, request, reason);
        }
    } else if (request->best == RANK_NONE) {
        not_found_hints_gather(&planner->hints, request, module);
    }
}

uint64_t planner_plan(struct planner *planner, struct trace_header *trace, const struct module_meta *loaded)
{
    if (loaded->path[0] == '[') {
        return 0;
    }
    site_judge_add_module(planner->judge, loaded);
    g_autoptr(GError) failure = NULL;
    struct known_module *module = module_set_add_loaded(&planner->modules, loaded, &failure);
    if (module == NULL) {
        g_autofree char *sentence = g_strconcat(failure->message, ".", NULL);
        trace_report(trace, GAP_NO_PLAN, loaded->pid, sentence);
        return 0;
    }
    if (!module->examined) {
        module->examined = true;
        choose_fetching(planner, module, FETCH_HURRIED);
        for (guint i = 0; i < planner->requests->len; i++) {
            search_loaded_module(planner, trace, module, planner->requests->pdata[i]);
        }
        planner->seen_program |= module->is_program;
        ranking_drop_outranked(module);
    }
    for (guint i = module->candidates->len; i-- > 0;) {
        const struct candidate *candidate = module->candidates->pdata[i];
        candidate->request->planned |= candidate->rank != RANK_NONE;
        if (candidate->is_duplicate) {
            g_ptr_array_remove_index(module->candidates, i);
        }
    }
    const uint64_t plan = plan_write(trace, module, loaded->id);
    idle_requests_note_plan(module->candidates);
    /* A build runs thousands of programs, and each needs a plan only once, so their files are not kept open. */
    if (module->is_program && !module->stays_open) {
        known_module_close(module);
    }
    return plan;
}

uint64_t planner_answer(struct planner *planner, struct trace_header *trace, const struct site_question *question)
{
    return site_judge_answer(planner->judge, trace, question);
}

bool planner_has_found_all(const struct planner *planner)
{
    for (guint i = 0; i < planner->requests->len; i++) {
        if (!((const struct request *)planner->requests->pdata[i])->planned) {
            return false;
        }
    }
    return true;
}

bool planner_report_missing(struct planner *planner, struct trace_header *trace)
{
    bool all_planned = true;
    for (guint i = 0; i < planner->requests->len; i++) {
        const struct request *request = planner->requests->pdata[i];
        if (request->planned) {
            continue;
        }
        g_autofree char *prefix = request_error_prefix(request);
        g_autoptr(GString) explanation = g_string_new(NULL);
        not_found_hints_explain(&planner->hints, request, explanation);
        complain("%s: it was not found in any program or library that was loaded%s", prefix,
                 g_strcmp0(explanation->str, request->first_explanation) != 0 ? explanation->str : "");
        report_not_armed(trace, request, "anywhere: it was not found in any program or library that was loaded");
        all_planned = false;
    }
    idle_requests_report(planner->requests, trace);
    return all_planned;
}
