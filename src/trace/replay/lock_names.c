#include "trace/replay/lock_names.h"

#include "base/text.h"
#include "symbols/names.h"
#include "symbols/variable_index.h"
#include "trace/model/fields.h"
#include "trace/replay/classes.h"

#define MEMO_SLOTS 8192U

struct name_memo {
    uint64_t place; /* an address_key, or 0 */
    const struct object *object;
    const struct mapping_meta *mapping;
    uint32_t epoch; /* of the pointer_names that found the mapping */
    const char *name;
    const struct object *member; /* if not NULL, the name lasts only as long as this object */
};

/* The last variable that held a lock, since an array of locks has more than the memo can keep. */
struct holding_variable {
    const struct module_symbol *symbol;
    char *name;
    const struct type *type; /* NULL if it is unknown */
};

struct lock_names {
    struct catalog *catalog;
    struct pointer_names *pointers;
    struct id_map indexes;   /* struct variable_index, by module */
    struct id_map enclosing; /* struct enclosing_struct, by class */
    struct holding_variable variable;
    GString *text;
    struct name_memo memo[MEMO_SLOTS];
};

const char *lock_name_create(const char *text)
{
    const size_t size = strlen(text) + 1;
    size_t *references = g_malloc(sizeof *references + size);
    *references = 1;
    return memcpy(references + 1, text, size);
}

struct lock_names *lock_names_create(struct catalog *catalog, struct pointer_names *pointers)
{
    struct lock_names *names = g_new0(struct lock_names, 1);
    names->catalog = catalog;
    names->pointers = pointers;
    names->text = g_string_new(NULL);
    return names;
}

static void destroy_index(void *index)
{
    variable_index_destroy(index);
}

void lock_names_destroy(struct lock_names *names)
{
    for (size_t i = 0; i < MEMO_SLOTS; i++) {
        lock_name_release(names->memo[i].name);
    }
    id_map_deinit(&names->indexes, destroy_index);
    id_map_deinit(&names->enclosing, g_free);
    g_free(names->variable.name);
    g_string_free(names->text, TRUE);
    g_free(names);
}

/* The member that leads to the lock. NULL if the type is the lock itself: a library's, or a wrapper of one member. */
static const struct type_member *member_at(const struct type *type, uint64_t offset)
{
    for (uint32_t i = 0; type->kind == TYPE_STRUCT && i < type->count; i++) {
        const struct type_member *member = &type->members[i];
        const bool is_open_ended = member->type->kind == TYPE_ARRAY && member->type->size == 0;
        if (offset < member->offset || (offset - member->offset >= member->type->size && !is_open_ended)) {
            continue;
        }
        const bool is_private =
            member->name != NULL && (g_str_has_prefix(member->name, "__") || g_str_has_prefix(member->name, "_M_"));
        const bool is_wrapped = offset == 0 && member->type->size == type->size && member->type->kind != TYPE_ARRAY;
        return is_private || is_wrapped ? NULL : member;
    }
    return NULL;
}

static uint64_t append_index(GString *out, int64_t first, const struct type *element, uint64_t offset)
{
    text_signed(g_string_append_c(out, '['), (int64_t)((uint64_t)first + offset / element->size));
    text_add(out, "]");
    return offset % element->size;
}

static void append_path(GString *out, const struct type *type, uint64_t offset)
{
    while (type != NULL) {
        type = type_plain(type);
        const struct type_member *member = member_at(type, offset);
        if (member != NULL) {
            text_add(out, member->name != NULL ? "." : "");
            text_add(out, member->name != NULL ? member->name : "");
            offset -= member->offset;
            type = member->type;
        } else if (type->kind == TYPE_ARRAY && type->element->size > 1) {
            offset = append_index(out, type->first_index, type->element, offset);
            type = type->element;
        } else {
            break;
        }
    }
    if (offset != 0) {
        text_unsigned(g_string_append_c(out, '+'), offset);
    }
}

static void append_id(GString *out, const struct object *object)
{
    if (object->class->origin == ORIGIN_ALLOC) {
        text_unsigned(g_string_append_c(out, '#'), object->id);
    }
}

/* The text before `path` is a pointer. */
static void dereference(GString *out, size_t path)
{
    if (out->str[path] == '.') {
        out->str[path] = '>';
        g_string_insert_c(out, (gssize)path, '-');
    } else if (out->str[path] != '[') {
        g_string_prepend_c(out, '*');
    }
}

static void name_in_object(GString *out, const struct object *object, uint64_t offset)
{
    const struct type *type = object->class->type;
    const bool is_target = object->name[0] == '*';
    text_add(out, object->name + is_target);
    append_id(out, object);
    const size_t path = out->len;
    append_path(out, type, object_is_array_of_type(object) ? append_index(out, 0, type, offset) : offset);
    if (is_target) {
        dereference(out, path);
    }
}

static const struct type *type_of_variable(struct lock_names *names, const struct module *module,
                                           const struct module_symbol *symbol)
{
    struct variable_index *index = id_map_get(&names->indexes, module->meta->id);
    if (index == NULL) {
        index = variable_index_create(module->file);
        id_map_put(&names->indexes, module->meta->id, index);
    }
    const struct definition *definition = variable_index_at(index, symbol->address, false, symbol->name);
    if (definition == NULL || definition->storage != STORAGE_WHOLE || definition->type.cu == NULL) {
        return NULL;
    }
    Dwarf_Die type = definition->type;
    return type_loader_load(&names->catalog->types, module->file, &type);
}

static void name_in_module(struct lock_names *names, const struct mapping_meta *mapping, uint64_t address)
{
    const struct module *module = modules_get(&names->catalog->modules, mapping->module);
    const struct module_symbol *symbol =
        module != NULL && module->code != NULL ? code_map_symbol(module->code, address - mapping->bias) : NULL;
    if (symbol == NULL) {
        return;
    }
    struct holding_variable *variable = &names->variable;
    if (variable->symbol != symbol) {
        g_free(variable->name);
        /* The debug info of the system's libraries is slow to load. */
        *variable = (struct holding_variable){symbol, module_symbol_name(module, symbol),
                                              module->is_system ? NULL : type_of_variable(names, module, symbol)};
    }
    text_add(names->text, variable->name);
    append_path(names->text, variable->type, address - mapping->bias - symbol->address);
}

static struct name_memo *memo_for(struct lock_names *names, uint64_t place)
{
    return &names->memo[(place * UINT64_C(0x9e3779b97f4a7c15) >> 40) % MEMO_SLOTS];
}

static void renew(struct lock_names *names, struct name_memo *memo, const struct mapping_meta *mapping,
                  uint64_t address, uint32_t offset)
{
    GString *text = g_string_truncate(names->text, 0);
    if (mapping != NULL) {
        name_in_module(names, mapping, address);
    }
    if (text->len == 0 && memo->object != NULL) {
        name_in_object(text, memo->object, offset);
    }
    lock_name_release(memo->name);
    memo->name = text->len != 0 ? lock_name_create(text->str) : NULL;
}

const char *lock_names_find(struct lock_names *names, const struct pointer_use *use, uint64_t address,
                            const struct object *object, uint32_t offset)
{
    const uint64_t place = address_key(use->space, address);
    struct pointer_names *pointers = names->pointers;
    struct name_memo *memo = memo_for(names, place);
    const bool is_same =
        memo->place == place && memo->object == object && (memo->member == NULL || memo->member->unwatch_seq == 0);
    if (is_same && memo->epoch == pointers->epoch && use->ticks < pointers->memo_until) {
        return memo->name;
    }
    const struct mapping_meta *mapping = pointer_names_mapping(pointers, use, address);
    const bool has_changed = !is_same || memo->mapping != mapping;
    *memo = (struct name_memo){place, object, mapping, pointers->epoch, memo->name, has_changed ? NULL : memo->member};
    if (has_changed) {
        renew(names, memo, mapping, address, offset);
    }
    return memo->name;
}

const char *lock_names_find_beside(struct lock_names *names, uint32_t space, uint64_t address,
                                   const struct object *member)
{
    struct enclosing_struct *outer = id_map_get(&names->enclosing, member->class->index);
    if (outer == NULL) {
        outer = g_new(struct enclosing_struct, 1);
        *outer = classes_find_enclosing(names->catalog->classes, member->class);
        id_map_put(&names->enclosing, member->class->index, outer);
    }
    const uint64_t offset = address - (member->address - outer->offset);
    if (outer->type == NULL || offset >= outer->type->size) {
        return NULL;
    }
    GString *text = g_string_truncate(names->text, 0);
    text_bytes(text, member->name, outer->name_length);
    append_id(text, member);
    const size_t path = text->len;
    append_path(text, outer->type, offset);
    if (member->class->origin == ORIGIN_POINTER) {
        dereference(text, path);
    }
    const uint64_t place = address_key(space, address);
    struct name_memo *memo = memo_for(names, place);
    lock_name_release(memo->name);
    *memo = (struct name_memo){.place = place, .name = lock_name_create(text->str), .member = member};
    return memo->name;
}
