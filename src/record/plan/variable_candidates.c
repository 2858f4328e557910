#include "record/plan/variable_candidates.h"

#include "symbols/linkage.h"

#include <string.h>

/* A glob's match is named by the variable, and the steps that follow it. */
static char *object_name(const struct request *request, const struct variable *variable)
{
    const char *glob = request->pattern.is_glob ? strstr(request->text, request->spec.name) : NULL;
    if (glob == NULL) {
        return g_strdup(request->pattern.is_glob ? variable->name : request->text);
    }
    return g_strconcat(variable->name, glob + strlen(request->spec.name), NULL);
}

/* `variable` is described by `defining_module`, but its bytes are at `address` in the module being searched. */
static bool add_variable(const struct lookup *lookup, const GArray *steps, struct known_module *defining_module,
                         struct variable *variable, uint64_t address, GError **error)
{
    const struct request *request = lookup->request;
    struct place place;
    if (!place_resolve(defining_module->variables, variable, steps, request->spec.size, &place, error)) {
        return false;
    }
    if (place.in_other_piece || (place.in_static_member && defining_module != lookup->module)) {
        return true;
    }
    if (place.uses_other_variable && defining_module != lookup->module) {
        return fail_with(error, "the program has its own copy of that library's variable, so the count cannot be found "
                                "from it; write a number after the @");
    }
    place.address += place.in_static_member ? 0 : address - variable->address;
    g_autofree char *name = object_name(request, variable);
    return candidate_add_place(lookup, defining_module, &place, name, error) != NULL;
}

bool variable_is_copied(const struct known_module *module, const struct variable *variable)
{
    if (!module->is_program || !variable->exported || variable->thread_local) {
        return false;
    }
    g_autoptr(GArray) imports = linkage_imports(module->file);
    for (guint i = 0; i < imports->len; i++) {
        const struct import *import = &g_array_index(imports, struct import, i);
        if (import->is_copy && import->address == variable->address) {
            return true;
        }
    }
    return false;
}

/* The library's variable that the program has a copy of, if the request's qualifiers allow it. */
static struct variable *find_original(const struct lookup *lookup, const struct variable *copy,
                                      struct known_module **defining_module)
{
    const GPtrArray *libraries = module_set_libraries(lookup->modules, lookup->module, NULL);
    const bool names_program = request_names_module(lookup->request, lookup->module);
    struct name_pattern pattern;
    name_pattern_init(&pattern, copy->symbol);
    struct variable *original = NULL;
    for (guint i = 0; i < libraries->len && original == NULL; i++) {
        const char *source = NULL;
        *defining_module = libraries->pdata[i];
        if (names_program || request_allows_module(lookup->request, *defining_module, &source)) {
            g_autoptr(GPtrArray) found = variables_find((*defining_module)->variables, &pattern, source);
            for (guint j = 0; j < found->len && original == NULL; j++) {
                original = ((struct variable *)found->pdata[j])->exported ? g_ptr_array_steal_index(found, j) : NULL;
            }
        }
    }
    name_pattern_deinit(&pattern);
    return original;
}

/* Tries the program's own declaration, to avoid the library's debug info, which may be slow or missing. */
static bool add_as_declared(const struct lookup *lookup, const GArray *steps, const struct variable *copy)
{
    struct name_pattern pattern;
    name_pattern_init(&pattern, copy->name);
    pattern.rooted = true;
    g_autoptr(GPtrArray) declared = variables_find_in_debug_info(lookup->module->variables, &pattern, NULL);
    name_pattern_deinit(&pattern);
    for (guint i = 0; i < declared->len; i++) {
        struct variable *variable = declared->pdata[i];
        variable->address = copy->address;
        variable->size = copy->size;
        if (variable->entry->storage == STORAGE_DECLARED &&
            add_variable(lookup, steps, lookup->module, variable, copy->address, NULL)) {
            return true;
        }
    }
    return false;
}

static bool add_copy(const struct lookup *lookup, const GArray *steps, struct variable *copy, GError **error)
{
    const bool qualified = lookup->request->spec.qualifiers[0] != NULL;
    struct known_module *defining_module = NULL;
    struct variable *original = find_original(lookup, copy, &defining_module);
    /* Only the library knows how much of the symbol is a red zone. */
    copy->size = original != NULL && original->size != 0 ? MIN(copy->size, original->size) : copy->size;
    bool fine = (original == NULL && qualified && !request_names_module(lookup->request, lookup->module)) ||
                (!lookup->request->pattern.is_glob && add_as_declared(lookup, steps, copy));
    if (!fine) {
        fine = original != NULL ? add_variable(lookup, steps, defining_module, original, copy->address, error)
                                : add_variable(lookup, steps, lookup->module, copy, copy->address, error);
    }
    g_clear_pointer(&original, variable_free);
    return fine;
}

/* Sets `binding_key` if the loader binds the name across modules. Two libraries that are loaded later may each use
 * their own variable of one name, so they get a key only if an earlier module has the name. */
static void bind_by_name(const struct lookup *lookup, const struct variable *variable, struct candidate *candidate)
{
    const struct known_module *module = lookup->module;
    GHashTable *bindings = lookup->request->bindings;
    const bool known = variable->exported && g_hash_table_contains(bindings, variable->symbol);
    if (!variable->exported || !(known || module->is_program || module->loaded_at_start) ||
        linkage_binds_locally(module->file)) {
        return;
    }
    candidate->item.binding_key = (uint64_t)g_quark_from_string(variable->symbol) << 32 | lookup->request->number;
    if (!known) {
        g_hash_table_insert(bindings, g_strdup(variable->symbol), candidate_copy(candidate));
    }
}

static bool has_range(const GArray *steps)
{
    for (guint i = 0; i < steps->len; i++) {
        if (g_array_index(steps, struct step, i).kind == STEP_RANGE) {
            return true;
        }
    }
    return false;
}

bool candidate_add_variable(const struct lookup *lookup, const GArray *steps, struct variable *variable, GError **error)
{
    const struct candidate *bound = variable->exported && !lookup->module->is_program
                                        ? g_hash_table_lookup(lookup->request->bindings, variable->symbol)
                                        : NULL;
    const bool is_copy = variable_is_copied(lookup->module, variable);
    const guint before = lookup->candidates->len;
    const bool is_original = bound != NULL && bound->is_copy && bound->variable_size == variable->size &&
                             bound->item.address - bound->variable_address < variable->size;
    /* Only the first of the objects that a range makes is in the bindings. */
    if (is_original && !has_range(steps)) {
        struct candidate *original = candidate_copy(bound);
        original->item.address += variable->address - bound->variable_address;
        original->item.binding_key = 0;
        g_ptr_array_add(lookup->candidates, original);
    } else if (is_copy
                   ? !add_copy(lookup, steps, variable, error)
                   : !add_variable(lookup, steps, lookup->module, variable, variable->address, bound ? NULL : error)) {
        return bound != NULL;
    }
    for (guint i = before; i < lookup->candidates->len; i++) {
        struct candidate *candidate = lookup->candidates->pdata[i];
        candidate->is_original = is_original;
        candidate->rank =
            request_rank(lookup->request, lookup->module, variable->match, variable->exported, variable->in_libc);
        g_free(candidate->qualified_name);
        candidate->qualified_name = g_strconcat(lookup->module->name, ":", variable->name, NULL);
        candidate->variable_address = variable->address;
        candidate->variable_size = variable->size;
        candidate->is_copy = is_copy;
        bind_by_name(lookup, variable, candidate);
    }
    return true;
}
