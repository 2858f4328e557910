#include "symbols/triviality.h"

#include "symbols/members.h"

#include <string.h>

struct checker {
    struct module_file *file;
    bool marks_defaulted;
    unsigned steps_left; /* types can nest without end in damaged debug info */
};

/* What a class's own member functions say. */
struct special_members {
    enum triviality triviality;
    bool declares_constructor; /* one that copies or moves */
    bool can_be_constructed;   /* by one of those */
    bool declares_move_assignment;
    bool has_longer_constructor; /* such as C(const C &, int), which copies if the rest have default values */
};

/* The tag of the first parameter's reference to the class, or 0 if it is none. */
static int reference_to_own_class(Dwarf_Die *function, const char *class_name, unsigned *parameter_count)
{
    int tag = 0;
    *parameter_count = 0;
    Dwarf_Die child;
    FOR_EACH_CHILD (child, function) {
        Dwarf_Die reference;
        Dwarf_Die target;
        if (dwarf_tag(&child) == DW_TAG_formal_parameter && !dwarf_hasattr(&child, DW_AT_artificial) &&
            (*parameter_count)++ == 0 && entry_type(&child, &reference) && entry_peel(&reference, &reference) &&
            entry_type(&reference, &target) && entry_peel(&target, &target) &&
            g_strcmp0(dwarf_diename(&target), class_name) == 0) {
            tag = dwarf_tag(&reference);
        }
    }
    return tag == DW_TAG_reference_type || tag == DW_TAG_rvalue_reference_type ? tag : 0;
}

static void consider_function(const struct checker *checker, Dwarf_Die *function, const char *class_name,
                              struct special_members *members)
{
    const char *name = dwarf_diename(function);
    if (name == NULL || class_name == NULL || dwarf_hasattr(function, DW_AT_artificial)) {
        return;
    }
    /* A constructor has the class's name without template arguments. One that is itself a template has its own. */
    const bool is_constructor = strlen(name) == strcspn(class_name, "<") && g_str_has_prefix(class_name, name);
    const bool is_assignment = strcmp(name, "operator=") == 0;
    unsigned count = 0;
    const int reference = is_constructor || is_assignment ? reference_to_own_class(function, class_name, &count) : 0;
    const bool copies = is_constructor && reference != 0 && count == 1;
    const bool deleted = dwarf_hasattr(function, DW_AT_deleted);
    uint64_t defaulted = DW_DEFAULTED_no;
    entry_number(function, DW_AT_defaulted, &defaulted);
    if ((copies || name[0] == '~') && !deleted && defaulted != DW_DEFAULTED_in_class) {
        members->triviality = checker->marks_defaulted ? NOT_TRIVIAL : PERHAPS_TRIVIAL;
    }
    members->declares_constructor |= copies;
    members->can_be_constructed |= copies && !deleted;
    members->declares_move_assignment |= is_assignment && reference == DW_TAG_rvalue_reference_type;
    members->has_longer_constructor |= is_constructor && reference != 0 && count > 1 && !deleted;
}

static enum triviality triviality_of_members(const struct special_members *members)
{
    /* Declaring a move assignment deletes the copy constructor that the compiler would supply. */
    if ((members->declares_constructor || members->declares_move_assignment) && !members->can_be_constructed) {
        return NOT_TRIVIAL;
    }
    return MAX(members->triviality,
               members->has_longer_constructor && !members->declares_constructor ? PERHAPS_TRIVIAL : TRIVIAL);
}

static enum triviality triviality_of_type(struct checker *checker, Dwarf_Die *type, int depth);

/* gcc does not record how a class is passed, so it is worked out from the members. */
static enum triviality triviality_of_class(struct checker *checker, Dwarf_Die *class, int depth)
{
    struct special_members members = {0};
    enum triviality parts = TRIVIAL;
    Dwarf_Die child;
    FOR_EACH_CHILD (child, class) {
        const int tag = dwarf_tag(&child);
        uint64_t virtuality = DW_VIRTUALITY_none;
        Dwarf_Die part;
        if (parts == NOT_TRIVIAL || (entry_number(&child, DW_AT_virtuality, &virtuality) && virtuality != 0)) {
            return NOT_TRIVIAL;
        }
        if (tag == DW_TAG_subprogram) {
            consider_function(checker, &child, dwarf_diename(class), &members);
        } else if (entry_is_part(&child) && entry_type(&child, &part)) {
            const enum triviality found = triviality_of_type(checker, &part, depth + 1);
            parts = MAX(parts, found);
        }
    }
    return MAX(parts, triviality_of_members(&members));
}

static enum triviality triviality_of_type(struct checker *checker, Dwarf_Die *type, int depth)
{
    Dwarf_Die resolved;
    if (depth == ENTRY_MAX_DEPTH || checker->steps_left == 0 || !entry_peel(type, &resolved)) {
        return PERHAPS_TRIVIAL;
    }
    checker->steps_left--;
    if (dwarf_tag(&resolved) == DW_TAG_array_type) {
        return entry_type(&resolved, &resolved) ? triviality_of_type(checker, &resolved, depth + 1) : PERHAPS_TRIVIAL;
    }
    if (!type_has_members(&resolved)) {
        return TRIVIAL;
    }
    /* Clang leaves the definition of std::string to the library's debug info. */
    const char *name = dwarf_diename(&resolved);
    if (name != NULL && g_str_has_prefix(name, "basic_string<char, std::")) {
        return NOT_TRIVIAL;
    }
    type_resolve(checker->file, &resolved, &resolved);
    uint64_t convention = 0;
    if (entry_number(&resolved, DW_AT_calling_convention, &convention)) {
        return convention == DW_CC_pass_by_reference ? NOT_TRIVIAL : TRIVIAL;
    }
    return dwarf_hasattr(&resolved, DW_AT_declaration) ? PERHAPS_TRIVIAL
                                                       : triviality_of_class(checker, &resolved, depth);
}

enum triviality type_triviality(struct module_file *file, Dwarf_Die *type, bool marks_defaulted)
{
    enum { STEPS = 100000 };
    return triviality_of_type(&(struct checker){file, marks_defaulted, STEPS}, type, 0);
}
