#include "trace/replay/modules.h"

#include "base/text.h"
#include "symbols/go_names.h"
#include "symbols/names.h"
#include "trace/model/system_code.h"

#include <sys/auxv.h>
#include <sys/stat.h>

static void destroy_module(void *pointer)
{
    struct module *module = pointer;
    code_map_destroy(module->code);
    module_file_close(module->file);
    g_free(module);
}

void modules_deinit(struct modules *modules)
{
    id_map_deinit(&modules->by_id, destroy_module);
}

static bool is_one_of(const char *path, const char *const *stems)
{
    const char *name = path_tail(path);
    for (; *stems != NULL; stems++) {
        const char *rest = name + (g_str_has_prefix(name, *stems) ? strlen(*stems) : 0);
        if (rest != name && (rest[0] == '\0' || g_str_has_prefix(rest, ".so") || g_str_has_prefix(rest, "-2."))) {
            return true;
        }
    }
    return false;
}

bool module_path_is_libc(const char *path)
{
    static const char *const stems[] = {"libc",   "libm", "libmvec",         "libpthread",     "libdl",
                                        "librt",  "ld",   "ld-linux-x86-64", "ld-musl-x86_64", "libc.musl-x86_64",
                                        "[vdso]", NULL};
    return is_one_of(path, stems);
}

bool module_path_is_ichnaea(const char *path)
{
    return g_str_has_prefix(path_tail(path), "libichnaea.so");
}

static struct module_file *open_own_vdso(GError **error)
{
    const Elf64_Ehdr *image = GSIZE_TO_POINTER(getauxval(AT_SYSINFO_EHDR));
    return image == NULL ? NULL
                         : module_file_open_image("[vdso]", image,
                                                  image->e_shoff + (size_t)image->e_shnum * image->e_shentsize, error);
}

char *module_version(const struct module_meta *meta)
{
    GString *version = g_string_new(NULL);
    text_hex(version, meta->build_id, MIN(meta->build_id_size, MODULE_BUILD_ID_MAX));
    if (version->len == 0) {
        g_string_printf(version, "@%" G_GUINT64_FORMAT, meta->modified_ns);
    }
    return g_string_free(version, FALSE);
}

bool module_has_version(const struct module_file *file, const char *version)
{
    struct module_meta meta = {0};
    struct stat status;
    const uint8_t *build_id = NULL;
    if (version[0] != '@') {
        meta.build_id_size = (uint32_t)MIN(module_file_build_id(file, &build_id), MODULE_BUILD_ID_MAX);
        for (uint32_t i = 0; i < meta.build_id_size; i++) {
            meta.build_id[i] = build_id[i];
        }
    } else if (stat(module_file_path(file), &status) == 0) {
        meta.modified_ns = (uint64_t)status.st_mtim.tv_sec * 1000000000 + (uint64_t)status.st_mtim.tv_nsec;
    }
    g_autofree char *own = module_version(&meta);
    return strcmp(own, version) == 0;
}

static struct module_file *open_unchanged(const struct modules *modules, const struct module_meta *meta,
                                          const char *path, bool *exists)
{
    g_autoptr(GPtrArray) folders = g_ptr_array_new();
    for (guint i = 0; i < modules->meta->runs->len; i++) {
        struct run_meta *run = modules->meta->runs->pdata[i];
        if (run->what == RUN_DEBUG_DIR) {
            g_ptr_array_add(folders, run->text);
        }
    }
    g_ptr_array_add(folders, NULL);

    struct module_file *file = NULL;
    if (strcmp(path, "[vdso]") == 0) {
        file = open_own_vdso(NULL);
    } else if (g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        file = module_file_open(path, (const char *const *)folders->pdata, NULL);
    }
    *exists |= file != NULL;
    g_autofree char *version = module_version(meta);
    if (file != NULL && !module_has_version(file, version)) {
        g_clear_pointer(&file, module_file_close);
    }
    return file;
}

static struct module_file *open_file(struct modules *modules, const struct module_meta *meta)
{
    /* Through /proc, a running process's files can be opened even after they are replaced, or from another
     * namespace. */
    g_autofree char *in_its_root = g_strdup_printf("/proc/%u/root%s", meta->pid, meta->path);
    g_autofree char *its_program = g_strdup_printf("/proc/%u/exe", meta->pid);
    const char *const paths[] = {meta->path, in_its_root, its_program};
    bool exists = false;
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        bool ignored = false;
        struct module_file *file = open_unchanged(modules, meta, paths[i], i == 0 ? &exists : &ignored);
        if (file != NULL) {
            return file;
        }
    }
    if (meta->path[0] != '[') {
        trace_add_text(modules->trace, TEXT_WARNINGS, "%s %s, so its functions and types have no names.", meta->path,
                       exists ? "has changed since it was recorded (its build id or date differs)"
                              : "is missing or unreadable");
    }
    return NULL;
}

static bool holds_watched_variable(const struct modules *modules, uint32_t id)
{
    const struct id_map *classes = &modules->meta->classes;
    for (size_t i = 0; classes->entries != NULL && i <= classes->mask; i++) {
        const struct class_meta *class = classes->entries[i].value;
        if (class != NULL && class->module == id && class->type_key != 0) {
            return true;
        }
    }
    return false;
}

static bool is_system_library(const struct modules *modules, const struct module_meta *meta)
{
    const GPtrArray *all = modules->meta->module_list;
    bool is_system = !meta->is_program && path_is_in_system_folder(meta->path);
    for (guint i = 0; is_system && i < all->len; i++) {
        const struct module_meta *other = all->pdata[i];
        is_system = !other->is_program || !paths_share_private_folder(other->path, meta->path);
    }
    return is_system;
}

struct module *modules_get(struct modules *modules, uint32_t id)
{
    static const char *const runtimes[] = {"libstdc++", "libc++",  "libc++abi", "libgcc_s",
                                           "libatomic", "libasan", NULL};
    struct module *module = id_map_get(&modules->by_id, id);
    const struct module_meta *meta = module == NULL && id != 0 ? id_map_get(&modules->meta->modules, id) : NULL;
    if (meta == NULL) {
        return module;
    }
    module = g_new0(struct module, 1);
    module->meta = meta;
    module->name = arena_string(&modules->trace->arena, path_tail(meta->path));
    g_autoptr(GString) build_id = g_string_new(NULL);
    text_hex(build_id, meta->build_id, MIN(meta->build_id_size, MODULE_BUILD_ID_MAX));
    module->build_id = arena_string(&modules->trace->arena, build_id->str);
    module->is_libc = module_path_is_libc(meta->path);
    module->is_system = module->is_libc || is_one_of(meta->path, runtimes) || is_system_library(modules, meta);
    module->is_ichnaea = module_path_is_ichnaea(meta->path);
    module->file = modules->use_files && !module->is_ichnaea ? open_file(modules, meta) : NULL;
    if (module->file != NULL) {
        /* Nearly every stack passes through libc, and unpacking its debug info takes longer than most recordings. */
        module->code = code_map_create(module->file, !module->is_libc || holds_watched_variable(modules, id));
    }
    id_map_put(&modules->by_id, id, module);
    return module;
}

char *module_symbol_name(const struct module *module, const struct module_symbol *symbol)
{
    return module_file_has_go(module->file) && symbol_is_go(symbol) ? go_source_name(symbol->name)
                                                                    : symbol_source_name(symbol->name, false);
}

const char *modules_name_address(struct modules *modules, uint32_t id, uint64_t address, const char *data_prefix)
{
    const struct module *module = modules_get(modules, id);
    const struct module_symbol *symbol =
        module != NULL && module->code != NULL ? code_map_symbol(module->code, address) : NULL;
    if (symbol == NULL) {
        return NULL;
    }
    /* Go marks whole regions with such names as `go:func.*`. */
    if (g_str_has_suffix(symbol->name, ".*")) {
        return NULL;
    }
    g_autofree char *name = module_symbol_name(module, symbol);
    return arena_printf(&modules->trace->arena, "%s%s%s%.0" G_GUINT64_FORMAT,
                        symbol->type == STT_OBJECT ? data_prefix : "", name, address != symbol->address ? "+" : "",
                        address - symbol->address);
}
