#include "record/plan/finders.h"

#include "base/output.h"
#include "record/plan/block_parts.h"
#include "symbols/members.h"
#include "symbols/type_index.h"

#include <string.h>

struct type_search {
    const struct lookup *lookup;
    struct wanted_type *wanted;
    enum name_match match; /* of `definition` */
    Dwarf_Die definition;
    bool is_declared;
    GError *failure; /* of the first definition that the steps do not fit */
};

/* That is a variable, which another finder explains. */
static bool names_static_member(const struct type_search *search, Dwarf_Die *type)
{
    const GArray *steps = search->wanted->steps;
    const struct step *first = steps->len != 0 ? &g_array_index(steps, struct step, 0) : NULL;
    struct member member;
    return search->lookup->request->kind == REQUEST_WATCH && first != NULL && first->kind == STEP_MEMBER &&
           member_find(search->lookup->module->file, type, first->member, &member, NULL) && member.is_static;
}

static bool consider_entry(Dwarf_Die *entry, G_GNUC_UNUSED Dwarf_Die *function, void *context)
{
    struct type_search *search = context;
    const struct lookup *lookup = search->lookup;
    const enum name_match match = wanted_type_match(search->wanted, entry);
    Dwarf_Die type;
    if (match <= search->match || !entry_peel(entry, &type)) {
        return true;
    }
    g_autoptr(GError) failure = NULL;
    if (!type_has_members(&type)) {
        g_autofree char *spelling = type_spelling(&type);
        fail_with(&failure,
                  "it stands for %s, which is not a struct, a class or a union; name one, or use --alloc SITE",
                  spelling);
    } else if (dwarf_hasattr(entry, DW_AT_declaration) || !type_resolve(lookup->module->file, &type, &type) ||
               dwarf_hasattr(&type, DW_AT_declaration)) {
        search->is_declared = true;
    } else if (!names_static_member(search, &type) && block_parts_check(lookup, search->wanted, &type, &failure)) {
        search->match = match;
        search->definition = type;
    }
    if (search->failure == NULL) {
        search->failure = g_steal_pointer(&failure);
    }
    return search->match != MATCH_WHOLE;
}

static void search_module(struct type_search *search)
{
    struct module_file *file = search->lookup->module->file;
    const struct name_pattern *pattern = &search->wanted->pattern;
    type_index_visit(module_file_types(file), pattern->is_glob ? NULL : name_last_part(pattern->text), consider_entry,
                     search);
    /* A type may be defined in a function. Only --type is sure enough to be about a type to pay for that search. */
    if (search->match == MATCH_NONE && search->failure == NULL && search->lookup->request->kind == REQUEST_TYPE) {
        entries_walk(module_file_dwarf(file), WALK_ALL, consider_entry, search);
    }
}

static void add_plan_item(const struct lookup *lookup, enum rank rank, uint64_t size)
{
    const struct plan_item item = {.kind = PLAN_TYPE, .size = size};
    candidate_add(lookup->candidates, lookup->request, rank, item, NULL)->qualified_name =
        g_strconcat(lookup->module->name, ":", lookup->request->spec.name, NULL);
}

/* A block without a type is worth a note if it has such a size. */
static void add_size(const struct lookup *lookup, struct wanted_type *wanted, Dwarf_Die *definition)
{
    const uint64_t size = type_size(lookup->module->file, definition, 0);
    g_array_append_val(wanted->sizes, size);
    add_plan_item(lookup, RANK_EXACT, size);
}

static bool consider_namesake(Dwarf_Die *entry, G_GNUC_UNUSED Dwarf_Die *function, void *context)
{
    const struct type_search *search = context;
    const struct lookup *lookup = search->lookup;
    Dwarf_Die type;
    if (wanted_type_is(search->wanted, entry) && type_resolve(lookup->module->file, entry, &type) &&
        !wanted_type_has_size(search->wanted, type_size(lookup->module->file, &type, 0)) &&
        block_parts_check(lookup, search->wanted, &type, NULL)) {
        add_size(lookup, search->wanted, &type);
    }
    return true;
}

/* Two C files may each have a type of one name, and a name without its scopes may fit several. A whole name in C++ has
 * one definition, which spares reading the rest of the debug info. */
static void add_namesakes(struct type_search *search)
{
    static const int dialects_of_c[] = {DW_LANG_C89, DW_LANG_C, DW_LANG_C99, DW_LANG_C11};
    const struct name_pattern *pattern = &search->wanted->pattern;
    bool may_have_more = search->match != MATCH_WHOLE || pattern->is_glob;
    for (size_t i = 0; i < G_N_ELEMENTS(dialects_of_c); i++) {
        may_have_more |= entry_language(&search->definition) == dialects_of_c[i];
    }
    if (may_have_more) {
        type_index_visit(module_file_types(search->lookup->module->file),
                         pattern->is_glob ? NULL : name_last_part(pattern->text), consider_namesake, search);
    }
}

/* Takes over `wanted`, unless it is the request's. */
static bool find_wanted(const struct lookup *lookup, struct wanted_type *wanted, GError **error)
{
    struct request *request = lookup->request;
    struct type_search search = {.lookup = lookup, .wanted = wanted};
    search_module(&search);
    if (search.match == MATCH_NONE) {
        if (wanted != request->wanted) {
            wanted_type_destroy(wanted);
        }
        if (search.is_declared && search.failure == NULL) {
            request_note_failure(request, "%s only declares that type, and has no debug info for its members",
                                 lookup->module->name);
        }
        /* Another module may have had a type of that name which does fit. */
        if (search.failure != NULL && request->wanted == NULL) {
            g_propagate_error(error, search.failure);
            return false;
        }
        g_clear_error(&search.failure);
        return true;
    }
    g_clear_error(&search.failure);
    request->wanted = wanted;
    lookup->module->stays_open = true;
    wanted->least_match = wanted->pattern.is_glob ? MATCH_TAIL : MAX(wanted->least_match, search.match);
    if (wanted_type_match(wanted, &search.definition) == MATCH_NONE && dwarf_diename(&search.definition) != NULL) {
        g_hash_table_add(wanted->tags, entry_qualified_name(&search.definition));
    }
    add_size(lookup, wanted, &search.definition);
    add_namesakes(&search);
    return true;
}

static bool is_searched(const struct lookup *lookup)
{
    const struct request *request = lookup->request;
    const char *source = NULL;
    return request_allows_module(request, lookup->module, &source) &&
           (!lookup->module->is_system_library || request_names_module(request, lookup->module));
}

/* Reads `Shape::sides` as a type and its member. */
static bool find_scoped_member(const struct lookup *lookup, GError **error)
{
    const struct spec *spec = &lookup->request->spec;
    const char *member = name_last_part(spec->name);
    if (member - spec->name <= (ptrdiff_t)strlen("::")) {
        return true;
    }
    g_autofree char *scope = g_strndup(spec->name, (size_t)(member - spec->name) - strlen("::"));
    return find_wanted(lookup, wanted_type_create(scope, member, spec->steps), error);
}

bool find_types(const struct lookup *lookup, GError **error)
{
    struct request *request = lookup->request;
    if (request->wanted != NULL && request->wanted->site != NULL) {
        if (lookup->module->is_program) {
            add_plan_item(lookup, RANK_NONE, 0);
        }
        return true;
    }
    if (!is_searched(lookup)) {
        return true;
    }
    if (request->wanted != NULL) {
        return find_wanted(lookup, request->wanted, error);
    }
    return find_wanted(lookup, wanted_type_create(request->spec.name, NULL, request->spec.steps), error) &&
           (request->wanted != NULL || find_scoped_member(lookup, error));
}

bool find_type_members(const struct lookup *lookup, GError **error)
{
    struct request *request = lookup->request;
    if (!is_searched(lookup) || !find_scoped_member(lookup, error)) {
        return !is_searched(lookup);
    }
    if (request->wanted != NULL || !lookup->module->loaded_at_start) {
        return true;
    }
    /* `config.timeout` may yet be a variable's in a module that is loaded later, so -w only gives a hint. */
    const bool takes_it = request->breaks && request->spec.steps->len != 0;
    g_autoptr(GPtrArray) dropped = g_ptr_array_new_with_free_func(candidate_free);
    const struct lookup trial = {lookup->modules, lookup->module, request, takes_it ? lookup->candidates : dropped};
    find_wanted(&trial, wanted_type_create(request->spec.name, NULL, request->spec.steps), NULL);
    if (request->wanted != NULL && takes_it) {
        complain("treating '%s' as that member in every heap block of the type %s", request->text, request->spec.name);
    } else if (request->wanted != NULL) {
        g_clear_pointer(&request->wanted, wanted_type_destroy);
        request_note_failure(request, "in %s, %s is a type; --type '%s' watches it in every heap block",
                             lookup->module->name, request->spec.name, request->text);
    }
    return true;
}
