#include "record/plan/go_limits.h"

#include "base/output.h"
#include "record/plan/dotted_name.h"
#include "symbols/functions.h"
#include "symbols/go_names.h"
#include "symbols/go_table.h"
#include "symbols/variables.h"

#define HEAP_REASON                                                                                                    \
    "Go's heap has no malloc and free to follow; keep a pointer to the object in a package variable, and watch "       \
    "'*main.pointer'"
#define LOCAL_REASON                                                                                                   \
    "Go's locals cannot be watched, since its stacks move; make it a package variable, or keep a pointer to it in "    \
    "one and watch '*main.pointer'"

/* Why Go's code is out of a request's reach; NULL if it is not. */
static const char *reason_for(enum request_kind kind)
{
    switch (kind) {
    case REQUEST_CALL:
        return "--call cannot follow Go's calls, since Go's stacks move in memory and between threads; watch a "
               "variable that the function uses, and its events will show the call stack";
    case REQUEST_FRAME:
        return "--frame cannot watch Go's frames, since its stacks move; it works for the C functions of a cgo program";
    case REQUEST_ALLOC:
        return HEAP_REASON;
    case REQUEST_ALLOCATOR:
    case REQUEST_DEALLOCATOR:
        return "a pool's functions cannot be followed in Go, since Go's stacks move in memory and between threads";
    default:
        return NULL;
    }
}

static bool is_go_code(struct module_file *file, uint64_t address)
{
    const struct go_table *table = module_file_go_table(file, NULL);
    struct go_function function;
    /* Without the table, none can be told to be C's. */
    return table == NULL || go_table_function_at(table, address, &function);
}

static bool names_go_function(struct module_file *file, const struct name_pattern *pattern)
{
    g_autoptr(GArray) functions = functions_find(file, pattern, NULL);
    for (guint i = 0; i < functions->len; i++) {
        if (is_go_code(file, g_array_index(functions, struct function, i).code.start)) {
            return true;
        }
    }
    g_autoptr(GArray) inlined = g_array_new(FALSE, FALSE, sizeof(struct code_range));
    functions_add_inlined_go(file, pattern, inlined);
    return inlined->len != 0;
}

/* Returns false, to end the walk, at a type that the pattern names. */
static bool is_other_type(Dwarf_Die *entry, Dwarf_Die *function, void *pattern)
{
    (void)function;
    const char *name = dwarf_tag(entry) == DW_TAG_typedef ? dwarf_diename(entry) : NULL;
    return name == NULL || !name_pattern_may_match(pattern, name) || entry_language(entry) != DW_LANG_Go ||
           go_function_match(pattern, name) == MATCH_NONE;
}

static bool names_go_type(struct module_file *file, const struct name_pattern *pattern)
{
    return !entries_walk(module_file_dwarf(file), WALK_OUTER, is_other_type, (void *)pattern);
}

typedef bool name_test(struct module_file *file, const struct name_pattern *pattern);

/* Whether the SPEC's dotted name passes the test, once at least `fewest_cut` of its last parts are left out. */
static bool starts_with(const struct lookup *lookup, name_test *test, unsigned fewest_cut)
{
    g_autofree char *name = dotted_name_of(&lookup->request->spec);
    bool passes = false;
    /* What is left of `main.counter` is the package, and not its function of that name. */
    for (unsigned cut = 0; !passes && name[0] != '\0' && strcmp(name, "main") != 0; cut++) {
        struct name_pattern pattern;
        name_pattern_init(&pattern, name);
        passes = cut >= fewest_cut && test(lookup->module->file, &pattern);
        name_pattern_deinit(&pattern);
        char *dot = strrchr(name, '.');
        *(dot != NULL ? dot : name) = '\0';
    }
    return passes;
}

static bool is_about_go(const struct lookup *lookup, const char **source)
{
    return module_file_has_go(lookup->module->file) && request_allows_module(lookup->request, lookup->module, source);
}

bool go_limits_check(const struct lookup *lookup, GError **error)
{
    const struct request *request = lookup->request;
    const char *reason = reason_for(request->kind);
    const char *source = NULL;
    if (!is_about_go(lookup, &source)) {
        return true;
    }
    if (request->kind == REQUEST_ALL || request->kind == REQUEST_HOLDERS) {
        return fail_with(error,
                         "%s is in Go, whose stacks and heap blocks --%s cannot follow; name its package "
                         "variables, as in -w 'main.*'",
                         lookup->module->name, request->kind == REQUEST_ALL ? "all" : "holders");
    }
    if (request->kind == REQUEST_TYPE && !request->pattern.is_glob && starts_with(lookup, names_go_type, 0)) {
        return fail_with(error, "that is a Go type, and " HEAP_REASON);
    }
    const bool is_go = source != NULL ? g_str_has_suffix(source, ".go")
                                      : reason != NULL && !request->pattern.is_glob && request->spec.name != NULL &&
                                            names_go_function(lookup->module->file, &request->pattern);
    return reason == NULL || !is_go || fail_with(error, "that is Go code, and %s", reason);
}

bool go_limits_filter(const struct lookup *lookup, GError **error)
{
    const struct request *request = lookup->request;
    const char *reason = reason_for(request->kind);
    if (reason == NULL || !module_file_has_go(lookup->module->file)) {
        return true;
    }
    guint matches = 0;
    guint dropped = 0;
    for (guint i = lookup->candidates->len; i-- > 0;) {
        const struct candidate *candidate = lookup->candidates->pdata[i];
        matches += candidate->rank != RANK_NONE;
        if (is_go_code(lookup->module->file, candidate->item.address)) {
            dropped += candidate->rank != RANK_NONE;
            g_ptr_array_remove_index(lookup->candidates, i);
        }
    }
    if (dropped != 0 && dropped == matches && request->best == RANK_NONE) {
        return fail_with(error, "that is Go code, and %s", reason);
    }
    if (dropped != 0) {
        complain("'%s' leaves out the Go code of %s: %s", request->text, lookup->module->name, reason);
    }
    return true;
}

static bool has_function(struct module_file *file, const char *name)
{
    struct name_pattern pattern;
    name_pattern_init(&pattern, name);
    g_autoptr(GArray) functions = functions_find(file, &pattern, NULL);
    name_pattern_deinit(&pattern);
    return functions->len != 0;
}

static bool may_run_programs(struct module_file *file)
{
    return has_function(file, "syscall.forkExec") || has_function(file, "syscall.Exec");
}

static bool has_go_local(const struct lookup *lookup, const char *source)
{
    g_autoptr(GPtrArray) found =
        variables_find_in_debug_info(lookup->module->variables, &lookup->request->pattern, source);
    bool all_go = found->len != 0;
    for (guint i = 0; i < found->len; i++) {
        Dwarf_Die entry = ((const struct variable *)found->pdata[i])->entry->variable;
        all_go = all_go && entry_language(&entry) == DW_LANG_Go;
    }
    return all_go;
}

bool go_limits_refuse_name(const struct lookup *lookup, GError **error)
{
    const char *source = NULL;
    if (!is_about_go(lookup, &source)) {
        return true;
    }
    if (starts_with(lookup, names_go_function, 1)) {
        return fail_with(error, LOCAL_REASON);
    }
    if (starts_with(lookup, names_go_type, 1)) {
        return fail_with(error, "that is a field of a Go type, and " HEAP_REASON);
    }
    if (!lookup->module->loaded_at_start || strcmp(lookup->request->spec.name, "main") == 0 ||
        !has_go_local(lookup, source)) {
        return true;
    }
    /* The name may be a global's in a program that this one runs. */
    if (may_run_programs(lookup->module->file)) {
        request_note_failure(lookup->request, "only locals have that name so far, and " LOCAL_REASON);
        return true;
    }
    return fail_with(error, "only locals have that name, and " LOCAL_REASON);
}

bool go_limits_check_misuse(const struct known_module *program, GError **error)
{
    return !module_file_has_go(program->file) || has_function(program->file, "crosscall2") ||
           may_run_programs(program->file) ||
           fail_with(error,
                     "--misuse has nothing to check in %s: Go's heap has no malloc and free to follow, and the "
                     "program has no C code",
                     program->name);
}
