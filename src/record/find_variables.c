#include "record/finders.h"

#include "base/output.h"
#include "symbols/elf_file.h"
#include "symbols/linkage.h"
#include "symbols/literal.h"

#include <inttypes.h>
#include <string.h>

#define LOWEST_FIXED_ADDRESS 0x400000U
#define LOWEST_MAPPABLE_ADDRESS 0x1000U
#define USER_SPACE_END (UINT64_C(1) << 47)
#define CANDIDATES_LISTED 20U

/* A glob's match is named by the variable, and the steps that follow it. */
static char *object_name(const struct request *request, const struct variable *variable)
{
    const char *glob = request->pattern.is_glob ? strstr(request->text, request->spec.name) : NULL;
    if (glob == NULL) {
        return g_strdup(request->pattern.is_glob ? variable->name : request->text);
    }
    return g_strconcat(variable->name, glob + strlen(request->spec.name), NULL);
}

static struct finding *add_place(const struct lookup *lookup, struct known_module *type_module,
                                 const struct place *place, const char *name, GError **error)
{
    const struct request *request = lookup->request;
    uint64_t value = 0;
    if (request->break_value != NULL &&
        !literal_encode(type_module->file, place, request->break_value, &value, error)) {
        return NULL;
    }
    struct label *label = label_create(name);
    label->origin = place->thread_local ? ORIGIN_THREAD_LOCAL : ORIGIN_VARIABLE;
    label->origin = place->hop_count > 0 ? ORIGIN_POINTER : label->origin;
    label->break_value = value;
    label->flags = (request->breaks ? CLASS_BREAK : 0) | (request->break_value != NULL ? CLASS_BREAK_ON_VALUE : 0);
    label->bit_offset = place->bit_offset;
    label->bit_size = place->bit_size;
    if (place->type.cu != NULL) {
        Dwarf_Die type = place->type;
        label->type_module = type_module;
        label->type_key = module_file_type_key(type_module->file, &type);
    }
    const bool whole_block = place->whole_block && request->break_value == NULL;
    struct plan_item item = {
        .kind = place->hop_count > 0 ? PLAN_POINTER : PLAN_OBJECT,
        .flags = (place->thread_local ? PLAN_THREAD_LOCAL : 0) | (whole_block ? PLAN_WHOLE_BLOCK : 0),
        .address = place->address,
        .size = place->size,
        .count = place->hop_count,
    };
    memcpy(item.hops, place->hops, sizeof item.hops);
    return finding_add(lookup->findings, lookup->request, RANK_EXACT, item, label);
}

/* `variable` lives in `home`, but its bytes are at `address` in the module being searched. */
static bool add_variable(const struct lookup *lookup, struct known_module *home, struct variable *variable,
                         uint64_t address, GError **error)
{
    const struct request *request = lookup->request;
    struct place place;
    if (!place_resolve(home->variables, variable, request->spec.steps, request->spec.size, &place, error)) {
        return false;
    }
    if (place.elsewhere || (place.left_variable && home != lookup->module)) {
        return true;
    }
    place.address += place.left_variable ? 0 : address - variable->address;
    g_autofree char *name = object_name(request, variable);
    return add_place(lookup, home, &place, name, error) != NULL;
}

static bool is_copied(const struct known_module *module, const struct variable *variable)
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
                                      struct known_module **home)
{
    const GPtrArray *libraries = module_set_libraries(lookup->modules, lookup->module, NULL);
    const bool names_program = request_names_module(lookup->request, lookup->module);
    struct name_pattern pattern;
    name_pattern_init(&pattern, copy->symbol);
    struct variable *original = NULL;
    for (guint i = 0; i < libraries->len && original == NULL; i++) {
        const char *source = NULL;
        *home = libraries->pdata[i];
        if (names_program || request_admits(lookup->request, *home, &source)) {
            g_autoptr(GPtrArray) found = variables_find((*home)->variables, &pattern, source);
            for (guint j = 0; j < found->len && original == NULL; j++) {
                original = ((struct variable *)found->pdata[j])->exported ? g_ptr_array_steal_index(found, j) : NULL;
            }
        }
    }
    name_pattern_deinit(&pattern);
    return original;
}

/* The program's own declaration spares us the library's debug info, which may be slow or missing. */
static bool add_as_declared(const struct lookup *lookup, const struct variable *copy)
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
            add_variable(lookup, lookup->module, variable, copy->address, NULL)) {
            return true;
        }
    }
    return false;
}

static bool add_copy(const struct lookup *lookup, struct variable *copy, GError **error)
{
    const bool qualified = lookup->request->spec.qualifiers[0] != NULL;
    struct known_module *home = NULL;
    struct variable *original = find_original(lookup, copy, &home);
    bool fine = (original == NULL && qualified && !request_names_module(lookup->request, lookup->module)) ||
                (!lookup->request->pattern.is_glob && add_as_declared(lookup, copy));
    if (!fine) {
        fine = original != NULL ? add_variable(lookup, home, original, copy->address, error)
                                : add_variable(lookup, lookup->module, copy, copy->address, error);
    }
    g_clear_pointer(&original, variable_free);
    return fine;
}

static char *qualify(struct known_module *module, struct variable *variable, bool with_folders)
{
    const struct definition *definition = variable_describe(module->variables, variable);
    Dwarf_Die entry = definition != NULL ? definition->variable : (Dwarf_Die){0};
    g_autofree char *path = definition != NULL ? entry_unit_path(&entry) : g_strdup(variable->source);
    const bool numbered = definition == NULL && variable->symbol != NULL && strchr(variable->symbol, '.') != NULL &&
                          strstr(variable->name, "::") == NULL;
    const char *name = numbered ? variable->symbol : variable->name;
    if (path == NULL) {
        return g_strconcat("::", name, NULL);
    }
    g_autofree char *file = with_folders ? g_strdup(path) : g_path_get_basename(path);
    return g_strconcat(file, ":", name, NULL);
}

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
            char *name = qualify(module, variables->pdata[i], with_folders);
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
    name_list_append(list, names, CANDIDATES_LISTED);
    return fail_with(error, "the name is ambiguous in %s; choose one of %s, or watch them all with a glob",
                     module->name, list->str);
}

/* As in the source, a name means the outermost variable that has it; and `::name` the one that is not static. */
static void keep_best(const struct lookup *lookup, GPtrArray *variables)
{
    const struct request *request = lookup->request;
    const bool unqualified = request->spec.qualifiers[0] == NULL;
    int best = 0;
    g_autofree int *scores = g_new(int, variables->len);
    for (guint i = 0; i < variables->len; i++) {
        const struct variable *variable = variables->pdata[i];
        scores[i] =
            request->pattern.is_glob ? 0 : (int)variable->match + (request->pattern.rooted && !variable->is_static);
        if (lookup->module->is_system_library && !request->pattern.is_glob) {
            scores[i] += variable->exported && variable->match == MATCH_WHOLE;
        }
        if (lookup->module->is_system_library && unqualified && !variable->exported && variable->match == MATCH_TAIL) {
            scores[i] = -1;
        }
        best = MAX(best, scores[i]);
    }
    for (guint i = variables->len; i-- > 0;) {
        if (scores[i] < best) {
            g_ptr_array_remove_index(variables, i);
        }
    }
}

/* Gives the finding a key if the loader binds its name across modules. Two libraries that are loaded later may each use
 * their own variable of one name, so theirs are keyed only where an earlier module has the name. */
static void bind(const struct lookup *lookup, const struct variable *variable, struct finding *finding)
{
    const struct known_module *module = lookup->module;
    GHashTable *bindings = lookup->request->bindings;
    const bool known = variable->exported && g_hash_table_contains(bindings, variable->symbol);
    if (!variable->exported || !(known || module->is_program || module->loaded_at_start) ||
        linkage_binds_locally(module->file)) {
        return;
    }
    finding->item.binding_key = (uint64_t)g_quark_from_string(variable->symbol) << 32 | lookup->request->number;
    if (!known) {
        g_hash_table_insert(bindings, g_strdup(variable->symbol), finding_copy(finding));
    }
}

static bool add_match(const struct lookup *lookup, struct variable *variable, GError **error)
{
    const struct finding *bound = variable->exported && !lookup->module->is_program
                                      ? g_hash_table_lookup(lookup->request->bindings, variable->symbol)
                                      : NULL;
    const bool is_copy = is_copied(lookup->module, variable);
    const guint before = lookup->findings->len;
    if (bound != NULL && bound->is_copy && bound->variable_size == variable->size &&
        bound->item.address - bound->variable_address < variable->size) {
        struct finding *original = finding_copy(bound);
        original->item.address += variable->address - bound->variable_address;
        original->item.binding_key = 0;
        original->is_original = true;
        g_ptr_array_add(lookup->findings, original);
    } else if (is_copy ? !add_copy(lookup, variable, error)
                       : !add_variable(lookup, lookup->module, variable, variable->address, bound ? NULL : error)) {
        return bound != NULL;
    }
    if (lookup->findings->len > before) {
        struct finding *finding = lookup->findings->pdata[before];
        finding->rank = request_rank(lookup->request, lookup->module, variable->match, variable->exported);
        g_free(finding->qualified_name);
        finding->qualified_name = g_strconcat(lookup->module->name, ":", variable->name, NULL);
        finding->variable_address = variable->address;
        finding->variable_size = variable->size;
        finding->is_copy = is_copy;
        bind(lookup, variable, finding);
    }
    return true;
}

static bool add_matches(const struct lookup *lookup, GPtrArray *variables, GError **error)
{
    const struct request *request = lookup->request;
    if (!request->pattern.is_glob && variables->len > 1 && !are_pieces_of_one(lookup->module, variables)) {
        return refuse_ambiguity(lookup->module, variables, error);
    }
    /* A glob passes over the matches that its steps do not fit, as long as one does. */
    g_autoptr(GError) first_failure = NULL;
    for (guint i = 0; i < variables->len; i++) {
        add_match(lookup, variables->pdata[i], first_failure == NULL ? &first_failure : NULL);
    }
    if (lookup->findings->len == 0 && first_failure != NULL) {
        g_propagate_error(error, g_steal_pointer(&first_failure));
        return false;
    }
    const struct variable *first = variables->len > 0 ? variables->pdata[0] : NULL;
    return lookup->findings->len > 0 || first == NULL || first->entry == NULL ||
           first->entry->storage != STORAGE_PIECE ||
           fail_with(error, "that part was optimised out; make the variable volatile, or build with -O0");
}

/* A qualifier that names a library also reaches the program's copies of that library's variables. */
static void add_qualified_copies(const struct lookup *lookup, GPtrArray *variables)
{
    g_autoptr(GPtrArray) all = variables_find(lookup->module->variables, &lookup->request->pattern, NULL);
    for (guint i = all->len; i-- > 0;) {
        if (is_copied(lookup->module, all->pdata[i])) {
            g_ptr_array_add(variables, g_ptr_array_steal_index(all, i));
        }
    }
}

bool find_variables(const struct lookup *lookup, GError **error)
{
    struct request *request = lookup->request;
    struct known_module *module = lookup->module;
    const char *source = NULL;
    const bool admitted = request_admits(request, module, &source);
    g_autoptr(GPtrArray) variables = admitted ? variables_find(module->variables, &request->pattern, source)
                                              : g_ptr_array_new_with_free_func(variable_free);
    if (module->is_program && (!admitted || source != NULL) && (variables->len == 0 || request->pattern.is_glob)) {
        add_qualified_copies(lookup, variables);
    }
    keep_best(lookup, variables);

    bool obscure = true;
    for (guint i = 0; i < variables->len; i++) {
        const struct variable *variable = variables->pdata[i];
        obscure = obscure && request_rank(request, module, variable->match, variable->exported) == RANK_OBSCURE;
    }
    if (obscure && request->best > RANK_OBSCURE) {
        return true;
    }
    g_autoptr(GError) failure = NULL;
    if (add_matches(lookup, variables, &failure)) {
        return true;
    }
    if (obscure || (request->pattern.is_glob && request->best != RANK_NONE)) {
        request_note_obstacle(request, "%s has a variable of that name, but %s", module->name, failure->message);
        return true;
    }
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

static bool explain_absence(const struct lookup *lookup, const struct variable *variable, GError **error)
{
    if (variable->entry->storage == STORAGE_NONE) {
        return fail_with(
            error, "%s was optimised out of %s; make it volatile, give it __attribute__((used)), or build with -O0",
            variable->name, lookup->module->name);
    }
    Dwarf_Die entry = variable->entry->variable;
    g_autofree char *reason =
        g_strdup_printf("%s in %s is a local variable%s, so it has no fixed address; watch it with ICHNAEA_LOCAL or "
                        "ichnaea_register_object, or make it a volatile static",
                        variable->name, lookup->module->name,
                        dwarf_hasattr(&entry, DW_AT_location) ? "" : ", or a static that was optimised out");
    if (variable->match == MATCH_WHOLE) {
        return fail_with(error, "%s", reason);
    }
    request_note_obstacle(lookup->request, "%s", reason);
    return true;
}

bool find_variables_without_symbols(const struct lookup *lookup, GError **error)
{
    const struct request *request = lookup->request;
    const char *source = NULL;
    if (request->pattern.is_glob || !request_admits(request, lookup->module, &source) ||
        (lookup->module->is_system_library && !request_names_module(request, lookup->module))) {
        return true;
    }
    g_autoptr(GPtrArray) entries = variables_find_in_debug_info(lookup->module->variables, &request->pattern, source);
    g_autoptr(GPtrArray) stored = g_ptr_array_new();
    g_autoptr(GHashTable) addresses = g_hash_table_new(g_int64_hash, g_int64_equal);
    const struct variable *absent = NULL;
    for (guint i = 0; i < entries->len; i++) {
        struct variable *variable = entries->pdata[i];
        const enum storage storage = variable->entry->storage;
        if (storage == STORAGE_WHOLE && g_hash_table_add(addresses, &variable->address)) {
            g_ptr_array_add(stored, variable);
        } else if (storage == STORAGE_NONE || (storage == STORAGE_LOCAL && absent == NULL)) {
            absent = variable;
        }
    }
    keep_best(lookup, stored);
    if (stored->len > 0) {
        return add_matches(lookup, stored, error);
    }
    return absent == NULL || explain_absence(lookup, absent, error);
}

bool find_address(const struct lookup *lookup, GError **error)
{
    const struct spec *spec = &lookup->request->spec;
    GElf_Phdr segment;
    /* Nothing is mapped this low under a position-independent program, so the user has it from nm or objdump. */
    const bool in_file = spec->address < LOWEST_FIXED_ADDRESS && spec->address >= LOWEST_MAPPABLE_ADDRESS &&
                         elf_file_segment_at(module_file_elf(lookup->module->file), spec->address, &segment);
    if (spec->address < LOWEST_MAPPABLE_ADDRESS || spec->address > USER_SPACE_END - spec->size) {
        return fail_with(error, "no program can have memory at that address");
    }
    const struct place place = {.address = spec->address, .size = spec->size};
    struct finding *finding = add_place(lookup, lookup->module, &place, lookup->request->text, error);
    if (finding == NULL) {
        return false;
    }
    finding->label->origin = ORIGIN_ADDRESS;
    if (in_file) {
        complain("taking 0x%" PRIx64 " for an address in the file %s, wherever that is loaded", spec->address,
                 lookup->module->name);
    } else {
        finding->item.flags |= PLAN_ABSOLUTE;
    }
    return true;
}
