/* Members are sought by name at any depth, since the levels between differ among the libraries' releases. */
#include "symbols/library_types.h"

#include "symbols/members.h"

#include <stdlib.h>

enum { MOST_PARTS = 3, MOST_STEPS = 256, WORD = 8, STRING_SIZE = 32 };

struct part {
    const char *member;
    const char *label; /* NULL if the member is the value itself */
    const char *owner; /* how the name of the struct that has it starts, where several have such a member */
};

struct view {
    struct type_loader *loader;
    Dwarf_Die *die;
    struct type type;
    struct type_member *members;
};

struct library_type {
    const char *prefix;
    struct part parts[MOST_PARTS];
    bool (*finish)(struct view *view); /* false if the type turns out not to be the known one */
};

static const struct type *add(const struct view *view, struct type type)
{
    return type_table_add(&view->loader->table, &type);
}

static struct type with_tag(const struct type *type, enum type_role role, int64_t tag_offset)
{
    struct type tagged = *type;
    tagged.role = role;
    tagged.tag_offset = (int32_t)tag_offset;
    tagged.tag_size = WORD;
    return tagged;
}

/* Whether the entry has such a name, and belongs to the C++11 ABI of libstdc++. */
static bool is_named(Dwarf_Die *die, const char *prefix)
{
    const char *name = dwarf_diename(die);
    g_autofree char *qualified = name != NULL && g_str_has_prefix(name, prefix) ? entry_qualified_name(die) : NULL;
    return qualified != NULL && g_str_has_prefix(qualified, "std::__cxx11::basic_string");
}

static bool is_declared_string(Dwarf_Die *die)
{
    return is_named(die, "basic_string<char, std::char_traits<char>, std::allocator<char>");
}

/* The size of a template's first argument, or 0. The argument is not loaded, as it may contain the template. */
static uint64_t argument_size(const struct view *view)
{
    Dwarf_Die child;
    Dwarf_Die argument;
    FOR_EACH_CHILD (child, view->die) {
        if (dwarf_tag(&child) == DW_TAG_template_type_parameter && entry_type(&child, &argument)) {
            const uint64_t size = type_size(view->loader->file, &argument, 0);
            return size == 0 && entry_peel(&argument, &argument) && is_declared_string(&argument) ? STRING_SIZE : size;
        }
    }
    return 0;
}

static bool finish_vector(struct view *view)
{
    struct type_member *members = view->members;
    const uint64_t stride = argument_size(view);
    for (uint32_t i = 1; i < view->type.count; i++) {
        struct type end = with_tag(members[i].type, ROLE_END_POINTER, (int64_t)members[0].offset - members[i].offset);
        end.stride = (uint32_t)stride;
        members[i].type = add(view, end);
    }
    view->type.role = ROLE_CONTAINER;
    return members[0].type->kind == TYPE_POINTER && stride != 0 && stride <= UINT32_MAX;
}

/* Makes a union of the text and the capacity, in that order, which follows the string's pointer and its length. */
static void describe_storage(const struct view *view, struct type *storage, const char *text, const char *capacity)
{
    struct type_member *members = ARENA_NEW(view->loader->table.arena, struct type_member, 2);
    struct type buffer = *storage->members[0].type;
    buffer.role = ROLE_SHORT_TEXT;
    members[0] = (struct type_member){.name = text, .type = add(view, buffer)};
    members[1] = (struct type_member){
        .name = capacity, .type = add(view, with_tag(storage->members[1].type, ROLE_STRING_CAPACITY, -WORD))};
    storage->members = members;
    *storage = with_tag(storage, ROLE_STRING_STORAGE, (int64_t)-2 * WORD);
}

static bool finish_string(struct view *view)
{
    const struct type_member *last = &view->members[view->type.count - 1];
    struct type storage = *last->type;
    if (storage.role != ROLE_STRING_STORAGE || last->offset != view->members[0].offset + 2 * WORD) {
        return false;
    }
    describe_storage(view, &storage, NULL, "capacity");
    view->members[view->type.count - 1].type = add(view, storage);
    view->type.role = ROLE_CONTAINER;
    return true;
}

static bool finish_optional(struct view *view)
{
    struct type_member *members = view->members;
    view->type.kind = TYPE_UNION;
    view->type.role = ROLE_VARIANTS;
    view->type.tag_offset = (int32_t)members[1].offset;
    view->type.tag_size = members[1].type->size;
    members[0].tag = 1;
    members[1] =
        (struct type_member){.name = "empty", .type = add(view, (struct type){.kind = TYPE_STRUCT, .name = ""})};
    return members[0].offset == 0 && view->type.tag_size == 1;
}

static bool is_one_word(struct view *view)
{
    return view->type.size == WORD;
}

static bool finish_atomic_bool(struct view *view)
{
    view->members[0].type = add(view, (struct type){.kind = TYPE_BOOL, .name = "bool", .size = 1});
    return true;
}

/* Rust wraps a Vec's pointer and capacity in structs that only forbid some values. */
static bool unwrap_parts(struct view *view)
{
    for (struct type_member *member = view->members; member != view->members + view->type.count; member++) {
        member->type = type_plain(member->type);
        while (member->type->kind == TYPE_STRUCT && member->type->count == 1 && member->type->members[0].offset == 0) {
            member->type = type_plain(member->type->members[0].type);
        }
    }
    return true;
}

static const struct library_type cplusplus_types[] = {
    {"array<", {{.member = "_M_elems"}}, NULL},
    {"vector<",
     {{"_M_start", "data", NULL}, {"_M_finish", "size", NULL}, {"_M_end_of_storage", "capacity", NULL}},
     finish_vector},
    {"basic_string<", {{"_M_p", "data", NULL}, {"_M_string_length", "length", NULL}, {.member = ""}}, finish_string},
    {"basic_string_view<", {{"_M_len", "length", NULL}, {"_M_str", "data", NULL}}, NULL},
    {"optional<", {{.member = "_M_value"}, {.member = "_M_engaged"}}, finish_optional},
    {"unique_ptr<", {{"_M_head_impl", NULL, "_Head_base<0"}}, is_one_word},
    {"unique_ptr<", {{"_M_head_impl", NULL, "_Head_base<0"}, {"_M_head_impl", "deleter", "_Head_base<1"}}, NULL},
    {"shared_ptr<", {{.member = "_M_ptr"}, {"_M_pi", "control", NULL}}, NULL},
    {"weak_ptr<", {{.member = "_M_ptr"}, {"_M_pi", "control", NULL}}, NULL},
    {"atomic<", {{.member = "_M_i"}}, NULL},
    {"atomic<", {{.member = "_M_p"}}, NULL},
    {0},
};

static const struct library_type rust_types[] = {
    {"Vec<", {{"ptr", "ptr", NULL}, {"cap", "capacity", NULL}, {"len", "len", NULL}}, unwrap_parts},
    {"String", {{"vec", NULL, "String"}}, NULL},
    {"Cell<", {{"value", NULL, "Cell<"}}, NULL},
    {"UnsafeCell<", {{.member = "value"}}, NULL},
    {"SyncUnsafeCell<", {{.member = "value"}}, NULL},
    {"ManuallyDrop<", {{.member = "value"}}, NULL},
    {"MaybeUninit<", {{.member = "value"}}, NULL},
    {"MaybeDangling<", {{.member = "0"}}, NULL},
    {"AtomicBool", {{.member = "value"}}, finish_atomic_bool},
    {"Atomic<bool>", {{.member = "value"}}, finish_atomic_bool},
    {"Atomic", {{"value", NULL, "UnsafeCell<"}}, unwrap_parts},
    {"NonNull<", {{.member = "pointer"}}, NULL},
    {"Unique<", {{.member = "pointer"}}, NULL},
    {"NonZero", {{.member = "0"}}, unwrap_parts},
    {"Wrapping<", {{.member = "0"}}, NULL},
    {"Rc<", {{.member = "ptr"}}, NULL},
    {"Arc<", {{.member = "ptr"}}, NULL},
    {"", {{"data_ptr", "ptr", ""}, {"length", "len", ""}}, NULL},
    {0},
};

/* A named string type is a struct of its own, so it goes by its members. */
static const struct library_type go_types[] = {
    {"sync/atomic.Int", {{"v", NULL, ""}}, NULL},
    {"sync/atomic.Uint", {{"v", NULL, ""}}, NULL},
    {"sync/atomic.Pointer[", {{"v", NULL, ""}}, NULL},
    {"", {{"str", "str", ""}, {"len", "len", ""}}, NULL},
    {0},
};

/* A struct's own members come before those inside them. The name "" stands for an anonymous union. */
static bool find_part(const struct type *type, const struct part *part, struct type_member *found, unsigned *steps)
{
    const uint32_t count = type->members != NULL && ++*steps < MOST_STEPS ? type->count : 0;
    for (uint32_t i = 0; i < count && (part->owner == NULL || g_str_has_prefix(type->name, part->owner)); i++) {
        const struct type_member *member = &type->members[i];
        if (member->name != NULL ? strcmp(member->name, part->member) == 0
                                 : part->member[0] == '\0' && member->type->kind == TYPE_UNION) {
            *found = (struct type_member){.name = part->label, .type = member->type, .offset = member->offset};
            return true;
        }
    }
    for (uint32_t i = 0; i < count && g_strcmp0(part->owner, "") != 0; i++) {
        if (find_part(type->members[i].type, part, found, steps)) {
            found->offset += type->members[i].offset;
            return true;
        }
    }
    return false;
}

/* A Rust program may have types of its own with these names. A fat pointer has no namespace. */
static bool is_rusts_own(Dwarf_Die *die, const struct type *type, const struct library_type *known)
{
    if (known->prefix[0] == '\0') {
        return type->count == 2 && strpbrk(type->name, "&*[<") != NULL;
    }
    g_autofree char *name = entry_qualified_name(die);
    return name != NULL && (g_str_has_prefix(name, "core::") || g_str_has_prefix(name, "alloc::"));
}

static bool has_counted_pointer(const struct type *type)
{
    return type->kind == TYPE_STRUCT && type->count == 2 &&
           (type->members[0].type->role == ROLE_COUNTED_POINTER || type->members[1].type->role == ROLE_COUNTED_POINTER);
}

static const struct type *plain_type_of(struct view *view, const struct type *type, const struct library_type *known)
{
    struct type_member found[MOST_PARTS];
    uint32_t count = 0;
    for (; count < MOST_PARTS && known->parts[count].member != NULL; count++) {
        if (!find_part(type, &known->parts[count], &found[count], &(unsigned){0})) {
            return NULL;
        }
    }
    if (entry_language(view->die) == DW_LANG_Rust && !is_rusts_own(view->die, type, known)) {
        return NULL;
    }
    if (entry_language(view->die) == DW_LANG_Go && known->prefix[0] == '\0' && !has_counted_pointer(type)) {
        return NULL;
    }
    struct type_member *members = ARENA_NEW(view->loader->table.arena, struct type_member, count);
    view->members = memcpy(members, found, count * sizeof *found);
    view->type =
        (struct type){.kind = TYPE_STRUCT, .name = type->name, .size = type->size, .count = count, .members = members};
    if (known->finish != NULL && !known->finish(view)) {
        return NULL;
    }
    if (count == 1) {
        return members[0].type->size == type->size ? members[0].type : NULL;
    }
    qsort(members, count, sizeof *members, type_compare_members);
    view->type.role = has_counted_pointer(&view->type) ? ROLE_CONTAINER : view->type.role;
    return add(view, view->type);
}

/* Rust's slices, Go's strings and string_view have a pointer and a length. */
static void describe_counted_pointer(const struct view *view, struct type *type)
{
    static const struct {
        int language;
        const char *pointer;
        const char *length;
    } pairs[] = {{DW_LANG_Rust, "data_ptr", "length"}, {DW_LANG_Go, "str", "len"}, {0, "_M_str", "_M_len"}};
    for (size_t i = 0; i < G_N_ELEMENTS(pairs) && type->kind == TYPE_STRUCT && type->count == 2; i++) {
        const unsigned at = g_strcmp0(type->members[1].name, pairs[i].pointer) == 0;
        if (g_strcmp0(type->members[at].name, pairs[i].pointer) == 0 &&
            g_strcmp0(type->members[1 - at].name, pairs[i].length) == 0 &&
            (pairs[i].language == 0 || pairs[i].language == entry_language(view->die))) {
            struct type_member *members = ARENA_NEW(view->loader->table.arena, struct type_member, 2);
            memcpy(members, type->members, 2 * sizeof *members);
            members[at].type = add(view, with_tag(members[at].type, ROLE_COUNTED_POINTER,
                                                  (int64_t)members[1 - at].offset - members[at].offset));
            type->members = members;
        }
    }
}

void library_type_describe(struct type_loader *loader, Dwarf_Die *die, struct type *type)
{
    struct view view = {.loader = loader, .die = die};
    if (type->kind == TYPE_UNION && type->count == 2 && g_strcmp0(type->members[0].name, "_M_local_buf") == 0 &&
        g_strcmp0(type->members[1].name, "_M_allocated_capacity") == 0) {
        describe_storage(&view, type, type->members[0].name, type->members[1].name);
        return;
    }
    describe_counted_pointer(&view, type);
    const char *name = dwarf_diename(die);
    const struct library_type *known = entry_language(die) == DW_LANG_Rust ? rust_types
                                       : entry_language(die) == DW_LANG_Go ? go_types
                                                                           : cplusplus_types;
    for (; name != NULL && type->plain == NULL && type->role == ROLE_NONE && known->prefix != NULL; known++) {
        type->plain = g_str_has_prefix(name, known->prefix) ? plain_type_of(&view, type, known) : NULL;
    }
}

static struct type make_struct(const struct view *view, struct type type, const struct type_member *members)
{
    type.members = arena_adopt(view->loader->table.arena, g_memdup2(members, type.count * sizeof *members));
    return type;
}

static struct type make_pointer_holder(const struct view *view)
{
    const struct type *pointer = add(view, (struct type){.kind = TYPE_POINTER, .name = "pointer", .size = WORD});
    return make_struct(view, (struct type){.kind = TYPE_STRUCT, .name = "_Alloc_hider", .size = WORD, .count = 1},
                       &(struct type_member){.name = "_M_p", .type = pointer});
}

static struct type make_string(const struct view *view, const char *name)
{
    const struct type *letter =
        add(view, (struct type){.kind = TYPE_CHAR, .name = "char", .size = 1, .is_signed = true});
    const struct type *length = add(view, (struct type){.kind = TYPE_UNSIGNED, .name = "size_type", .size = WORD});
    const struct type_member stored[] = {{.type = type_loader_array(view->loader, letter, STRING_SIZE / 2)},
                                         {.type = length}};
    struct type storage = {
        .kind = TYPE_UNION, .name = "union {...}", .size = STRING_SIZE / 2, .count = 2, .members = stored};
    describe_storage(view, &storage, "_M_local_buf", "_M_allocated_capacity");
    const struct type_member members[] = {{.name = "_M_dataplus", .type = add(view, make_pointer_holder(view))},
                                          {.name = "_M_string_length", .type = length, .offset = WORD},
                                          {.type = add(view, storage), .offset = 2 * WORD}};
    return make_struct(
        view, (struct type){.kind = TYPE_STRUCT, .name = name, .size = STRING_SIZE, .count = G_N_ELEMENTS(members)},
        members);
}

void library_type_define(struct type_loader *loader, Dwarf_Die *die, struct type *type)
{
    const struct view view = {.loader = loader, .die = die};
    if (is_declared_string(die)) {
        *type = make_string(&view, type->name);
        library_type_describe(loader, die, type);
    } else if (is_named(die, "_Alloc_hider")) {
        *type = make_pointer_holder(&view);
    } else {
        type->role = ROLE_UNDECODED;
    }
}
