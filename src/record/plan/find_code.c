#include "record/plan/finders.h"

#include "base/compare.h"
#include "base/output.h"
#include "symbols/callees.h"
#include "symbols/functions.h"
#include "symbols/linkage.h"
#include "symbols/prototype.h"
#include "trace/replay/modules.h"

#include <string.h>

static GArray *new_ranges(void)
{
    return g_array_new(FALSE, FALSE, sizeof(struct code_range));
}

static gint compare_ranges(gconstpointer left, gconstpointer right)
{
    return compare_numbers(((const struct code_range *)left)->start, ((const struct code_range *)right)->start);
}

static void add_ranges(const struct lookup *lookup, GArray *ranges, enum rank rank)
{
    struct request *request = lookup->request;
    if (request->kind == REQUEST_ALLOC && request->label == NULL) {
        request->label = label_create(request->text);
        request->label->origin = ORIGIN_ALLOC;
    }
    g_array_sort(ranges, compare_ranges);
    struct plan_item *last = NULL;
    for (guint i = 0; i < ranges->len; i++) {
        const struct code_range *range = &g_array_index(ranges, struct code_range, i);
        if (last != NULL && range->start <= last->address + last->size) {
            last->size = MAX(last->size, range->start + range->size - last->address);
            continue;
        }
        const struct plan_item item = {
            .kind = request->label != NULL ? PLAN_ALLOC : PLAN_IGNORE, .address = range->start, .size = range->size};
        struct label *label = request->label != NULL ? g_rc_box_acquire(request->label) : NULL;
        last = &candidate_add(lookup->candidates, request, rank, item, label)->item;
    }
}

/* Drops the private functions of a system library where there is anything better. */
static GArray *find_functions(const struct lookup *lookup, const char *source, enum rank *best)
{
    const struct request *request = lookup->request;
    GArray *functions = functions_find(lookup->module->file, &request->pattern, source);
    *best = RANK_NONE;
    for (guint i = functions->len; i-- > 0;) {
        const struct function *function = &g_array_index(functions, struct function, i);
        if (request_allows_part(request, lookup->module, function->in_libc)) {
            *best = MAX(*best,
                        request_rank(request, lookup->module, function->match, function->exported, function->in_libc));
        } else {
            g_array_remove_index(functions, i);
        }
    }
    for (guint i = functions->len; i-- > 0 && MAX(*best, request->best) > RANK_SYSTEM_PRIVATE;) {
        const struct function *function = &g_array_index(functions, struct function, i);
        if (request_rank(request, lookup->module, function->match, function->exported, function->in_libc) ==
                RANK_SYSTEM_PRIVATE &&
            (function->part == PART_ENTRY || *best == RANK_SYSTEM_PRIVATE)) {
            g_array_remove_index(functions, i);
        }
    }
    return functions;
}

static void add_imports(const struct lookup *lookup, GHashTable *targets)
{
    g_autoptr(GArray) imports = linkage_imports(lookup->module->file);
    for (guint i = 0; i < imports->len; i++) {
        const struct import *import = &g_array_index(imports, struct import, i);
        if (!import->is_copy && function_symbol_match(&lookup->request->pattern, import->name) == MATCH_WHOLE) {
            g_hash_table_add(targets, GSIZE_TO_POINTER(import->address));
        }
    }
}

/* A function that ends in a tail call is off the stack while its callee runs, so the places that call it are matched as
 * well. A function that only may tail-call it is followed for --alloc, but not for --ignore: both choices err towards
 * recording too much. */
static void add_callers(const struct lookup *lookup, const GArray *ranges)
{
    const struct request *request = lookup->request;
    struct module_file *file = lookup->module->file;
    g_autoptr(GHashTable) targets = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < ranges->len; i++) {
        struct code_range range = g_array_index(ranges, struct code_range, i);
        struct code_range function = range;
        machine_code_function_at(file, range.start, &function);
        /* A line's code may take in the padding after its function. */
        range.size = MIN(range.size, function.start + function.size - range.start);
        const bool is_all = function.start == range.start && function.size == range.size;
        if ((is_all || request->kind == REQUEST_ALLOC) && machine_code_may_tail_call(file, range, is_all)) {
            g_hash_table_add(targets, GSIZE_TO_POINTER(function.start));
        }
    }
    if (request->spec.name != NULL && request->spec.qualifiers[0] == NULL) {
        add_imports(lookup, targets);
    }
    g_autoptr(GArray) calls = new_ranges();
    machine_code_add_calls(file, targets, request->kind == REQUEST_ALLOC ? CALLERS_THROUGH_TAIL_CALLS : CALLERS_DIRECT,
                           calls);
    add_ranges(lookup, calls, RANK_NONE);
}

static bool find_line(const struct lookup *lookup, const char *source, GArray *ranges, GError **error)
{
    const int line = lookup->request->spec.line;
    struct line_neighbours neighbours;
    functions_add_line(lookup->module->file, source, line, ranges, &neighbours);
    if (ranges->len > 0 || !neighbours.file_known) {
        return true;
    }
    g_autoptr(GString) nearest = g_string_new(NULL);
    if (neighbours.before != 0) {
        g_string_append_printf(nearest, "%s:%d%s", source, neighbours.before, neighbours.after != 0 ? " and " : "");
    }
    if (neighbours.after != 0) {
        g_string_append_printf(nearest, "%s:%d", source, neighbours.after);
    }
    return fail_with(error, "%s has no code from line %d, which is empty or was optimised out; the nearest is at %s",
                     lookup->module->name, line, nearest->str);
}

static bool reads_debug_info(const struct lookup *lookup)
{
    return !lookup->module->is_system_library || request_names_module(lookup->request, lookup->module);
}

/* Whether a class's name has matched nothing but its constructors. */
static bool are_constructors(const struct request *request, const GArray *functions)
{
    const char *typed = name_last_part(request->spec.name);
    g_autofree char *in_full = g_strconcat(typed, "::", typed, NULL);
    bool all = functions->len != 0 && !request->pattern.is_glob && strstr(request->spec.name, in_full) == NULL;
    for (guint i = 0; all && i < functions->len; i++) {
        const char *name = g_array_index(functions, struct function, i).name;
        const char *last = name_last_part(name);
        g_autofree char *scope = g_strndup(name, last != name ? (size_t)(last - name) - strlen("::") : 0);
        const char *class = name_last_part(scope);
        all = strcspn(class, "<") == strcspn(last, "<") && strncmp(class, last, strcspn(last, "<")) == 0;
    }
    return all;
}

/* An object is allocated before its constructor runs, so people who name the class rarely mean that as the SITE. */
static bool explain_constructor(const struct lookup *lookup, const GArray *ranges, GError **error)
{
    unsigned calls = 0;
    for (guint i = 0; i < ranges->len; i++) {
        const struct code_range *range = &g_array_index(ranges, struct code_range, i);
        calls += code_count_calls(lookup->module->file, range->start, range->start + range->size, true);
    }
    g_autofree char *advice = g_strdup_printf(
        "to watch the objects themselves, use --type '%s', or --alloc FILE:LINE with the line of the `new`",
        lookup->request->text);
    if (calls != 0) {
        complain("--alloc %s watches the blocks that the class's constructors allocate; %s", lookup->request->text,
                 advice);
    }
    return calls != 0 || lookup->request->best != RANK_NONE || !lookup->module->is_program ||
           fail_with(error, "that names the class's constructors, which allocate nothing; %s", advice);
}

bool find_code(const struct lookup *lookup, GError **error)
{
    const struct request *request = lookup->request;
    const char *source = NULL;
    if (!request_allows_module(request, lookup->module, &source)) {
        return true;
    }
    g_autoptr(GArray) ranges = new_ranges();
    enum rank rank = RANK_NONE;
    if (request->spec.line != 0) {
        if (source != NULL && reads_debug_info(lookup) && !find_line(lookup, source, ranges, error)) {
            return false;
        }
    } else {
        g_autoptr(GArray) functions = find_functions(lookup, source, &rank);
        for (guint i = 0; i < functions->len; i++) {
            g_array_append_val(ranges, g_array_index(functions, struct function, i).code);
        }
        const bool names_class = request->kind == REQUEST_ALLOC && are_constructors(request, functions);
        if (reads_debug_info(lookup) || (rank == RANK_SYSTEM_PRIVATE && functions->len > 0)) {
            functions_add_inlined(lookup->module->file, &request->pattern, source, ranges);
        }
        if (names_class && !explain_constructor(lookup, ranges, error)) {
            return false;
        }
    }
    add_callers(lookup, ranges);
    add_ranges(lookup, ranges, rank != RANK_NONE ? rank : RANK_EXACT);
    return true;
}

/* Hooking a function's return needs a return address, which these functions do not have. */
static bool is_never_called(const struct lookup *lookup, const struct function *function)
{
    GElf_Ehdr header;
    return function->part == PART_COLD || strcmp(function->name, "__restore_rt") == 0 ||
           g_str_has_prefix(function->name, "_dl_runtime_") ||
           (gelf_getehdr(module_file_elf(lookup->module->file), &header) != NULL &&
            header.e_entry == function->code.start && linkage_kind(lookup->module->file) != LINKAGE_LIBRARY);
}

/* glibc binds these names straight to the kernel's code. */
static bool runs_in_vdso(const struct lookup *lookup, const char *name)
{
    name += strspn(name, "_");
    return known_module_is_named(lookup->module, "libc.so.6") &&
           (strcmp(name, "time") == 0 || strcmp(name, "gettimeofday") == 0);
}

static bool is_inlined(const struct lookup *lookup, const char *source)
{
    g_autoptr(GArray) inlined = new_ranges();
    if (reads_debug_info(lookup)) {
        functions_add_inlined(lookup->module->file, &lookup->request->pattern, source, inlined);
    }
    return inlined->len > 0;
}

/* Arguments and results may lie beyond the integer registers. The trace reader does not use libc's debug info, so
 * neither does the plan. */
static void plan_extra_words(const struct lookup *lookup)
{
    struct module_file *file = lookup->module->file;
    struct code_map *code = code_map_create(file, !module_path_is_libc(module_file_path(file)));
    for (guint i = 0; i < lookup->candidates->len; i++) {
        struct plan_item *item = &((struct candidate *)lookup->candidates->pdata[i])->item;
        struct prototype prototype;
        if (prototype_read(file, code, item->address, &prototype)) {
            prototype_count_extra_words(&prototype, item->call.at_entry, item->call.at_return);
            prototype_deinit(&prototype);
        }
    }
    code_map_destroy(code);
}

bool find_calls(const struct lookup *lookup, GError **error)
{
    struct request *request = lookup->request;
    const char *source = NULL;
    if (!request_allows_module(request, lookup->module, &source)) {
        return true;
    }
    enum rank rank = RANK_NONE;
    g_autoptr(GArray) functions = find_functions(lookup, source, &rank);
    g_autoptr(GHashTable) entered = g_hash_table_new(g_str_hash, g_str_equal);
    /* An outlined `.part` is traced only if the function has no entry point of its own. */
    for (int part = PART_ENTRY; part <= PART_OUTLINED; part++) {
        for (guint i = 0; i < functions->len; i++) {
            const struct function *function = &g_array_index(functions, struct function, i);
            if (runs_in_vdso(lookup, function->name) && !request->pattern.is_glob && request->best == RANK_NONE) {
                return fail_with(error, "it runs in the kernel's vDSO, which cannot be patched; trace its caller");
            }
            if ((int)function->part == part && !is_never_called(lookup, function) &&
                (g_hash_table_add(entered, function->name) || part == PART_ENTRY)) {
                const struct plan_item item = {
                    .kind = PLAN_CALL, .address = function->code.start, .size = function->code.size};
                candidate_add(lookup->candidates, request, rank, item, label_create(function->name));
            }
        }
    }
    plan_extra_words(lookup);
    if (lookup->candidates->len > 0 && !request->pattern.is_glob && is_inlined(lookup, source)) {
        complain("--call %s: in %s some calls were inlined, and those cannot be seen; give it "
                 "__attribute__((noinline)), or build with -fno-inline",
                 request->text, lookup->module->name);
    }
    if (lookup->candidates->len > 0 || request->best != RANK_NONE || !reads_debug_info(lookup)) {
        return true;
    }
    if (is_inlined(lookup, source)) {
        request_note_failure(request,
                             "in %s it was inlined everywhere, so it is never called; give it "
                             "__attribute__((noinline)), or build with -fno-inline",
                             lookup->module->name);
    }
    return functions->len == 0 || request->pattern.is_glob ||
           fail_with(error, "the code only jumps to it and never calls it, so there are no calls to record");
}
