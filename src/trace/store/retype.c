#include "trace/store/retype.h"

#include "base/error.h"
#include "symbols/type_name.h"
#include "symbols/type_shape.h"
#include "trace/replay/modules.h"
#include "trace/store/binaries.h"

/* What stood in the way of finding a type. */
struct obstacles {
    const char *missing; /* the path of a binary */
    bool has_debug_info;
};

static const struct type *type_in_binary(struct trace *trace, const char *binary, const struct type_query *query,
                                         struct obstacles *obstacles)
{
    const char *path = binary_path(binary);
    struct module_file *file = binary_open(trace, binary);
    struct type_loader loader = {.table = trace_type_table(trace)};
    const struct type *type = NULL;
    if (file != NULL) {
        type = type_name_resolve(&loader, file, query);
        obstacles->has_debug_info |= !module_path_is_libc(path) && module_file_dwarf(file) != NULL;
    } else {
        obstacles->missing = path;
    }
    type_loader_deinit(&loader);
    module_file_close(file);
    return type;
}

/* Release 0.1.0 listed no binaries, but its frames have the build id of the program that the command names. */
static GPtrArray *list_binaries(const struct trace *trace)
{
    GPtrArray *binaries = g_ptr_array_new_with_free_func(g_free);
    for (const char *const *binary = trace->summary.binaries; *binary != NULL; binary++) {
        g_ptr_array_add(binaries, g_strdup(*binary));
    }
    g_autofree char *program =
        trace->summary.command[0] != NULL ? g_find_program_in_path(trace->summary.command[0]) : NULL;
    for (guint i = 0; binaries->len == 0 && program != NULL && i < trace->frames->len; i++) {
        const struct frame *frame = trace->frames->pdata[i];
        if (frame->build_id != NULL && g_strcmp0(frame->module, path_tail(program)) == 0) {
            g_ptr_array_add(binaries, g_strconcat(frame->build_id, " ", program, NULL));
        }
    }
    return binaries;
}

static const struct type *find_type(struct trace *trace, struct type_loader *loader, const char *name, GError **error)
{
    const struct type_query query = {.name = name, .is_literal = true};
    const struct type *type = type_name_resolve(loader, NULL, &query);
    g_autoptr(GPtrArray) binaries = list_binaries(trace);
    struct obstacles obstacles = {0};
    /* Past a binary that is missing, another type of that name could be taken for its own. */
    for (guint i = 0; type == NULL && obstacles.missing == NULL && i < binaries->len; i++) {
        type = type_in_binary(trace, binaries->pdata[i], &query, &obstacles);
    }
    if (type != NULL) {
        return type;
    }
    if (obstacles.missing != NULL || binaries->len == 0) {
        fail_with(
            error,
            "the type '%s' was not found, and %s is missing or has changed since it was recorded; put it back, or "
            "use one of C's own types, such as 'int' or 'char[16]'",
            name, obstacles.missing != NULL ? obstacles.missing : "the program");
    } else if (obstacles.has_debug_info) {
        fail_with(
            error,
            "the recorded binaries have no type '%s'; `ichnaea symbols --types FILE` lists the types that a file has",
            name);
    } else {
        fail_with(error, "the recorded program has no debug info, so only C's own types, such as 'int' or 'char[16]', "
                         "are known; install its debug symbols, or record a build with -g");
    }
    return NULL;
}

bool trace_retype(struct trace *trace, const char *objects, const char *type, GError **error)
{
    uint64_t offset = 0;
    struct type_loader loader = {.table = trace_type_table(trace)};
    g_autofree char *name = type_name_split_offset(type, &offset, error);
    const struct type *given = name != NULL ? find_type(trace, &loader, name, error) : NULL;
    g_autoptr(GHashTable) classes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; given != NULL && i < trace->objects->len; i++) {
        struct object *object = trace->objects->pdata[i];
        if (!object_is_named(object, objects)) {
            continue;
        }
        g_autofree char *shape = type_name_shape(given, offset, object->size);
        char *key = g_strdup_printf("%u %s", object->class->index, shape);
        struct object_class *class = g_hash_table_lookup(classes, key);
        if (class == NULL) {
            class = trace_add_indexed(trace, trace->classes, sizeof *class);
            *class = (struct object_class){.index = class->index,
                                           .origin = object->class->origin,
                                           .name = object->class->name,
                                           .type = type_shape_apply(&loader, given, shape),
                                           .wrapper_frames = object->class->wrapper_frames};
        }
        g_hash_table_insert(classes, key, class);
        object->class = class;
    }
    type_loader_deinit(&loader);
    return given != NULL;
}
