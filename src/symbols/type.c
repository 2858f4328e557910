#include "symbols/type.h"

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

static void include_part(struct type *type, const struct type *part)
{
    type->depth = MAX(type->depth, part->depth + 1);
    type->has_pointers |= part->has_pointers;
    type->has_wide_integers |= part->has_wide_integers;
}

const struct type *type_table_add(const struct type_table *table, const struct type *type)
{
    struct type *added = ARENA_NEW(table->arena, struct type, 1);
    *added = *type;
    added->depth = 0;
    added->has_pointers = type->kind == TYPE_POINTER;
    added->has_wide_integers =
        (type->kind == TYPE_SIGNED || type->kind == TYPE_UNSIGNED) && type->size > sizeof(uint64_t);
    if (type->element != NULL) {
        include_part(added, type->element);
    }
    for (uint32_t i = 0; type->members != NULL && i < type->count; i++) {
        include_part(added, type->members[i].type);
    }
    if (!is_consistent(added) || added->depth > TYPE_MAX_DEPTH) {
        *added = (struct type){.kind = TYPE_OPAQUE, .name = type->name, .size = type->size};
    }
    added->index = table->types->len;
    g_ptr_array_add(table->types, added);
    return added;
}

bool type_is_string(const struct type *type)
{
    return type->kind == TYPE_ARRAY && type->element->kind == TYPE_CHAR;
}

bool type_is_open_ended(const struct type *type)
{
    if (type->kind != TYPE_STRUCT || type->count == 0) {
        return false;
    }
    const struct type *last = type->members[type->count - 1].type;
    return last->kind == TYPE_ARRAY && last->size == 0;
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
