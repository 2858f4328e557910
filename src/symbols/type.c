#include "symbols/type.h"

#include <string.h>

static bool is_consistent(const struct type *type)
{
    switch (type->kind) {
    case TYPE_SIGNED:
    case TYPE_UNSIGNED:
        return (type->size >= 1 && type->size <= sizeof(uint64_t)) || type->size == sizeof(__int128);
    case TYPE_BOOL:
    case TYPE_ENUM:
        return type->size >= 1 && type->size <= sizeof(uint64_t);
    case TYPE_CHAR:
        return type->size == 1;
    case TYPE_FLOAT:
        return type->size == sizeof(float) || type->size == sizeof(double) || type->size == sizeof(long double);
    case TYPE_POINTER:
        return type->size == sizeof(uint64_t);
    case TYPE_ARRAY:
        return type->element != NULL && type->element->size != 0;
    case TYPE_STRUCT:
    case TYPE_UNION:
        return true;
    default:
        return false;
    }
}

static bool suits_role(const struct type *type)
{
    const bool has_word_tag = type->tag_size == sizeof(uint64_t);
    switch (type->role) {
    case ROLE_SLICE:
        return type->kind == TYPE_ARRAY;
    case ROLE_EMBEDDED:
    case ROLE_CONTAINER:
        return type->kind == TYPE_STRUCT;
    case ROLE_UNDECODED:
        return type->kind == TYPE_OPAQUE;
    case ROLE_REFERENCE:
        return type->kind == TYPE_POINTER;
    case ROLE_CODE_POINT:
        return type->kind == TYPE_UNSIGNED;
    case ROLE_VARIANTS:
        return type->kind == TYPE_UNION && type->tag_size <= sizeof(__int128) && type->tag_offset >= 0 &&
               (int64_t)type->tag_offset + type->tag_size <= type->size;
    case ROLE_STRING_STORAGE:
        return type->kind == TYPE_UNION && type->count == 2 && has_word_tag;
    case ROLE_SHORT_TEXT:
        return type_is_string(type) && type->size != 0 && type->size <= sizeof(__int128);
    case ROLE_STRING_CAPACITY:
        return type->kind == TYPE_UNSIGNED && type->size == sizeof(uint64_t) && has_word_tag;
    case ROLE_COUNTED_POINTER:
        return type->kind == TYPE_POINTER && type->size == sizeof(uint64_t) && has_word_tag;
    case ROLE_END_POINTER:
        return type->kind == TYPE_POINTER && type->stride != 0 && has_word_tag;
    default:
        return false;
    }
}

/* Drops what a damaged trace, or a later release, says that the readers could not act on. */
static void drop_unsuitable(struct type *type)
{
    if (!suits_role(type)) {
        type->role = ROLE_NONE;
        type->tag_size = 0;
    }
    if (type->plain != NULL && type->plain->size != type->size) {
        type->plain = NULL;
    }
    if (type->kind != TYPE_ARRAY || type->element->kind != TYPE_ARRAY || type_rank(type->element) == TYPE_MAX_RANK) {
        type->notation &= ~(uint32_t)NOTATION_JOINED;
    }
    type->has_tags |= type->tag_size != 0;
}

/* DWARF 4 has no _Atomic, and release 0.1.0 did not keep it, so <stdatomic.h>'s typedefs count by their names too. */
static bool has_atomic_name(const struct type *type)
{
    static const char *const prefixes[] = {
        "atomic<",      "__atomic_base<",           "__atomic_flag_base",       "Atomic<", "AtomicBool", "AtomicPtr<",
        "sync/atomic.", "runtime/internal/atomic.", "internal/runtime/atomic.",
    };
    const char *name = type->name != NULL ? type->name : "";
    bool is_atomic = false;
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++) {
        is_atomic |= name[0] == prefixes[i][0] && g_str_has_prefix(name, prefixes[i]);
    }
    const bool is_rust_integer = (g_str_has_prefix(name, "AtomicU") || g_str_has_prefix(name, "AtomicI")) &&
                                 (g_ascii_isdigit(name[strlen("AtomicU")]) || g_str_has_suffix(name, "size"));
    return is_atomic || is_rust_integer || (g_str_has_prefix(name, "atomic_") && type->size <= sizeof(uint64_t));
}

static void include_part(struct type *type, const struct type *part)
{
    type->depth = MAX(type->depth, part->depth + 1);
    type->has_pointers |= part->has_pointers;
    type->has_wide_integers |= part->has_wide_integers;
    type->has_tags |= part->has_tags;
    type->has_atomic_parts |= part->has_atomic_parts;
    type->has_plain_parts |= part->has_plain_parts;
}

const struct type *type_table_add(const struct type_table *table, const struct type *type)
{
    struct type *added = ARENA_NEW(table->arena, struct type, 1);
    *added = *type;
    added->depth = 0;
    added->has_pointers = type->kind == TYPE_POINTER;
    added->has_wide_integers =
        (type->kind == TYPE_SIGNED || type->kind == TYPE_UNSIGNED) && type->size > sizeof(uint64_t);
    added->has_tags = false;
    added->has_atomic_parts = false;
    added->has_plain_parts = type->plain != NULL;
    if (type->plain != NULL) {
        include_part(added, type->plain);
    }
    if (type->element != NULL) {
        include_part(added, type->element);
    }
    for (uint32_t i = 0; type->members != NULL && i < type->count; i++) {
        include_part(added, type->members[i].type);
    }
    if (!is_consistent(added) || added->depth > TYPE_MAX_DEPTH) {
        *added = (struct type){.kind = TYPE_OPAQUE,
                               .name = type->name,
                               .size = type->size,
                               .role = type->role,
                               .notation = type->notation};
    }
    drop_unsuitable(added);
    added->is_atomic = type->is_atomic || has_atomic_name(type);
    added->has_atomic_parts |= added->is_atomic;
    added->index = table->types->len;
    g_ptr_array_add(table->types, added);
    return added;
}

bool type_is_string(const struct type *type)
{
    return type->kind == TYPE_ARRAY && type->element->kind == TYPE_CHAR;
}

bool type_is_byte(const struct type *type)
{
    return type->size == 1 && (type->kind == TYPE_UNSIGNED || (type->kind == TYPE_ENUM && type->count == 0));
}

bool type_is_byte_array(const struct type *type)
{
    return type->kind == TYPE_ARRAY && type_is_byte(type->element);
}

unsigned type_rank(const struct type *array)
{
    unsigned rank = 1;
    for (; array->notation & NOTATION_JOINED; array = array->element) {
        rank++;
    }
    return rank;
}

const struct type_member *type_variant(const struct type *type, const uint8_t *tag)
{
    unsigned __int128 value = 0;
    memcpy(&value, tag, type->tag_size);
    const uint64_t mask = type->tag_size < sizeof mask ? (UINT64_C(1) << 8 * type->tag_size) - 1 : UINT64_MAX;
    const struct type_member *otherwise = NULL;
    for (uint32_t i = 0; i < type->count; i++) {
        const struct type_member *member = &type->members[i];
        if (member->is_default) {
            otherwise = member;
        } else if ((member->tag & mask) == value) {
            return member;
        }
    }
    return otherwise;
}

bool type_is_open_ended(const struct type *type)
{
    if (type->kind != TYPE_STRUCT || type->count == 0) {
        return false;
    }
    const struct type *last = type->members[type->count - 1].type;
    return type->role == ROLE_EMBEDDED || (last->kind == TYPE_ARRAY && last->size == 0);
}

uint32_t type_word_count(const struct type *type)
{
    const uint32_t size = type != NULL ? type->size : 0;
    return size == 0 || size > VALUE_MAX_WORDS * sizeof(uint64_t) ? 1 : (size + 7) / 8;
}

bool type_is_integer(const struct type *type)
{
    return type->kind != TYPE_OPAQUE && type->kind != TYPE_FLOAT && type->kind < TYPE_ARRAY &&
           type->size <= sizeof(uint64_t);
}
