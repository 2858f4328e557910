#include "base/wildcard.h"
#include "record/plan/local_candidates.h"
#include "symbols/linkage.h"
#include "symbols/linked_libc.h"
#include "symbols/members.h"
#include "symbols/place.h"
#include "symbols/variables.h"

#include <string.h>

#define CANDIDATES_LISTED 12U

/* A search of one module for the locals that a request names. */
struct search {
    const struct lookup *lookup;
    const char *source;
    const char *name;
    const struct name_pattern *function; /* NULL for any */
    bool in_closures;                    /* of that function, in place of the function itself */
    struct code_map *map;

    GPtrArray *names;     /* the qualified names of the matches, each once */
    GPtrArray *overloads; /* of those whose functions have other parameters than the SPEC gives */
    bool is_name_taken;   /* by a local of any function */
    bool has_argument;
    bool has_location;
    struct local_tally tally;
    GError *misfit;  /* why the steps do not apply to some match */
    GError *failure; /* why the code of some match cannot be followed */
};

static bool matches(const struct search *search, const struct local *local)
{
    Dwarf_Die variable = local->variable;
    return (local_is_fortran(local) ? g_ascii_strcasecmp : strcmp)(local->name, search->name) == 0 &&
           (search->function == NULL ||
            (search->in_closures ? local_is_in_closure_of : local_is_of)(local, search->function)) &&
           (search->source == NULL || entry_is_from(&variable, search->source));
}

static void note_name(GPtrArray *names, char *name)
{
    if (g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL)) {
        g_free(name);
    } else {
        g_ptr_array_add(names, name);
    }
}

/* gcc gives a static function no linkage name, so its symbol has to tell. */
static bool is_other_overload(struct search *search, const struct function_locals *function, const struct local *local)
{
    const char *parameters = search->lookup->request->spec.parameters;
    if (parameters == NULL || search->in_closures) {
        return false;
    }
    Dwarf_Die owner = local->owner;
    const char *symbol = entry_linkage_name(&owner);
    if (symbol == NULL && owner.addr == function->function.addr) {
        g_autoptr(GArray) ranges = scope_ranges(&owner);
        const struct module_symbol *found =
            code_map_symbol(search->map, g_array_index(ranges, struct code_range, 0).start);
        symbol = found != NULL ? found->name : NULL;
    }
    if (symbol == NULL || name_has_parameters(symbol, parameters)) {
        return false;
    }
    g_autofree char *name = name_with_parameters(symbol);
    note_name(search->overloads, g_strdup_printf("'%s::%s'", name, local->name));
    return true;
}

static bool plan_function(const struct function_locals *function, void *context)
{
    struct search *search = context;
    struct stack_frame frame = {0};
    search->is_name_taken = true;
    for (guint i = 0; i < function->locals->len; i++) {
        const struct local *local = &g_array_index(function->locals, struct local, i);
        if (g_ascii_strcasecmp(local->name, search->name) != 0 || !matches(search, local) ||
            is_other_overload(search, function, local)) {
            continue;
        }
        Dwarf_Die entry = function->function;
        g_autoptr(GArray) ranges = scope_ranges(&entry);
        if (frame.code == NULL && !stack_frame_read(search->lookup->module->file, ranges, &frame, &search->failure)) {
            return false;
        }
        Dwarf_Die variable = local->variable;
        note_name(search->names, local_qualified_name(local));
        search->has_argument |= local->is_argument;
        search->has_location |= dwarf_hasattr(&variable, DW_AT_location) != 0;
        local_add_candidates(search->lookup, (struct local_part){&frame, function, local, 0, 0}, search->map,
                             &search->tally, search->misfit == NULL ? &search->misfit : NULL);
    }
    stack_frame_deinit(&frame);
    return true;
}

static bool imports_any(const struct known_module *module, const char *const *patterns)
{
    g_autoptr(GArray) imports = linkage_imports(module->file);
    for (guint i = 0; i < imports->len; i++) {
        for (const char *const *pattern = patterns; *pattern != NULL; pattern++) {
            if (wildcard_matches(*pattern, g_array_index(imports, struct import, i).name)) {
                return true;
            }
        }
    }
    return false;
}

static bool refuse_registers(const struct search *search, GError **error)
{
    const char *name = search->names->pdata[0];
    const char *module = search->lookup->module->name;
    if (search->tally.lost_arguments != 0) {
        return fail_with(error,
                         "the optimiser keeps %s neither in a register nor in memory in %s, so what it points to "
                         "cannot be found; name the same pointer in the caller, or build that file with -O0 or -Og",
                         name, module);
    }
    if (imports_any(search->lookup->module, (const char *const[]){"__asan_init", NULL})) {
        return fail_with(error,
                         "the debug info of %s gives no address for %s, as is usual under AddressSanitizer; build that "
                         "file without it, and with -O0",
                         module, name);
    }
    g_autofree char *function = g_strndup(name, (gsize)(name_last_part(name) - name) - strlen("::"));
    g_autofree char *for_argument =
        search->has_argument ? g_strdup_printf("; --call %s shows the value that each call passes", function) : NULL;
    return fail_with(error, "%s %s %s, so it has no memory to watch; make it volatile, or build that file with -O0%s",
                     name, search->has_location ? "lives only in registers in" : "was optimised out of", module,
                     for_argument != NULL ? for_argument : "");
}

/* Several variables may have the name, and the steps need fit only one. */
static bool plan_matches(struct search *search, GError **error)
{
    const struct lookup *lookup = search->lookup;
    g_autoptr(GPtrArray) overloads = search->overloads = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) followed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    search->tally.followed = followed;
    search->map = code_map_create(lookup->module->file, true);
    locals_walk(lookup->module->file, search->name, plan_function, search);
    if (search->is_name_taken && search->names->len + overloads->len == 0 && search->failure == NULL) {
        search->in_closures = true;
        locals_walk(lookup->module->file, search->name, plan_function, search);
    }
    code_map_destroy(search->map);
    const struct local_tally *tally = &search->tally;
    g_autoptr(GError) misfit = search->misfit;
    if (search->failure != NULL) {
        g_propagate_prefixed_error(error, search->failure, "a function that has this local cannot be followed: ");
        return false;
    }
    if (search->names->len == 0 && overloads->len != 0) {
        g_autoptr(GString) list = g_string_new(NULL);
        name_list_append(list, overloads, CANDIDATES_LISTED);
        return fail_with(error, "no function of that name has those parameters; leave them out, or write %s",
                         list->str);
    }
    if (tally->watched == 0 && tally->not_in_memory + tally->lost_arguments != 0) {
        return refuse_registers(search, error);
    }
    if (tally->watched == 0 && misfit != NULL) {
        g_propagate_error(error, g_steal_pointer(&misfit));
        return false;
    }
    if (tally->in_registers != 0) {
        candidate_mark_partial(lookup->candidates->pdata[0]);
    }
    local_add_unwinder(lookup);
    return true;
}

/* The request's text with `function::` put before its name. */
static char *requalified(const struct request *request, const char *qualified_name)
{
    const char *text = request->text;
    const char *name = strstr(strrchr(text, ':') != NULL ? strrchr(text, ':') : text, request->spec.name);
    if (name == NULL) {
        return g_strdup(qualified_name);
    }
    const char *quote = strpbrk(text, "*->[(") != NULL ? "'" : "";
    return g_strdup_printf("%s%.*s%s%s%s", quote, (int)(name - text), text, qualified_name,
                           name + strlen(request->spec.name), quote);
}

/* For `this->member`, which can also be had in every object of the class. */
static void note_member(const struct search *search, const struct local *local)
{
    const GArray *steps = search->lookup->request->spec.steps;
    Dwarf_Die type = local->variable;
    if (steps->len == 2 && g_array_index(steps, struct step, 1).kind == STEP_MEMBER && entry_type(&type, &type) &&
        entry_peel(&type, &type) && entry_type(&type, &type) && entry_peel(&type, &type)) {
        g_autofree char *class = entry_qualified_name(&type);
        note_name(search->names, g_strconcat(class, "::", g_array_index(steps, struct step, 1).member, NULL));
    }
}

static bool list_function(const struct function_locals *function, void *context)
{
    struct search *search = context;
    const struct request *request = search->lookup->request;
    for (guint i = 0; i < function->locals->len; i++) {
        const struct local *local = &g_array_index(function->locals, struct local, i);
        Dwarf_Die type = local->variable;
        struct place place;
        if (g_ascii_strcasecmp(local->name, search->name) != 0 || !matches(search, local) ||
            (request->spec.steps->len != 0 &&
             !(entry_type(&type, &type) &&
               place_resolve_in_type(search->lookup->module->variables, &type, request->spec.steps, request->spec.size,
                                     &place, NULL)))) {
            continue;
        }
        if (strcmp(local->name, "this") == 0) {
            note_member(search, local);
        }
        g_autofree char *name = local_qualified_name(local);
        note_name(search->names, requalified(request, name));
    }
    return true;
}

static bool may_load_code(const struct known_module *module)
{
    static const char *const loaders[] = {"dlopen",       "dlmopen", "exec*", "fexecve",
                                          "posix_spawn*", "system",  "popen", NULL};
    if (linkage_kind(module->file) == LINKAGE_STATIC) {
        return linked_libc_is_called(module->file, loaders);
    }
    return !known_module_is_named(module, "libc.so.6") && !g_str_has_prefix(module->name, "ld-") &&
           imports_any(module, loaders);
}

static bool has_static(const struct search *search)
{
    const struct lookup *lookup = search->lookup;
    g_autoptr(GPtrArray) variables =
        variables_find_in_debug_info(lookup->module->variables, &lookup->request->pattern, search->source);
    for (guint i = 0; i < variables->len; i++) {
        const struct definition *definition = ((const struct variable *)variables->pdata[i])->entry;
        if (definition->storage != STORAGE_LOCAL && definition->function.cu == NULL) {
            return true;
        }
    }
    return false;
}

static bool reads_debug_info(const struct request *request, const struct known_module *module, const char **source)
{
    return request_allows_module(request, module, source) &&
           (!module->is_system_library || request_names_module(request, module));
}

/* Adds the other modules' locals of that name. Says whether a global of that name could still be loaded. */
static bool survey_other_modules(const struct search *search)
{
    const struct lookup *lookup = search->lookup;
    bool may_load = !lookup->module->loaded_at_start;
    for (guint i = 0; i < lookup->modules->modules->len && lookup->module->loaded_at_start; i++) {
        struct lookup other = *lookup;
        other.module = lookup->modules->modules->pdata[i];
        struct search there = {.lookup = &other, .name = search->name, .names = search->names};
        may_load |= may_load_code(other.module);
        if (other.module != lookup->module && reads_debug_info(lookup->request, other.module, &there.source)) {
            locals_walk(other.module->file, search->name, list_function, &there);
        }
    }
    return may_load;
}

/* A name without a function means a global if one may yet turn up, and otherwise the one local that has it. */
static bool find_unqualified(struct search *search, GError **error)
{
    struct request *request = search->lookup->request;
    locals_walk(search->lookup->module->file, search->name, list_function, search);
    if (search->names->len == 0 || has_static(search)) {
        return true;
    }
    const bool may_load = survey_other_modules(search);
    g_autoptr(GString) list = g_string_new(NULL);
    name_list_append(list, search->names, CANDIDATES_LISTED);
    if (strcmp(search->name, "this") == 0 && search->lookup->module->loaded_at_start) {
        return fail_with(error, "`this` means nothing outside a method; name the class or the method, as in %s",
                         list->str);
    }
    if (may_load || (search->names->len > 1 && request->best != RANK_NONE)) {
        request_note_failure(request, "only locals have that name so far; to watch one, name its function, as in %s",
                             list->str);
        return true;
    }
    if (search->names->len > 1) {
        return fail_with(error, "no global has that name, and several locals do; choose one of %s", list->str);
    }
    g_ptr_array_set_size(search->names, 0);
    return plan_matches(search, error);
}

bool find_locals(const struct lookup *lookup, GError **error)
{
    const struct request *request = lookup->request;
    const char *typed = request->spec.name;
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    struct search search = {.lookup = lookup, .name = name_last_part(typed), .names = names};
    if (!reads_debug_info(request, lookup->module, &search.source)) {
        return true;
    }
    if (search.name == typed) {
        return find_unqualified(&search, error);
    }
    g_autofree char *function_name = g_strndup(typed, (gsize)(search.name - typed) - strlen("::"));
    if (function_name[0] == '\0') {
        return true;
    }
    /* The parser has left out the parentheses of `operator()`. */
    const bool is_call_operator = strcmp(name_last_part(function_name), "operator") == 0;
    g_autofree char *whole_name = g_strconcat(function_name, is_call_operator ? "()" : NULL, NULL);
    struct name_pattern function;
    name_pattern_init(&function, whole_name);
    function.is_glob &= request->pattern.is_glob;
    search.function = &function;
    const bool fine = plan_matches(&search, error);
    name_pattern_deinit(&function);
    return fine;
}
