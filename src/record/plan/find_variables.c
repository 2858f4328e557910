#include "record/plan/finders.h"

#include "record/plan/dotted_name.h"
#include "record/plan/variable_candidates.h"

#define CANDIDATES_LISTED 20U
/* More than the rest of any score. */
#define OWN_BEFORE_LIBCS 8

static bool are_pieces_of_one(struct known_module *module, const GPtrArray *variables)
{
    const struct definition *first = variable_describe(module->variables, variables->pdata[0]);
    for (guint i = 1; i < variables->len; i++) {
        const struct definition *other = variable_describe(module->variables, variables->pdata[i]);
        if (first == NULL || other == NULL || other->variable.addr != first->variable.addr) {
            return false;
        }
    }
    return true;
}

static bool refuse_ambiguity(struct known_module *module, const GPtrArray *variables, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    bool distinct = false;
    for (int with_folders = 0; with_folders < 2 && !distinct; with_folders++) {
        distinct = true;
        g_ptr_array_set_size(names, 0);
        for (guint i = 0; i < variables->len; i++) {
            char *name = variable_qualified_name(module->variables, variables->pdata[i], with_folders);
            distinct = distinct && !g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL);
            g_ptr_array_add(names, name);
        }
    }
    for (guint i = 0; !distinct && i < variables->len; i++) {
        const struct variable *variable = variables->pdata[i];
        g_free(names->pdata[i]);
        names->pdata[i] = g_strconcat(variable->source != NULL ? variable->source : module->name, ":",
                                      variable->symbol != NULL ? variable->symbol : variable->name, NULL);
    }
    g_autoptr(GString) list = g_string_new(NULL);
    name_list_append(list, names, module->is_system_library ? CANDIDATES_LISTED / 4 : CANDIDATES_LISTED);
    return fail_with(error, "the name is ambiguous in %s; choose one of %s, or watch them all with a glob",
                     module->name, list->str);
}

/* As in the source, a name means the outermost variable that has it; and `::name` the one that is not static. */
static void keep_best(const struct lookup *lookup, GPtrArray *variables)
{
    const struct request *request = lookup->request;
    const bool unqualified = request->spec.qualifiers[0] == NULL;
    int best = 0;
    int *scores = g_new(int, variables->len);
    for (guint i = 0; i < variables->len; i++) {
        const struct variable *variable = variables->pdata[i];
        scores[i] =
            request->pattern.is_glob ? 0 : (int)variable->match + (request->pattern.rooted && !variable->is_static);
        const bool is_systems = lookup->module->is_system_library || variable->in_libc;
        if (is_systems && !request->pattern.is_glob) {
            scores[i] += variable->exported && variable->match == MATCH_WHOLE;
        }
        if (!is_systems && !request->pattern.is_glob) {
            scores[i] += OWN_BEFORE_LIBCS;
        }
        if ((is_systems && unqualified && !variable->exported && variable->match == MATCH_TAIL) ||
            !request_allows_part(request, lookup->module, variable->in_libc)) {
            scores[i] = -1;
        }
        if (request->spec.parameters != NULL && variable->symbol != NULL &&
            !name_has_parameters(variable->symbol, request->spec.parameters)) {
            scores[i] = -1;
        }
        best = MAX(best, scores[i]);
    }
    for (guint i = variables->len; i-- > 0;) {
        if (scores[i] < best) {
            g_ptr_array_remove_index(variables, i);
        }
    }
    g_free(scores);
}

static bool add_matches(const struct lookup *lookup, const GArray *steps, GPtrArray *variables, GError **error)
{
    const struct request *request = lookup->request;
    if (!request->pattern.is_glob && variables->len > 1 && !are_pieces_of_one(lookup->module, variables)) {
        return refuse_ambiguity(lookup->module, variables, error);
    }
    /* A glob skips the matches to which its steps do not apply, and fails only if that is all of them. */
    g_autoptr(GError) first_failure = NULL;
    for (guint i = 0; i < variables->len; i++) {
        candidate_add_variable(lookup, steps, variables->pdata[i], first_failure == NULL ? &first_failure : NULL);
    }
    if (lookup->candidates->len == 0 && first_failure != NULL) {
        g_propagate_error(error, g_steal_pointer(&first_failure));
        return false;
    }
    const struct variable *first = variables->len > 0 ? variables->pdata[0] : NULL;
    return lookup->candidates->len > 0 || first == NULL || first->entry == NULL ||
           first->entry->storage != STORAGE_PIECE ||
           fail_with(error, "that part was optimised out; make the variable volatile, or build with -O0");
}

/* A qualifier that names a library also reaches the program's copies of that library's variables. */
static void add_qualified_copies(const struct lookup *lookup, GPtrArray *variables)
{
    g_autoptr(GPtrArray) all = variables_find(lookup->module->variables, &lookup->request->pattern, NULL);
    for (guint i = all->len; i-- > 0;) {
        if (variable_is_copied(lookup->module, all->pdata[i])) {
            g_ptr_array_add(variables, g_ptr_array_steal_index(all, i));
        }
    }
}

bool find_variables(const struct lookup *lookup, GError **error)
{
    struct request *request = lookup->request;
    struct known_module *module = lookup->module;
    const char *source = NULL;
    const bool allowed = request_allows_module(request, module, &source);
    g_autoptr(GPtrArray) variables = allowed ? variables_find(module->variables, &request->pattern, source)
                                             : g_ptr_array_new_with_free_func(variable_free);
    if (module->is_program && (!allowed || source != NULL) && (variables->len == 0 || request->pattern.is_glob)) {
        add_qualified_copies(lookup, variables);
    }
    g_autoptr(GArray) steps = g_array_ref(request->spec.steps);
    if (allowed && !request->pattern.is_glob) {
        dotted_name_prefer(module->variables, &request->spec, source, &variables, &steps);
    }
    keep_best(lookup, variables);

    bool system_private = true;
    for (guint i = 0; i < variables->len; i++) {
        const struct variable *variable = variables->pdata[i];
        system_private = system_private && request_rank(request, module, variable->match, variable->exported,
                                                        variable->in_libc) == RANK_SYSTEM_PRIVATE;
    }
    if (system_private && request->best > RANK_SYSTEM_PRIVATE) {
        return true;
    }
    g_autoptr(GError) failure = NULL;
    if (add_matches(lookup, steps, variables, &failure)) {
        return true;
    }
    if (system_private || (request->pattern.is_glob && request->best != RANK_NONE)) {
        request_note_failure(request, "%s has a variable of that name, but %s", module->name, failure->message);
        return true;
    }
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

/* find_locals has dealt with every local that has a place somewhere. */
static bool explain_no_address(const struct lookup *lookup, const struct variable *variable, GError **error)
{
    if (variable->entry->storage == STORAGE_NONE) {
        return fail_with(
            error, "%s was optimised out of %s; make it volatile, give it __attribute__((used)), or build with -O0",
            variable->name, lookup->module->name);
    }
    Dwarf_Die entry = variable->entry->variable;
    if (dwarf_hasattr(&entry, DW_AT_location)) {
        return true;
    }
    g_autofree char *reason =
        g_strdup_printf("%s was optimised out of %s; make it volatile, or build that file with -O0", variable->name,
                        lookup->module->name);
    if (variable->match == MATCH_WHOLE) {
        return fail_with(error, "%s", reason);
    }
    request_note_failure(lookup->request, "%s", reason);
    return true;
}

bool find_variables_without_symbols(const struct lookup *lookup, GError **error)
{
    const struct request *request = lookup->request;
    const char *source = NULL;
    if (request->pattern.is_glob || !request_allows_module(request, lookup->module, &source) ||
        (lookup->module->is_system_library && !request_names_module(request, lookup->module))) {
        return true;
    }
    g_autoptr(GPtrArray) entries = variables_find_in_debug_info(lookup->module->variables, &request->pattern, source);
    g_autoptr(GPtrArray) stored = g_ptr_array_new();
    g_autoptr(GHashTable) addresses = g_hash_table_new(g_int64_hash, g_int64_equal);
    const struct variable *without_address = NULL;
    for (guint i = 0; i < entries->len; i++) {
        struct variable *variable = entries->pdata[i];
        const enum storage storage = variable->entry->storage;
        if (storage == STORAGE_WHOLE && g_hash_table_add(addresses, &variable->address)) {
            g_ptr_array_add(stored, variable);
        } else if (storage == STORAGE_NONE || (storage == STORAGE_LOCAL && without_address == NULL)) {
            without_address = variable;
        }
    }
    keep_best(lookup, stored);
    if (stored->len > 0) {
        return add_matches(lookup, request->spec.steps, stored, error);
    }
    return without_address == NULL || explain_no_address(lookup, without_address, error);
}
