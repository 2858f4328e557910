#include "record/plan/planner.h"

#include "base/output.h"
#include "record/plan/finders.h"
#include "record/plan/not_found.h"
#include "record/plan/plan_writer.h"
#include "record/plan/ranking.h"

#include <string.h>

struct planner {
    GPtrArray *requests;
    struct module_set modules;
    struct absence absence;
    bool seen_program;
};

/* A name that is given twice is planned once, and a --break stands for a -w of the same object. */
static bool is_redundant(const struct planner *planner, const struct request *request)
{
    for (guint i = 0; i < planner->requests->len; i++) {
        const struct request *known = planner->requests->pdata[i];
        if (known->kind == request->kind && strcmp(known->text, request->text) == 0 &&
            (!request->breaks || g_strcmp0(known->break_value, request->break_value) == 0)) {
            return true;
        }
    }
    return false;
}

static bool add_requests(struct planner *planner, enum request_kind kind, const char *const *texts, bool breaks,
                         GError **error)
{
    for (; *texts != NULL; texts++) {
        struct request *request = request_create(kind, *texts, breaks, error);
        if (request == NULL) {
            return false;
        }
        if (is_redundant(planner, request)) {
            request_free(request);
        } else {
            g_ptr_array_add(planner->requests, request);
            request->number = planner->requests->len;
        }
    }
    return true;
}

struct planner *planner_create(const struct record_options *options, GError **error)
{
    struct planner *planner = g_new0(struct planner, 1);
    planner->requests = g_ptr_array_new_with_free_func(request_free);
    module_set_init(&planner->modules, options->debug_dirs);
    absence_init(&planner->absence);
    if (add_requests(planner, REQUEST_WATCH, options->breaks, true, error) &&
        add_requests(planner, REQUEST_WATCH, options->watches, false, error) &&
        add_requests(planner, REQUEST_ALLOC, options->alloc_sites, false, error) &&
        add_requests(planner, REQUEST_IGNORE, options->ignored, false, error) &&
        add_requests(planner, REQUEST_CALL, options->calls, false, error) &&
        add_requests(planner, REQUEST_PROBE, options->probes, false, error)) {
        return planner;
    }
    planner_destroy(planner);
    return NULL;
}

void planner_destroy(struct planner *planner)
{
    if (planner != NULL) {
        module_set_deinit(&planner->modules);
        absence_deinit(&planner->absence);
        g_ptr_array_unref(planner->requests);
        g_free(planner);
    }
}

uint32_t planner_options(const struct planner *planner)
{
    static const uint32_t by_kind[REQUEST_PROBE + 1] = {
        [REQUEST_WATCH] = OPTION_WATCHES,
        [REQUEST_ALLOC] = OPTION_WATCHES | OPTION_ALLOC,
        [REQUEST_IGNORE] = OPTION_IGNORE,
    };
    uint32_t options = 0;
    for (guint i = 0; i < planner->requests->len; i++) {
        const struct request *request = planner->requests->pdata[i];
        options |= OPTION_PLANS | by_kind[request->kind];
        for (guint j = 0; request->kind == REQUEST_WATCH && j < request->spec.steps->len; j++) {
            options |=
                g_array_index(request->spec.steps, struct step, j).kind == STEP_DEREFERENCE ? OPTION_POINTERS : 0;
        }
    }
    /* Only the types tell that a subscript or a reference follows a pointer. */
    for (guint i = 0; i < planner->modules.modules->len; i++) {
        const GPtrArray *findings = ((const struct known_module *)planner->modules.modules->pdata[i])->findings;
        for (guint j = 0; j < findings->len; j++) {
            options |= ((const struct finding *)findings->pdata[j])->item.kind == PLAN_POINTER ? OPTION_POINTERS : 0;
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
                                      [REQUEST_PROBE] = find_probes};
    return request_is_address(request) ? find_address : by_kind[request->kind];
}

static bool is_planned_point(const struct known_module *module, const struct finding *finding, guint earlier_findings)
{
    const bool is_point = finding->item.kind == PLAN_CALL || finding->item.kind == PLAN_PROBE;
    for (guint i = 0; is_point && i < earlier_findings; i++) {
        const struct plan_item *item = &((const struct finding *)module->findings->pdata[i])->item;
        if (item->kind == finding->item.kind && item->address == finding->item.address) {
            return true;
        }
    }
    return false;
}

static void tell_of_gap(struct known_module *module)
{
    const char *gap = module->gap_told ? NULL : module_file_dwarf_gap(module->file);
    if (gap != NULL) {
        module->gap_told = true;
        complain("not all debug info of %s can be read: %s", module->name, gap);
    }
}

static bool look(struct planner *planner, finder *find, struct known_module *module, struct request *request,
                 GError **error)
{
    g_autoptr(GPtrArray) findings = g_ptr_array_new_with_free_func(finding_free);
    const struct lookup lookup = {&planner->modules, module, request, findings};
    const bool fine = find(&lookup, error);
    tell_of_gap(module);
    if (!fine) {
        return false;
    }
    const guint earlier_findings = module->findings->len;
    for (guint i = 0; i < findings->len; i++) {
        struct finding *finding = finding_copy(findings->pdata[i]);
        request->best = MAX(request->best, finding->rank);
        /* Two patterns may match one function. The second finding only shows that its pattern matched. */
        finding->repeats = is_planned_point(module, finding, earlier_findings);
        g_ptr_array_add(module->findings, finding);
    }
    return true;
}

static bool check_absent(struct planner *planner, struct request *request, const GPtrArray *modules, GError **error)
{
    const struct known_module *named = NULL;
    for (guint i = 0; i < modules->len; i++) {
        absence_learn(&planner->absence, request, modules->pdata[i]);
        named = request_names_module(request, modules->pdata[i]) ? modules->pdata[i] : named;
    }
    g_autoptr(GString) explanation = g_string_new(NULL);
    absence_explain(&planner->absence, request, explanation);
    if (named != NULL) {
        return fail_with(error, "%s has nothing of that name%s", named->name, explanation->str);
    }
    complain("no module has '%s' yet, but it may turn up after dlopen or exec%s", request->text, explanation->str);
    return true;
}

static bool look_at_start(struct planner *planner, struct request *request, const GPtrArray *modules, GError **error)
{
    for (guint i = 0; i < (request_is_address(request) ? 1 : modules->len); i++) {
        if (!look(planner, finder_for(request), modules->pdata[i], request, error)) {
            return false;
        }
    }
    for (guint i = 0; i < modules->len && request_is_one_variable(request) && request->best <= RANK_OBSCURE; i++) {
        if (!look(planner, find_variables_without_symbols, modules->pdata[i], request, error)) {
            return false;
        }
    }
    return request->best == RANK_NONE ? check_absent(planner, request, modules, error)
                                      : ranking_check_unambiguous(request, modules, error);
}

bool planner_check(struct planner *planner, const char *program, const char *const *libraries, GError **error)
{
    struct known_module *first =
        program == NULL || planner->requests->len == 0 ? NULL : module_set_add(&planner->modules, program, true, NULL);
    if (first == NULL) {
        return true;
    }
    g_autoptr(GPtrArray) modules =
        g_ptr_array_copy((GPtrArray *)module_set_libraries(&planner->modules, first, libraries), NULL, NULL);
    g_ptr_array_insert(modules, 0, first);
    for (guint i = 0; i < modules->len; i++) {
        struct known_module *module = modules->pdata[i];
        module->loaded_at_start = module->examined = true;
    }
    planner->seen_program = true;
    for (guint i = 0; i < planner->requests->len; i++) {
        if (!look_at_start(planner, planner->requests->pdata[i], modules, error)) {
            g_autofree char *complaint = request_complaint(planner->requests->pdata[i]);
            g_prefix_error(error, "%s: ", complaint);
            return false;
        }
    }
    for (guint i = 0; i < modules->len; i++) {
        ranking_drop_losers(modules->pdata[i]);
    }
    return true;
}

static void report_on(struct trace_header *trace, const struct request *request, const char *reason)
{
    if (request->kind == REQUEST_IGNORE) {
        return;
    }
    const bool is_object = request->kind == REQUEST_WATCH || request->kind == REQUEST_ALLOC;
    g_autofree char *text = g_strdup_printf("'%s' was not %s %s.", request->text, is_object ? "armed" : "set", reason);
    trace_report(trace, is_object ? GAP_NOT_ARMED : GAP_POINT_NOT_SET, 0, text);
}

/* It is too late to refuse. A system tool that a script happens to run may have the name by chance. */
static void look_later(struct planner *planner, struct trace_header *trace, struct known_module *module,
                       struct request *request)
{
    g_autoptr(GError) failure = NULL;
    if (request_is_address(request) && (planner->seen_program || !module->is_program)) {
        return;
    }
    if (look(planner, finder_for(request), module, request, &failure) && request_is_one_variable(request) &&
        request->best <= RANK_OBSCURE) {
        look(planner, find_variables_without_symbols, module, request, &failure);
    }
    if (failure != NULL) {
        g_autofree char *complaint = request_complaint(request);
        g_autofree char *reason = g_strdup_printf("in %s: %s", module->name, failure->message);
        complain("%s %s", complaint, reason);
        g_clear_pointer(&request->obstacle, g_free);
        request_note_obstacle(request, "%s", reason);
        if (!g_str_has_prefix(module_file_path(module->file), "/usr/bin/")) {
            report_on(trace, request, reason);
        }
    } else if (request->best == RANK_NONE) {
        absence_learn(&planner->absence, request, module);
    }
}

uint64_t planner_plan(struct planner *planner, struct trace_header *trace, const struct module_meta *loaded)
{
    if (loaded->path[0] == '[') {
        return 0;
    }
    g_autoptr(GError) failure = NULL;
    struct known_module *module = module_set_add_loaded(&planner->modules, loaded, &failure);
    if (module == NULL) {
        g_autofree char *sentence = g_strconcat(failure->message, ".", NULL);
        trace_report(trace, GAP_NO_PLAN, loaded->pid, sentence);
        return 0;
    }
    if (!module->examined) {
        module->examined = true;
        for (guint i = 0; i < planner->requests->len; i++) {
            look_later(planner, trace, module, planner->requests->pdata[i]);
        }
        planner->seen_program |= module->is_program;
        ranking_drop_losers(module);
    }
    for (guint i = module->findings->len; i-- > 0;) {
        const struct finding *finding = module->findings->pdata[i];
        finding->request->planned |= finding->rank != RANK_NONE;
        if (finding->repeats) {
            g_ptr_array_remove_index(module->findings, i);
        }
    }
    const uint64_t plan = plan_write(trace, module, loaded->id);
    /* A build runs thousands of programs, and each is asked about once. */
    if (module->is_program) {
        known_module_close(module);
    }
    return plan;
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

bool planner_conclude(struct planner *planner, struct trace_header *trace)
{
    bool all_planned = true;
    for (guint i = 0; i < planner->requests->len; i++) {
        const struct request *request = planner->requests->pdata[i];
        if (request->planned) {
            continue;
        }
        g_autofree char *complaint = request_complaint(request);
        g_autoptr(GString) explanation = g_string_new(NULL);
        absence_explain(&planner->absence, request, explanation);
        complain("%s: no module that was loaded had it%s", complaint, explanation->str);
        report_on(trace, request, "anywhere: no module that was loaded had it");
        all_planned = false;
    }
    return all_planned;
}
