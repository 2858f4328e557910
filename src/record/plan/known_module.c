#include "record/plan/known_module.h"

#include "record/plan/request.h"
#include "symbols/linkage.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

void known_module_close(struct known_module *module)
{
    g_ptr_array_set_size(module->candidates, 0);
    g_clear_pointer(&module->variables, variable_index_destroy);
    g_clear_pointer(&module->file, module_file_close);
}

static void destroy_module(gpointer data)
{
    struct known_module *module = data;
    known_module_close(module);
    g_ptr_array_unref(module->candidates);
    g_ptr_array_unref(module->waiting_classes);
    g_ptr_array_unref(module->paths);
    g_clear_pointer(&module->libraries, g_ptr_array_unref);
    g_free(module->name);
    g_free(module);
}

void module_set_init(struct module_set *set, const char *const *debug_dirs)
{
    *set = (struct module_set){debug_dirs, g_ptr_array_new_with_free_func(destroy_module)};
}

void module_set_deinit(struct module_set *set)
{
    g_ptr_array_unref(set->modules);
}

static void add_path(struct known_module *module, const char *path)
{
    if (path != NULL && !g_ptr_array_find_with_equal_func(module->paths, path, g_str_equal, NULL)) {
        g_ptr_array_add(module->paths, g_strdup(path));
    }
}

static uint64_t modified_ns(const struct stat *status)
{
    return (uint64_t)status->st_mtim.tv_sec * UINT64_C(1000000000) + (uint64_t)status->st_mtim.tv_nsec;
}

static struct known_module *create_module(struct module_file *file, const struct stat *status, bool is_program)
{
    const char *path = module_file_path(file);
    g_autofree char *real = realpath(path, NULL);
    struct known_module *module = g_new(struct known_module, 1);
    *module = (struct known_module){
        .file = file,
        .variables = variable_index_create(file),
        .name = g_path_get_basename(path),
        .paths = g_ptr_array_new_with_free_func(g_free),
        .device = status->st_dev,
        .inode = status->st_ino,
        .modified_ns = modified_ns(status),
        .is_program = is_program,
        .waiting_classes = g_ptr_array_new(),
        .candidates = g_ptr_array_new_with_free_func(candidate_free),
    };
    const char *soname = linkage_soname(file);
    module->is_system_library =
        !is_program && (g_strcmp0(soname, "libc.so.6") == 0 ||
                        (real != NULL && (g_str_has_prefix(real, "/usr/lib") || g_str_has_prefix(real, "/lib"))));
    add_path(module, path);
    add_path(module, real);
    add_path(module, soname);
    return module;
}

struct known_module *module_set_add(struct module_set *set, const char *path, bool is_program, GError **error)
{
    struct stat status = {0};
    const bool exists = stat(path, &status) == 0;
    for (guint i = 0; exists && i < set->modules->len; i++) {
        struct known_module *module = set->modules->pdata[i];
        if (module->file != NULL && module->inode == status.st_ino && module->device == status.st_dev &&
            module->modified_ns == modified_ns(&status)) {
            add_path(module, path);
            return module;
        }
    }
    struct module_file *file = module_file_open(path, set->debug_dirs, error);
    if (file == NULL) {
        return NULL;
    }
    struct known_module *module = create_module(file, &status, is_program);
    g_ptr_array_add(set->modules, module);
    return module;
}

static bool is_same_build(const struct known_module *module, const struct module_meta *loaded)
{
    const uint8_t *build_id = NULL;
    const size_t size = MIN(module_file_build_id(module->file, &build_id), MODULE_BUILD_ID_MAX);
    if (size == 0 || loaded->build_id_size == 0) {
        return loaded->inode == 0 || loaded->inode == module->inode;
    }
    return size == loaded->build_id_size && memcmp(build_id, loaded->build_id, size) == 0;
}

struct known_module *module_set_add_loaded(struct module_set *set, const struct module_meta *loaded, GError **error)
{
    g_autofree char *path = g_strndup(loaded->path, RECORD_SIZE(loaded->head) - offsetof(struct module_meta, path));
    g_autofree char *through_root = g_strdup_printf("/proc/%u/root%s", loaded->pid, path);
    g_autofree char *executable = g_strdup_printf("/proc/%u/exe", loaded->pid);
    const char *const routes[] = {path, through_root, loaded->is_program ? executable : NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(routes) && routes[i] != NULL; i++) {
        struct known_module *module = module_set_add(set, routes[i], loaded->is_program, NULL);
        if (module != NULL && is_same_build(module, loaded)) {
            add_path(module, path);
            return module;
        }
    }
    fail_with(error, "%s could not be read, or had been replaced, so no name was looked up in it", path);
    return NULL;
}

const GPtrArray *module_set_libraries(struct module_set *set, struct known_module *program, const char *const *paths)
{
    if (program->libraries != NULL) {
        return program->libraries;
    }
    program->libraries = g_ptr_array_new();
    g_auto(GStrv) listed = paths == NULL ? linkage_list_libraries(program->file) : NULL;
    for (paths = paths != NULL ? paths : (const char *const *)listed; *paths != NULL; paths++) {
        struct known_module *library = module_set_add(set, *paths, false, NULL);
        if (library != NULL && library != program && !g_ptr_array_find(program->libraries, library, NULL)) {
            g_ptr_array_add(program->libraries, library);
        }
    }
    return program->libraries;
}

bool known_module_is_named(const struct known_module *module, const char *typed)
{
    for (guint i = 0; i < module->paths->len; i++) {
        const char *path = module->paths->pdata[i];
        g_autofree char *name = g_path_get_basename(path);
        if (path_ends_with(path, typed) ||
            (g_str_has_prefix(name, typed) && name[strlen(typed)] == '.' && strstr(name, ".so") != NULL)) {
            return true;
        }
    }
    return false;
}
