#include "symbols/type_parts.h"

#include "symbols/arrays.h"

const struct type *type_wrap(struct type_loader *loader, const struct type *inner, uint32_t offset, struct type outer)
{
    struct type_member *member = ARENA_NEW(loader->table.arena, struct type_member, 1);
    *member = (struct type_member){.type = inner, .offset = offset};
    outer.kind = TYPE_STRUCT;
    outer.notation = inner->notation & NOTATION_ANY_CASE;
    outer.count = 1;
    outer.members = member;
    return type_table_add(&loader->table, &outer);
}

static void append_bounds(GString *out, const struct array_bounds *bounds, bool in_parentheses)
{
    const bool starts_as_usual = bounds->first == (in_parentheses ? 1 : 0);
    if (!starts_as_usual) {
        g_string_append_printf(out, "%" G_GINT64_FORMAT "%s", bounds->first, in_parentheses ? ":" : "..");
    }
    if (bounds->count != 0) {
        const uint64_t last = starts_as_usual ? bounds->count : (uint64_t)bounds->first + bounds->count - 1;
        g_string_append_printf(out, "%" G_GINT64_FORMAT, (int64_t)last);
    } else if (in_parentheses) {
        g_string_append_c(out, '*');
    }
}

/* Where the bounds go in the element's name: before its own, but not among template arguments. */
static size_t stem_length(const struct type *element)
{
    const char *arguments_end = strrchr(element->name, '>');
    const char *tail = arguments_end != NULL ? arguments_end : element->name;
    return (size_t)(tail - element->name) + (element->kind == TYPE_ARRAY ? strcspn(tail, "[") : strlen(tail));
}

/* The name of an array with `rank` of the dimensions. */
static const char *name_array(struct type_loader *loader, const struct type *element, const struct array_bounds *bounds,
                              unsigned rank, bool in_parentheses)
{
    const size_t stem = element->notation & NOTATION_GO ? 0 : stem_length(element);
    GString *name = g_string_new_len(element->name, (gssize)stem);
    for (unsigned i = 0; i < rank; i++) {
        g_string_append(name, !in_parentheses ? "[" : i == 0 ? "(" : ",");
        append_bounds(name, &bounds[i], in_parentheses);
        g_string_append(name, !in_parentheses ? "]" : i + 1 == rank ? ")" : "");
    }
    return arena_adopt(loader->table.arena, g_string_free(g_string_append(name, element->name + stem), FALSE));
}

const struct type *type_make_array(struct type_loader *loader, const struct type *element,
                                   const struct array_layout *layout)
{
    const bool column_major = layout->notation & NOTATION_COLUMN_MAJOR;
    const bool in_parentheses = column_major || layout->notation & NOTATION_PARENTHESES;
    const struct type *type = element;
    for (unsigned done = 1; done <= layout->rank; done++) {
        const struct array_bounds *made = layout->dimensions + (column_major ? 0 : layout->rank - done);
        const struct array_bounds *bounds = column_major ? made + done - 1 : made;
        const bool is_joined = in_parentheses && done > 1;
        if (bounds->stride != 0 && bounds->stride != type->size) {
            if (bounds->stride < type->size || bounds->stride > UINT32_MAX || type->size == 0 || is_joined) {
                return NULL;
            }
            type = type_wrap(loader, type, 0, (struct type){.name = type->name, .size = (uint32_t)bounds->stride});
        }
        const bool fits = bounds->count <= UINT32_MAX && bounds->count * type->size <= UINT32_MAX;
        const struct type array = {
            .kind = TYPE_ARRAY,
            .name = name_array(loader, element, made, done, in_parentheses),
            .size = fits ? (uint32_t)(bounds->count * type->size) : 0,
            .element = type,
            .role = done == layout->rank ? layout->role : ROLE_NONE,
            .notation = layout->notation | (element->notation & NOTATION_GO) |
                        (in_parentheses ? NOTATION_PARENTHESES : 0) | (is_joined ? NOTATION_JOINED : 0),
            .first_index = bounds->first,
        };
        type = type_table_add(&loader->table, &array);
    }
    return type;
}

const struct type *type_loader_array(struct type_loader *loader, const struct type *element, uint64_t count)
{
    return type_make_array(loader, element, &(struct array_layout){.dimensions = {{.count = count}}, .rank = 1});
}

/* In C, an array without a known length ends its object. Elsewhere it is empty, or other members may follow. */
static bool may_end_object(Dwarf_Die *die, const struct array_dimension *dimension)
{
    const int language = entry_language(die);
    return !dimension->has_limit || language == -1 || language_is_c(language) || language_is_cplusplus(language);
}

static bool read_layout(Dwarf_Die *die, struct array_layout *layout)
{
    struct array_description array;
    array_describe(die, &array);
    if (array.problem != NULL || array.has_descriptor || array.rank > G_N_ELEMENTS(layout->dimensions)) {
        return false;
    }
    layout->rank = array.rank;
    layout->notation &= ~(uint32_t)NOTATION_COLUMN_MAJOR;
    layout->notation |= array.column_major ? NOTATION_COLUMN_MAJOR : 0;
    for (unsigned i = 0; i < array.rank; i++) {
        const struct array_dimension *dimension = &array.dimensions[i];
        layout->dimensions[i] = (struct array_bounds){dimension->lower.constant, array_length(&array, i),
                                                      (uint64_t)dimension->stride.constant};
        if (layout->dimensions[i].count == 0 && !may_end_object(die, dimension)) {
            return false;
        }
    }
    return true;
}

const struct type *type_describe_array(struct type_loader *loader, Dwarf_Die *die, struct type *type, int depth)
{
    struct array_layout layout = {.notation = type->notation};
    const struct type *element = read_layout(die, &layout) ? type_load_part(loader, die, depth) : NULL;
    const struct type *array = element != NULL ? type_make_array(loader, element, &layout) : NULL;
    /* Packing that no stride tells of shows in a size that is too small. */
    if (array != NULL && (type->size == 0 || type->size >= array->size)) {
        return array;
    }
    type->role = ROLE_UNDECODED;
    return NULL;
}

void type_describe_string(struct type_loader *loader, Dwarf_Die *die, struct type *type)
{
    if (type->size == 0 || dwarf_hasattr(die, DW_AT_string_length) || dwarf_hasattr(die, DW_AT_data_location)) {
        *type = (struct type){.name = "character(len=:)", .role = ROLE_UNDECODED, .notation = type->notation};
        return;
    }
    type->kind = TYPE_ARRAY;
    type->name = arena_printf(loader->table.arena, "character(len=%u)", type->size);
    type->element = type_table_add(&loader->table, &(struct type){.kind = TYPE_CHAR, .name = "character", .size = 1});
    type->first_index = 1;
}
