#include "trace/replay/classes.h"

#include "symbols/block_type.h"
#include "symbols/frame_layout.h"
#include "symbols/subobjects.h"
#include "symbols/type_name.h"
#include "symbols/type_search.h"
#include "symbols/type_shape.h"

struct classes {
    struct catalog *catalog;
    struct id_map plain;  /* by id: the row of a class whose objects all have one type */
    struct id_map latest; /* struct latest_block, by id_pair(id, stack) */
    GHashTable *variants; /* the rows of the other classes, by what tells them apart */
    GHashTable *named_types;
    struct type_homes homes;
    struct type_inference *inference;
};

/* Most stacks allocate one size again and again. */
struct latest_block {
    uint32_t size;
    const struct object_class *class;
};

static bool find_module(uint32_t id, void *context, struct module_file **file, struct code_map **code)
{
    const struct module *module = modules_get(context, id);
    if (module != NULL) {
        *file = module->file;
        *code = module->code;
    }
    return module != NULL && module->file != NULL;
}

static bool is_system_module(uint32_t id, void *context)
{
    const struct module *module = modules_get(context, id);
    return module == NULL || module->is_system;
}

struct classes *classes_create(struct catalog *catalog)
{
    struct classes *classes = g_new(struct classes, 1);
    *classes = (struct classes){.catalog = catalog,
                                .variants = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                                .named_types = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                                .homes = {&catalog->meta.module_list, find_module, is_system_module, &catalog->modules},
                                .inference = type_inference_create(&classes->homes)};
    return classes;
}

void classes_destroy(struct classes *classes)
{
    type_inference_destroy(classes->inference);
    g_hash_table_unref(classes->named_types);
    g_hash_table_unref(classes->variants);
    id_map_deinit(&classes->latest, g_free);
    id_map_deinit(&classes->plain, NULL);
    g_free(classes);
}

static const char *second_string(const struct class_meta *meta)
{
    return meta->strings + strlen(meta->strings) + 1;
}

static struct module_file *file_of(struct catalog *catalog, uint32_t module_id)
{
    const struct module *module = modules_get(&catalog->modules, module_id);
    return module != NULL ? module->file : NULL;
}

static const struct type *search_modules(struct catalog *catalog, uint32_t home, const struct type_query *query)
{
    const struct type *type = type_name_resolve(&catalog->types, file_of(catalog, home), query);
    for (guint i = 0; type == NULL && catalog->modules.use_files && i < catalog->meta.module_list->len; i++) {
        const struct module_meta *other = catalog->meta.module_list->pdata[i];
        if (other->id != home && !module_path_is_libc(other->path) && !g_str_has_prefix(query->name, "void")) {
            type = type_name_resolve(&catalog->types, file_of(catalog, other->id), query);
        }
    }
    return type;
}

/* Programs register many objects of few types, and a search may read all the debug info. */
static const struct type *type_by_name(struct classes *classes, uint32_t home, const struct type_query *query)
{
    char *key = g_strdup_printf("%u %d %d %d %s", home, query->is_literal, query->names_a_pointer_to_it,
                                query->object_size == sizeof(void *), query->name);
    void *type = NULL;
    if (!g_hash_table_lookup_extended(classes->named_types, key, NULL, &type)) {
        type = (void *)search_modules(classes->catalog, home, query);
    }
    g_hash_table_insert(classes->named_types, key, type);
    return type;
}

/* The pointer is most likely a variable of a function that was running when its first block was watched. */
static const struct type *type_of_pointee(struct catalog *catalog, uint32_t home, const char *expression,
                                          uint32_t stack_id)
{
    Dwarf_Die function;
    Dwarf_Die type;
    const struct stack_meta *stack = id_map_get(&catalog->meta.stacks, stack_id);
    for (size_t i = 0; i < raw_stack_depth(stack); i++) {
        const struct module *module = modules_get(&catalog->modules, FRAME_MODULE(stack->frames[i]));
        if (module == NULL || module->code == NULL || module->is_libc) {
            continue;
        }
        home = home != 0 ? home : module->meta->id;
        if (code_map_function(module->code, raw_frame_instruction(stack->frames[i]), &function) &&
            type_search_pointee(NULL, &function, expression, &type)) {
            return type_loader_load(&catalog->types, module->file, &type);
        }
    }
    struct module_file *file = file_of(catalog, home);
    return file != NULL && type_search_pointee(module_file_dwarf(file), NULL, expression, &type)
               ? type_loader_load(&catalog->types, file, &type)
               : NULL;
}

/* The type that the class_meta names, if it does. For an --as, that is without its offset. */
static const struct type *stated_type(struct classes *classes, const struct class_meta *meta,
                                      const struct object_record *record, uint64_t *offset)
{
    struct catalog *catalog = classes->catalog;
    Dwarf_Die die;
    if (meta->type_key != 0) {
        struct module_file *file = file_of(catalog, meta->module);
        return file != NULL && module_file_type(file, meta->type_key, &die)
                   ? type_shape_apply(&catalog->types, type_loader_load(&catalog->types, file, &die),
                                      second_string(meta))
                   : NULL;
    }
    const bool is_given = (meta->flags & CLASS_TYPE_GIVEN) != 0;
    g_autofree char *given = is_given ? type_name_split_offset(second_string(meta), offset, NULL) : NULL;
    const struct type_query query = {
        .name = given != NULL ? given : second_string(meta),
        .object_size = record->size,
        .names_a_pointer_to_it = !is_given && meta->origin != ORIGIN_REGISTERED && meta->origin != ORIGIN_LOCAL,
        .is_literal = is_given,
    };
    const struct type *type = query.name[0] != '\0' ? type_by_name(classes, meta->module, &query) : NULL;
    if (type == NULL && meta->origin == ORIGIN_MARKED_POINTER && meta->strings[0] == '*') {
        type = type_of_pointee(catalog, meta->module, meta->strings + 1, record->timed.stack);
    }
    return type;
}

static struct object_class *add_row(struct catalog *catalog, const struct class_meta *meta,
                                    const struct object_record *record)
{
    struct trace *trace = catalog->trace;
    struct raw_class *raw = trace_add_indexed(trace, trace->classes, sizeof *raw);
    struct object_class *class = &raw->class;
    class->name = meta != NULL ? arena_string(&trace->arena, meta->strings) : "(unnamed)";
    if (meta != NULL) {
        raw->id = meta->id;
        raw->first_size = record->size;
        raw->first_stack = record->timed.stack;
        class->origin = meta->origin;
        class->is_inferred = (meta->flags & CLASS_INFERRED) != 0;
        class->bit_offset = meta->bit_offset % 8;
        class->bit_size = meta->bit_size <= 64 ? meta->bit_size : 0;
    }
    return class;
}

static struct block_type infer(struct classes *classes, const struct class_meta *meta,
                               const struct object_record *record, uint32_t *wrapper_frames)
{
    struct catalog *catalog = classes->catalog;
    const struct stack_meta *stack = id_map_get(&catalog->meta.stacks, record->timed.stack);
    const size_t depth = meta->origin == ORIGIN_ALLOC ? MIN(raw_stack_depth(stack), BLOCK_TYPE_MAX_FRAMES) : 0;
    uint64_t frames[BLOCK_TYPE_MAX_FRAMES] = {0};
    for (size_t i = 0; i < depth; i++) {
        frames[i] = stack->frames[i];
    }
    /* Only an annotation names a type so, and it marks the allocator itself, which has yet to make the block. */
    if (meta->type_key == 0 && meta->flags == 0 && second_string(meta)[0] != '\0') {
        frames[0] |= FRAME_EXACT;
    }
    const struct allocation_site *site = type_inference_site(classes->inference, frames, depth);
    /* The size of a member says nothing of its block. */
    const bool is_member = (meta->flags & CLASS_MEMBER) != 0;
    const struct block_type type = is_member ? block_type_largest(site) : block_type_choose(site, record->size);
    *wrapper_frames = type.site->inlined_wrappers;
    for (uint32_t i = 1; i < type.site->depth; i++) {
        *wrapper_frames += stacks_count_frames(&catalog->stacks, stack->frames[i - 1]);
    }
    return type;
}

static const struct object_class *find_variant(struct classes *classes, const struct class_meta *meta,
                                               const struct object_record *record, bool must_add)
{
    struct catalog *catalog = classes->catalog;
    uint32_t wrapper_frames = 0;
    uint64_t offset = 0;
    const struct block_type inferred = infer(classes, meta, record, &wrapper_frames);
    const bool is_given = (meta->flags & CLASS_TYPE_GIVEN) != 0;
    const struct type *type = meta->type_key == 0 ? stated_type(classes, meta, record, &offset) : NULL;
    const struct type_candidate *candidate =
        type == NULL && meta->type_key == 0 && !is_given ? inferred.candidate : NULL;
    Dwarf_Die die = candidate != NULL ? candidate->clue.type : (Dwarf_Die){0};
    g_autofree char *identity = candidate != NULL ? type_identity(candidate->home.file, &die) : NULL;
    g_autofree char *shape = candidate != NULL          ? block_type_shape(&inferred)
                             : type != NULL && is_given ? type_name_shape(type, offset, record->size)
                                                        : g_strdup("");
    char *key = g_strdup_printf("%u %u %s %s", meta->id, wrapper_frames, shape, identity != NULL ? identity : "");
    struct object_class *class = g_hash_table_lookup(classes->variants, key);
    if (class == NULL || must_add) {
        type = candidate != NULL     ? type_loader_load(&catalog->types, candidate->home.file, &die)
               : meta->type_key != 0 ? stated_type(classes, meta, record, &offset)
                                     : type;
        class = add_row(catalog, meta, record);
        class->type = type != NULL ? type_shape_apply(&catalog->types, type, shape) : NULL;
        class->is_inferred |= candidate != NULL;
        class->wrapper_frames = wrapper_frames;
    }
    g_hash_table_insert(classes->variants, key, class);
    return class;
}

static const struct object_class *find_class(struct classes *classes, uint32_t id, const struct object_record *record,
                                             bool must_add)
{
    struct catalog *catalog = classes->catalog;
    const struct class_meta *meta = record != NULL ? id_map_get(&catalog->meta.classes, id) : NULL;
    if (meta != NULL && (meta->origin == ORIGIN_ALLOC || (meta->flags & CLASS_TYPE_GIVEN) != 0)) {
        struct latest_block *latest = id_map_get(&classes->latest, id_pair(id, record->timed.stack));
        if (latest == NULL) {
            latest = g_new0(struct latest_block, 1);
            id_map_put(&classes->latest, id_pair(id, record->timed.stack), latest);
        }
        if (latest->class == NULL || latest->size != record->size || must_add) {
            *latest = (struct latest_block){record->size, find_variant(classes, meta, record, must_add)};
        }
        return latest->class;
    }
    const uint64_t key = meta != NULL ? id : UINT64_MAX;
    struct object_class *class = id_map_get(&classes->plain, key);
    if (class == NULL) {
        uint64_t offset = 0;
        class = add_row(catalog, meta, record);
        if (meta != NULL && meta->origin == ORIGIN_FRAME) {
            class->frame_layout = arena_string(&catalog->trace->arena, second_string(meta));
            class->type = frame_layout_type(&catalog->types.table, class->frame_layout);
        } else if (meta != NULL) {
            class->type = stated_type(classes, meta, record, &offset);
        }
        id_map_put(&classes->plain, key, class);
    }
    return class;
}

const struct object_class *classes_get(struct classes *classes, uint32_t id, const struct object_record *record)
{
    if (record != NULL && !record_has_first_stack(record)) {
        return find_class(classes, id, &(struct object_record){.size = record->size}, false);
    }
    return find_class(classes, id, record, false);
}

void classes_add_row(struct classes *classes, uint32_t id, const struct object_record *record)
{
    find_class(classes, id, record, true);
}

/* False unless the path is a member's name, or several with dots between. */
static bool find_offset(const struct type *type, const char *path, uint32_t *offset)
{
    g_auto(GStrv) names = g_strsplit(path, ".", -1);
    for (char **name = names; type != NULL && *name != NULL; name++) {
        const struct type *outer = g_steal_pointer(&type);
        for (uint32_t i = 0; type == NULL && outer->kind == TYPE_STRUCT && i < outer->count; i++) {
            if (g_strcmp0(outer->members[i].name, *name) == 0) {
                *offset += outer->members[i].offset;
                type = outer->members[i].type;
            }
        }
    }
    return type != NULL;
}

struct enclosing_struct classes_find_enclosing(struct classes *classes, const struct object_class *class)
{
    const struct raw_class *raw = (const struct raw_class *)class;
    const struct class_meta *meta = id_map_get(&classes->catalog->meta.classes, raw->id);
    const bool is_typed = meta != NULL && (meta->flags & CLASS_MEMBER) != 0;
    const char *dot = is_typed ? strchr(class->name, '.') : NULL;
    const char *split = dot != NULL                       ? dot
                        : is_typed                        ? g_strrstr(class->name, "::")
                        : class->origin == ORIGIN_POINTER ? g_strrstr(class->name, "->")
                                                          : NULL;
    if (split == NULL || meta == NULL || class->name[0] == '*') {
        return (struct enclosing_struct){0};
    }
    struct enclosing_struct found = {.name_length = (uint32_t)(split - class->name)};
    g_autofree char *outer = g_strndup(class->name, found.name_length);
    const char *scope_end = g_strrstr(outer, "::");
    found.type = is_typed ? type_by_name(classes, meta->module, &(struct type_query){.name = outer, .is_literal = true})
                          : type_of_pointee(classes->catalog, meta->module, scope_end != NULL ? scope_end + 2 : outer,
                                            raw->first_stack);
    return find_offset(found.type, split + (dot != NULL ? 1 : 2), &found.offset) ? found : (struct enclosing_struct){0};
}
