#include "symbols/containers.h"

#include <string.h>

#define MAX_LAYERS 12

/* The layout of std::string that the ABI fixes. */
#define STRING_LENGTH_OFFSET 8
#define STRING_BUFFER_OFFSET 16
#define STRING_BUFFER_SIZE 16

struct inspection {
    struct module_file *file;
    Dwarf_Die *type;
    const char *name;
    struct container *container;
};

struct known_container {
    const char *stems; /* the names without their arguments, each between bars */
    enum container_kind kind;
    const char *parts[3];                                  /* one of which is `inner` */
    bool (*complete)(const struct inspection *inspection); /* or NULL */
};

static bool is_data_pointer(struct module_file *file, Dwarf_Die *type)
{
    Dwarf_Die resolved;
    return type_resolve(file, type, &resolved) && dwarf_tag(&resolved) == DW_TAG_pointer_type &&
           !(entry_type(&resolved, &resolved) && entry_peel(&resolved, &resolved) &&
             dwarf_tag(&resolved) == DW_TAG_subroutine_type);
}

/* The first member of that name at any depth, which with `pointer` must point to data. `found` starts as zeros. */
static bool find_part(struct module_file *file, Dwarf_Die *type, const char *name, bool pointer, struct member *found,
                      int depth)
{
    for (int pass = 0; pass < 2 && depth < MAX_LAYERS; pass++) {
        Dwarf_Die child;
        FOR_EACH_CHILD (child, type) {
            struct member part = {.entry = child, .bit_position = found->bit_position};
            Dwarf_Die inner;
            if (!entry_is_part(&child) || !entry_type(&child, &inner)) {
                continue;
            }
            member_add_position(file, &child, &part);
            if (part.virtual_slot == 0 &&
                (pass == 0 ? g_strcmp0(dwarf_diename(&child), name) == 0 && (!pointer || is_data_pointer(file, &inner))
                           : entry_peel(&inner, &inner) && type_has_members(&inner) &&
                                 find_part(file, &inner, name, pointer, &part, depth + 1))) {
                *found = part;
                return true;
            }
        }
    }
    return false;
}

/* The word of that name, plus `constant`. */
static bool find_term(const struct inspection *inspection, const char *name, int64_t constant, struct extent_term *term)
{
    struct member part = {0};
    if (!find_part(inspection->file, inspection->type, name, false, &part, 0)) {
        return false;
    }
    const int64_t offset = ((int64_t)part.bit_position - (int64_t)inspection->container->inner.bit_position) / 8;
    *term = (struct extent_term){.constant = constant, .word = {.offset = (int32_t)offset, .size = sizeof(uint64_t)}};
    return true;
}

static bool find_view(const struct inspection *inspection, const char *length)
{
    return find_term(inspection, length, -1, &inspection->container->length) &&
           find_term(inspection, length, -1, &inspection->container->capacity);
}

/* Only the standard allocators are known to give each container a heap block of its own. */
static uint16_t block_flags(const char *name)
{
    const char *last = name;
    int depth = 0;
    for (const char *at = name; *at != '\0'; at++) {
        depth += (*at == '<' || *at == '(') - (*at == '>' || *at == ')');
        last = depth == 1 && *at == ',' ? at + 1 + strspn(at + 1, " ") : last;
    }
    return g_str_has_prefix(last, "std::allocator<") || g_str_has_prefix(last, "alloc::alloc::Global")
               ? EXTENT_FILLS_BLOCK
               : 0;
}

static bool complete_vector(const struct inspection *inspection)
{
    struct container *container = inspection->container;
    container->flags = EXTENT_END_POINTER | block_flags(inspection->name);
    container->fills_first = true;
    return !g_str_has_prefix(inspection->name, "vector<bool,") &&
           find_term(inspection, "_M_finish", 0, &container->length) &&
           find_term(inspection, "_M_end_of_storage", 0, &container->capacity);
}

/* A string's capacity leaves out the terminator, so it is the last index. */
static bool complete_string(const struct inspection *inspection)
{
    struct container *container = inspection->container;
    container->flags = block_flags(inspection->name);
    container->fills_first = true;
    container->inline_offset = STRING_BUFFER_OFFSET;
    container->inline_size = STRING_BUFFER_SIZE;
    const bool fine = find_term(inspection, "_M_string_length", 0, &container->length) &&
                      find_term(inspection, "_M_allocated_capacity", 0, &container->capacity);
    return fine && container->capacity.word.offset == STRING_BUFFER_OFFSET;
}

static enum container_kind describe_declared_string(const char *name, struct container *container)
{
    const bool is_wide = g_str_has_prefix(name, "basic_string<wchar_t,");
    *container = (struct container){
        .kind = is_wide || g_str_has_prefix(name, "basic_string<char,") ? CONTAINER_SEQUENCE : CONTAINER_OPAQUE,
        .element_name = is_wide ? "int" : "char",
        .length.word = {.offset = STRING_LENGTH_OFFSET, .size = sizeof(uint64_t)},
        .capacity.word = {.offset = STRING_BUFFER_OFFSET, .size = sizeof(uint64_t)},
        .flags = block_flags(name),
        .fills_first = true,
        .inline_offset = STRING_BUFFER_OFFSET,
        .inline_size = STRING_BUFFER_SIZE,
    };
    if (container->flags == 0) {
        container->kind = CONTAINER_OPAQUE;
    }
    return container->kind;
}

static bool complete_string_view(const struct inspection *inspection)
{
    return find_view(inspection, "_M_len");
}

static bool complete_span(const struct inspection *inspection)
{
    struct container *container = inspection->container;
    uint64_t extent = 0;
    Dwarf_Die child;
    FOR_EACH_CHILD (child, inspection->type) {
        if (dwarf_tag(&child) == DW_TAG_template_value_parameter && entry_number(&child, DW_AT_const_value, &extent)) {
            container->length.constant = container->capacity.constant = (int64_t)(uint32_t)extent - 1;
        }
    }
    return find_view(inspection, "_M_extent_value") || extent - 1 < UINT32_MAX;
}

static bool complete_smart_pointer(const struct inspection *inspection)
{
    inspection->container->owns_target = true;
    return true;
}

/* Newer releases of Rust keep a Vec's pointer as one to bytes, so the element's type is the first parameter. */
static bool complete_rust_vec(const struct inspection *inspection)
{
    struct container *container = inspection->container;
    container->flags = block_flags(inspection->name);
    Dwarf_Die child;
    FOR_EACH_CHILD (child, inspection->type) {
        if (dwarf_tag(&child) == DW_TAG_template_type_parameter) {
            return entry_type(&child, &container->element) && find_term(inspection, "len", -1, &container->length) &&
                   find_term(inspection, "cap", -1, &container->capacity);
        }
    }
    return false;
}

static void take_as_text(struct container *container)
{
    container->element = (Dwarf_Die){0};
    container->element_name = "char";
}

static bool complete_rust_string(const struct inspection *inspection)
{
    struct container *container = inspection->container;
    take_as_text(container);
    container->flags = EXTENT_FILLS_BLOCK;
    return find_term(inspection, "len", -1, &container->length) &&
           find_term(inspection, "cap", -1, &container->capacity);
}

static bool complete_rust_option(const struct inspection *inspection)
{
    struct member *inner = &inspection->container->inner;
    struct member value = {0};
    Dwarf_Die some;
    if (!entry_type(&inner->entry, &some) || !member_find(inspection->file, &some, "0", &value, NULL)) {
        return false;
    }
    inner->entry = value.entry;
    inner->bit_position += value.bit_position;
    return true;
}

static const struct known_container cxx_containers[] = {
    {"|vector|", CONTAINER_SEQUENCE, {"_M_start"}, complete_vector},
    {"|basic_string|", CONTAINER_SEQUENCE, {"_M_p"}, complete_string},
    {"|basic_string_view|", CONTAINER_SEQUENCE, {"_M_str"}, complete_string_view},
    {"|span|", CONTAINER_SEQUENCE, {"_M_ptr"}, complete_span},
    {"|array|", CONTAINER_ARRAY, {"_M_elems"}, NULL},
    {"|optional|", CONTAINER_OPTIONAL, {"_M_value"}, NULL},
    {"|unique_ptr|", CONTAINER_WRAPPER, {"_M_head_impl"}, complete_smart_pointer},
    {"|shared_ptr|weak_ptr|", CONTAINER_WRAPPER, {"_M_ptr"}, complete_smart_pointer},
    {"|reference_wrapper|", CONTAINER_WRAPPER, {"_M_data"}, complete_smart_pointer},
    {"|deque|list|forward_list|map|multimap|set|multiset|unordered_map|unordered_multimap|unordered_set|"
     "unordered_multiset|queue|stack|priority_queue|",
     CONTAINER_OPAQUE,
     {NULL},
     NULL},
    {0},
};

static const struct known_container rust_containers[] = {
    {"|Vec|", CONTAINER_SEQUENCE, {"pointer"}, complete_rust_vec},
    {"|String|", CONTAINER_SEQUENCE, {"pointer"}, complete_rust_string},
    {"|Option|", CONTAINER_WRAPPER, {"Some"}, complete_rust_option},
    {"|Cell|UnsafeCell|SyncUnsafeCell|RefCell|ManuallyDrop|MaybeUninit|OnceLock|Data|",
     CONTAINER_WRAPPER,
     {"value"},
     NULL},
    {"|Mutex|RwLock|LazyLock|", CONTAINER_WRAPPER, {"data"}, NULL},
    {"|OnceCell|MaybeDangling|", CONTAINER_WRAPPER, {"inner", "0"}, NULL},
    {"|NonNull|Unique|Pin|", CONTAINER_WRAPPER, {"pointer", "__pointer"}, NULL},
    {"|Rc|Arc|", CONTAINER_WRAPPER, {"ptr"}, complete_smart_pointer},
    {"|RcBox|RcInner|ArcInner|", CONTAINER_HEADER, {"value", "data"}, NULL},
    {"|Atomic|AtomicBool|AtomicPtr|AtomicI8|AtomicI16|AtomicI32|AtomicI64|AtomicIsize|AtomicU8|AtomicU16|AtomicU32|"
     "AtomicU64|AtomicUsize|",
     CONTAINER_WRAPPER,
     {"v", "p"},
     NULL},
    {"|VecDeque|LinkedList|HashMap|HashSet|BTreeMap|BTreeSet|BinaryHeap|", CONTAINER_OPAQUE, {NULL}, NULL},
    {0},
};

static bool is_in_standard_library(Dwarf_Die *type)
{
    g_autofree char *name = entry_qualified_name(type);
    return name != NULL && (g_str_has_prefix(name, "std::") ||
                            (entry_language(type) == DW_LANG_Rust &&
                             (g_str_has_prefix(name, "core::") || g_str_has_prefix(name, "alloc::"))));
}

static bool find_inner(const struct inspection *inspection, const char *name, bool is_rust)
{
    struct container *container = inspection->container;
    const bool is_sequence = container->kind == CONTAINER_SEQUENCE;
    Dwarf_Die pointer;
    if (is_rust && !is_sequence) {
        return member_find(inspection->file, inspection->type, name, &container->inner, NULL);
    }
    return find_part(inspection->file, inspection->type, name, is_sequence || container->kind == CONTAINER_WRAPPER,
                     &container->inner, 0) &&
           (!is_sequence || (entry_type(&container->inner.entry, &pointer) && entry_peel(&pointer, &pointer) &&
                             entry_type(&pointer, &container->element)));
}

static enum container_kind describe_known(const struct inspection *inspection, bool is_rust)
{
    g_autofree char *stem = g_strdup_printf("|%.*s|", (int)strcspn(inspection->name, "<"), inspection->name);
    const struct known_container *known = is_rust ? rust_containers : cxx_containers;
    while (known->stems != NULL && strstr(known->stems, stem) == NULL) {
        known++;
    }
    if (known->stems == NULL || !is_in_standard_library(inspection->type)) {
        return CONTAINER_NONE;
    }
    inspection->container->kind = known->kind;
    for (const char *const *part = known->parts; *part != NULL; part++) {
        if (find_inner(inspection, *part, is_rust) && (known->complete == NULL || known->complete(inspection))) {
            return known->kind;
        }
    }
    return is_rust && known->kind == CONTAINER_WRAPPER ? CONTAINER_NONE : CONTAINER_OPAQUE;
}

/* A pointer and a length, which the language has built in. */
static bool describe_slice(const struct inspection *inspection, const char *pointer, const char *length, bool is_text)
{
    struct container *container = inspection->container;
    container->kind = CONTAINER_SEQUENCE;
    const bool fine = find_inner(inspection, pointer, false) && find_view(inspection, length);
    if (fine && is_text) {
        take_as_text(container);
    }
    return fine;
}

static enum container_kind describe_rust(const struct inspection *inspection)
{
    static const char *const pointers[] = {"&mut ", "&", "*const ", "*mut ", "alloc::boxed::Box<"};
    for (size_t i = 0; i < G_N_ELEMENTS(pointers); i++) {
        if (g_str_has_prefix(inspection->name, pointers[i])) {
            const char *target = inspection->name + strlen(pointers[i]);
            const bool is_text = strcmp(target, "str") == 0 || g_str_has_prefix(target, "str,");
            inspection->container->flags = block_flags(*pointers[i] == 'a' ? inspection->name : "");
            return (is_text || *target == '[') && describe_slice(inspection, "data_ptr", "length", is_text)
                       ? CONTAINER_SEQUENCE
                       : CONTAINER_OPAQUE;
        }
    }
    return describe_known(inspection, true);
}

/* Its pointer has no type, but an empty array of such pointers stands before it. That array's entry gives the type. */
static enum container_kind describe_go_atomic(const struct inspection *inspection)
{
    struct member marker = {0};
    struct member *inner = &inspection->container->inner;
    const bool is_known = find_part(inspection->file, inspection->type, "_", false, &marker, 0) &&
                          find_part(inspection->file, inspection->type, "v", false, inner, 0) &&
                          entry_type(&marker.entry, &inner->entry) && dwarf_tag(&inner->entry) == DW_TAG_array_type;
    return is_known ? CONTAINER_WRAPPER : CONTAINER_NONE;
}

/* A slice type may have any name, but Go says what kind each type is. */
static enum container_kind describe_go(const struct inspection *inspection)
{
    enum { GO_KIND = 0x2900, KIND_SLICE = 23, KIND_STRING = 24 };
    if (g_str_has_prefix(inspection->name, "sync/atomic.Pointer[")) {
        return describe_go_atomic(inspection);
    }
    uint64_t kind = 0;
    entry_number(inspection->type, GO_KIND, &kind);
    const bool is_slice = kind == KIND_SLICE && describe_slice(inspection, "array", "len", false) &&
                          find_term(inspection, "cap", -1, &inspection->container->capacity);
    if (!is_slice && !(kind == KIND_STRING && describe_slice(inspection, "str", "len", true))) {
        return CONTAINER_NONE;
    }
    inspection->container->flags = EXTENT_POINTER_LAST;
    return CONTAINER_SEQUENCE;
}

static enum container_kind describe_type(const struct inspection *inspection)
{
    const char *name = inspection->name;
    switch (entry_language(inspection->type)) {
    case DW_LANG_Rust:
        return describe_rust(inspection);
    case DW_LANG_Go:
        return describe_go(inspection);
    default:
        return type_is_declared_string(inspection->type) ? describe_declared_string(name, inspection->container)
                                                         : describe_known(inspection, false);
    }
}

static enum container_kind describe(struct module_file *file, Dwarf_Die *type, struct container *container, int depth)
{
    *container = (struct container){0};
    const struct inspection inspection = {file, type, dwarf_diename(type), container};
    if (inspection.name == NULL || !type_has_members(type) || depth == MAX_LAYERS) {
        return CONTAINER_NONE;
    }
    enum container_kind kind = describe_type(&inspection);
    Dwarf_Die child;
    FOR_EACH_CHILD (child, type) {
        Dwarf_Die base;
        uint64_t offset = 0;
        if (kind == CONTAINER_NONE && dwarf_tag(&child) == DW_TAG_inheritance && entry_member_offset(&child, &offset) &&
            entry_type(&child, &base) && entry_peel(&base, &base)) {
            kind = describe(file, &base, container, depth + 1);
            container->inner.bit_position += offset * 8;
        }
    }
    return kind;
}

enum container_kind container_describe(struct module_file *file, Dwarf_Die *resolved, struct container *container)
{
    const enum container_kind kind = describe(file, resolved, container, 0);
    return container->kind = kind;
}

enum contents container_contents(struct module_file *file, Dwarf_Die *type)
{
    Dwarf_Die resolved = *type;
    for (int depth = 0; depth < MAX_LAYERS && type_resolve(file, &resolved, &resolved); depth++) {
        struct container container;
        const enum container_kind kind = container_describe(file, &resolved, &container);
        const char *name = dwarf_diename(&resolved);
        if (kind == CONTAINER_SEQUENCE || kind == CONTAINER_OPAQUE || container.owns_target ||
            (name != NULL && g_str_has_prefix(name, "alloc::boxed::Box<"))) {
            return kind == CONTAINER_OPAQUE ? CONTENTS_UNNAMEABLE : CONTENTS_BEHIND_STAR;
        }
        if (kind != CONTAINER_WRAPPER || !entry_type(&container.inner.entry, &resolved)) {
            break;
        }
    }
    return CONTENTS_WITHIN;
}
