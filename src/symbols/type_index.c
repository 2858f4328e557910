#include "symbols/type_index.h"

#include "base/id_map.h"

#include <string.h>

struct type_index {
    Dwarf *dwarf;   /* the file that is being read: the module's own, then the one that dwz shares. NULL at the end */
    Dwarf *shared;  /* that one, until it is reached */
    Dwarf_CU *unit; /* the last that has been read, or NULL */
    Dwarf *last_split;
    GArray *all;                /* Dwarf_Die */
    struct id_map by_word;      /* a GArray of positions in `all` each */
    struct id_map seen;         /* by a hash of what tells one type from another */
    struct id_map declarations; /* by an entry's address in memory */
};

struct type_index *type_index_create(Dwarf *dwarf)
{
    struct type_index *index = g_new(struct type_index, 1);
    *index = (struct type_index){.dwarf = dwarf,
                                 .shared = dwarf != NULL ? dwarf_getalt(dwarf) : NULL,
                                 .all = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die))};
    return index;
}

static void free_positions(void *positions)
{
    g_array_unref(positions);
}

void type_index_destroy(struct type_index *index)
{
    id_map_deinit(&index->declarations, g_free);
    id_map_deinit(&index->seen, NULL);
    id_map_deinit(&index->by_word, free_positions);
    g_array_unref(index->all);
    g_free(index);
}

static uint64_t mix(uint64_t hash, uint64_t number)
{
    hash = (hash ^ number) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

static uint64_t hash_first_word(const char *name)
{
    uint64_t hash = 0;
    for (; g_ascii_isalnum(*name) || *name == '_'; name++) {
        hash = mix(hash, (uint8_t)*name);
    }
    return hash;
}

/* The linker merges equal strings, so a long name's address stands for it. Short ones may be in the entries. */
static uint64_t hash_name(const char *name)
{
    enum { LONGEST_IN_ENTRY = 8 };
    return name == NULL ? 0 : strnlen(name, LONGEST_IN_ENTRY) < LONGEST_IN_ENTRY ? g_str_hash(name) : (uintptr_t)name;
}

static void add_definition(struct type_index *index, Dwarf_Die *entry, const char *name, uint64_t scope)
{
    Dwarf_Attribute attribute;
    Dwarf_Word line = 0;
    dwarf_formudata(dwarf_attr(entry, DW_AT_decl_line, &attribute), &line);
    const uint64_t identity = mix(mix(mix(scope, line), (uint64_t)dwarf_bytesize(entry)), (uint64_t)dwarf_tag(entry));
    if (id_map_get(&index->seen, identity) != NULL) {
        return;
    }
    id_map_put(&index->seen, identity, index);
    const uint64_t word = hash_first_word(name);
    GArray *positions = id_map_get(&index->by_word, word);
    if (positions == NULL) {
        positions = g_array_new(FALSE, FALSE, sizeof(guint));
        id_map_put(&index->by_word, word, positions);
    }
    g_array_append_val(positions, index->all->len);
    g_array_append_val(index->all, *entry);
}

/* Returns the address of the null entry that ends the children, or NULL. Going on from there spares libdw a second pass
 * over them, which it makes where an entry does not say where its sibling is, as none of clang's does. */
static void *index_children(struct type_index *index, Dwarf_Die *parent, uint64_t scope, int depth)
{
    Dwarf_Die child;
    if (depth == ENTRY_MAX_DEPTH || dwarf_child(parent, &child) != 0) {
        return NULL;
    }
    for (;;) {
        const int tag = dwarf_tag(&child);
        const bool is_class = tag_has_members(tag);
        const bool is_scope = is_class || tag == DW_TAG_namespace || tag == DW_TAG_module;
        const bool is_type =
            is_class || tag == DW_TAG_enumeration_type || tag == DW_TAG_base_type || tag == DW_TAG_typedef;
        const char *name = is_scope || is_type ? dwarf_diename(&child) : NULL;
        const uint64_t inner = mix(scope, hash_name(name));
        if (is_type && name != NULL && !dwarf_hasattr(&child, DW_AT_declaration)) {
            add_definition(index, &child, name, inner);
        }
        uint8_t *end = is_scope ? index_children(index, &child, inner, depth + 1) : NULL;
        Dwarf_Die next = {.addr = end != NULL ? end + 1 : NULL, .cu = child.cu};
        const int result = end != NULL ? dwarf_tag(&next) == DW_TAG_invalid : dwarf_siblingof(&child, &next);
        if (result != 0) {
            return result == 1 ? next.addr : NULL;
        }
        child = next;
    }
}

static void index_split_types(struct type_index *index, Dwarf *split)
{
    Dwarf_Die root;
    for (Dwarf_CU *unit = NULL; entries_next_unit(split, &unit, &root);) {
        if (dwarf_tag(&root) == DW_TAG_type_unit) {
            index_children(index, &root, 0, 0);
        }
    }
}

static void index_next_unit(struct type_index *index)
{
    Dwarf_Die root;
    if (!entries_next_unit(index->dwarf, &index->unit, &root)) {
        index->dwarf = g_steal_pointer(&index->shared);
        index->unit = NULL;
        return;
    }
    index_children(index, &root, 0, 0);
    Dwarf *owner = dwarf_cu_getdwarf(root.cu);
    if (owner != index->dwarf && owner != index->last_split) {
        index->last_split = owner;
        index_split_types(index, owner);
    }
}

bool type_index_visit(struct type_index *index, const char *name, entry_visitor *visit, void *context)
{
    const uint64_t word = name != NULL ? hash_first_word(name) : 0;
    for (guint visited = 0;;) {
        const GArray *list = name != NULL ? id_map_get(&index->by_word, word) : index->all;
        if (list != NULL && visited < list->len) {
            const guint position = name != NULL ? g_array_index(list, guint, visited) : visited;
            Dwarf_Die entry = g_array_index(index->all, Dwarf_Die, position);
            visited++;
            if (!visit(&entry, NULL, context)) {
                return false;
            }
        } else if (index->dwarf != NULL) {
            index_next_unit(index);
        } else {
            return true;
        }
    }
}

const Dwarf_Die *type_index_recall(const struct type_index *index, const Dwarf_Die *declaration)
{
    return id_map_get(&index->declarations, (uintptr_t)declaration->addr);
}

void type_index_note(struct type_index *index, const Dwarf_Die *declaration, Dwarf_Die definition)
{
    id_map_put(&index->declarations, (uintptr_t)declaration->addr, g_memdup2(&definition, sizeof definition));
}
