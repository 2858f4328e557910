#include "symbols/place_walker.h"

#define MAX_WRAPPERS 24

static bool has_next(const struct walker *walker, enum step_kind kind)
{
    return walker->step != walker->end && walker->step->kind == kind;
}

static bool subscript_is_next(const struct walker *walker)
{
    return walker->step != walker->end && step_is_subscript(walker->step);
}

/* The place is what a pointer has just led to. */
static bool take_target(struct walker *walker, bool is_whole, GError **error)
{
    struct place *place = walker->place;
    if (!has_next(walker, STEP_DEREFERENCE)) {
        return walker_take_pointed_elements(walker, error);
    }
    walker->step++;
    walker->is_element = true;
    walker->element_index = 0;
    place->whole_block = is_whole;
    Dwarf_Die type;
    struct container container;
    if (walker->stars == 0 && place->type.cu != NULL && entry_language(&place->type) == DW_LANG_Rust &&
        type_resolve(walker->file, &place->type, &type) &&
        container_describe(walker->file, &type, &container) == CONTAINER_HEADER) {
        walker_enter_member(walker, &container.inner);
    }
    return true;
}

/* `*` gives the first element of an array of C's, as it does in C. */
static bool take_first_element(struct walker *walker, Dwarf_Die *array, GError **error)
{
    g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(struct step));
    const struct step *next = walker->step;
    const struct step *end = walker->end;
    g_array_append_vals(steps, next, (guint)(end - next));
    struct step *copies = &g_array_index(steps, struct step, 0);
    for (guint i = 0; i < steps->len && (copies[i].kind == STEP_DEREFERENCE || step_is_subscript(&copies[i])); i++) {
        copies[i].kind = copies[i].kind == STEP_DEREFERENCE ? STEP_INDEX : copies[i].kind;
    }
    walker->step = copies;
    walker->end = copies + steps->len;
    const bool fine = walker_take_elements(walker, array, error);
    walker->step = next + (walker->step - copies);
    walker->end = end;
    return fine;
}

static bool has_c_arrays(Dwarf_Die *type)
{
    const int language = entry_language(type);
    return language < 0 || language_is_c(language) || language_is_cplusplus(language);
}

static bool take_array(struct walker *walker, Dwarf_Die *array, bool star_means_all, GError **error)
{
    if (!star_means_all && has_c_arrays(array)) {
        return take_first_element(walker, array, error);
    }
    const bool has_star = has_next(walker, STEP_DEREFERENCE);
    walker->step += has_star;
    struct array_description description;
    array_describe(array, &description);
    return (has_star && !description.has_descriptor) || walker_take_elements(walker, array, error);
}

/* GNAT's pointer to an array of any bounds is a struct of two pointers. */
static bool find_unconstrained(struct module_file *file, Dwarf_Die *type, Dwarf_Die *array)
{
    struct member member;
    return entry_uses_parentheses(type) && type_has_members(type) &&
           member_find(file, type, "P_ARRAY", &member, NULL) && member.bit_position == 0 &&
           entry_type(&member.entry, array) && entry_peel(array, array) && entry_type(array, array) &&
           entry_peel(array, array) && type_is_array(array);
}

static bool leads_to_elements(struct module_file *file, Dwarf_Die *pointer)
{
    Dwarf_Die target;
    struct container container;
    const char *name = dwarf_diename(pointer);
    /* Rust's raw pointers often lead into arrays of the C kind. */
    const bool is_raw = entry_language(pointer) == DW_LANG_Rust && name != NULL && *name == '*';
    if (!type_is_followed_implicitly(pointer) || !entry_type(pointer, &target) ||
        !type_resolve(file, &target, &target)) {
        return false;
    }
    return !is_raw || container_describe(file, &target, &container) == CONTAINER_HEADER;
}

static bool refuse_type(struct walker *walker, Dwarf_Die *type, enum container_kind kind, GError **error)
{
    if (kind == CONTAINER_OPAQUE) {
        const char *name = dwarf_diename(type);
        return fail_with(error,
                         "the elements of %s cannot be named, since %s; watch its memory with --alloc FILE:LINE for "
                         "the line that fills it, or its elements with --type",
                         walker_subject(walker),
                         g_str_has_prefix(name, "vector<bool")
                             ? "a vector<bool> packs them into bits"
                             : "it does not keep them in one array of a known layout");
    }
    const char *name = entry_language(type) == DW_LANG_Go ? dwarf_diename(type) : NULL;
    if (name != NULL && (g_str_has_prefix(name, "hash<") || g_str_has_prefix(name, "map<"))) {
        return fail_with(
            error,
            "the entries of a Go map cannot be named, since they move as it grows; a * before the map's name watches "
            "its header, which every lookup and change touches");
    }
    if (name != NULL && (strcmp(name, "runtime.iface") == 0 || strcmp(name, "runtime.eface") == 0)) {
        return fail_with(
            error,
            "only the running program knows what an interface holds; watch its member `data` as a pointer, as in "
            "-w '*main.value.data/48' --as main.Config");
    }
    if (subscript_is_next(walker)) {
        return walker_wrong_type(walker, "is neither an array nor a pointer", error);
    }
    return walker_wrong_type(
        walker, type_has_members(type) ? "is not a pointer; use . for its members" : "is not a pointer", error);
}

static bool check_notation(const struct walker *walker, Dwarf_Die *type, GError **error)
{
    const struct step *step = walker->step;
    if (step->after_comma && entry_language(type) != DW_LANG_Pascal83) {
        return fail_with(error, "%s has too many subscripts", walker_subject(walker));
    }
    return !step->in_parentheses || entry_uses_parentheses(type) || walker->argument_of_at == step ||
           fail_with(error, "only Fortran and Ada put subscripts in parentheses; write %s[2], or %s[2..5] for a range",
                     walker->name, walker->name);
}

/* How far the search for a pointer or for elements has come. */
struct descent {
    Dwarf_Die outermost;
    bool star_means_all;
    bool goes_on;
};

static bool take_pointer(struct walker *walker, Dwarf_Die *pointer, struct descent *descent, GError **error)
{
    descent->goes_on = !has_next(walker, STEP_DEREFERENCE) && leads_to_elements(walker->file, pointer);
    walker->is_behind_plain_pointer = !descent->goes_on;
    return walker_follow(walker, pointer, error) && (descent->goes_on || take_target(walker, true, error));
}

static bool take_container(struct walker *walker, Dwarf_Die *type, struct descent *descent, GError **error)
{
    const bool has_star = has_next(walker, STEP_DEREFERENCE);
    struct container container;
    const enum container_kind kind = container_describe(walker->file, type, &container);
    if (kind == CONTAINER_NONE && has_star && walker->place->type.addr != descent->outermost.addr) {
        walker->step++;
        return true;
    }
    if (kind == CONTAINER_NONE || kind == CONTAINER_OPAQUE) {
        return refuse_type(walker, type, kind, error);
    }
    walker_enter_member(walker, &container.inner);
    descent->star_means_all = kind == CONTAINER_ARRAY;
    descent->goes_on = kind != CONTAINER_SEQUENCE && !(kind == CONTAINER_OPTIONAL && has_star);
    walker->step += has_star && !descent->goes_on;
    return kind != CONTAINER_SEQUENCE || walker_take_sequence(walker, &container, error);
}

/* Looks through references and wrappers for a pointer or for elements. If there are none, `*` means what was found. */
static bool take_inside_type(struct walker *walker, GError **error)
{
    struct descent descent = {.outermost = walker->place->type};
    for (int depth = 0; depth < MAX_WRAPPERS; depth++) {
        Dwarf_Die type;
        Dwarf_Die array;
        if (!walker_current_type(walker, &type, error) || !check_notation(walker, &type, error)) {
            return false;
        }
        if (type_is_array(&type) || find_unconstrained(walker->file, &type, &array)) {
            return take_array(walker, type_is_array(&type) ? &type : &array, descent.star_means_all, error);
        }
        descent.goes_on = false;
        const bool fine = dwarf_tag(&type) == DW_TAG_pointer_type ? take_pointer(walker, &type, &descent, error)
                                                                  : take_container(walker, &type, &descent, error);
        if (!fine || !descent.goes_on) {
            return fine;
        }
    }
    return walker_wrong_type(walker, "is nested too deeply", error);
}

bool walker_take_inside(struct walker *walker, GError **error)
{
    if (walker->is_address) {
        walker->is_address = false;
        walker->is_behind_plain_pointer = walker->place->hop_count > 0;
        return take_target(walker, false, error);
    }
    if (walker->place->rank > 0) {
        return fail_with(error, "that is a range of elements, which takes no further subscript; put the element's "
                                "index in place of the range");
    }
    if (walker->stars > 0) {
        walker->stars--;
        walker->is_behind_plain_pointer = true;
        return walker_add_hop(walker, error) && take_target(walker, true, error);
    }
    return take_inside_type(walker, error);
}
