#include "trace/model/system_code.h"

#include "base/text.h"
#include "symbols/module_file.h"
#include "trace/model/tables.h"

/* A subfolder is listed before its parent, because the first match counts. */
static const char *const system_folders[] = {
    "/usr/lib/x86_64-linux-gnu/", "/lib/x86_64-linux-gnu/", "/usr/lib64/", "/lib64/", "/usr/lib/", "/lib/",
};

/* The rest of the path after a system folder, or NULL. Free it. */
static char *path_within_system(const char *path)
{
    g_autofree char *plain = g_path_is_absolute(path) ? g_canonicalize_filename(path, "/") : NULL;
    for (size_t i = 0; plain != NULL && i < G_N_ELEMENTS(system_folders); i++) {
        if (g_str_has_prefix(plain, system_folders[i])) {
            return g_strdup(plain + strlen(system_folders[i]));
        }
    }
    return NULL;
}

bool path_is_in_system_folder(const char *path)
{
    g_autofree char *rest = path_within_system(path);
    return rest != NULL;
}

bool paths_share_private_folder(const char *first, const char *second)
{
    g_autofree char *one = path_within_system(first);
    g_autofree char *other = path_within_system(second);
    const char *slash = one != NULL && other != NULL ? strchr(one, '/') : NULL;
    return slash != NULL && strncmp(one, other, (size_t)(slash - one) + 1) == 0;
}

bool path_is_libc_header(const char *path)
{
    if (path == NULL || strstr(path, "/c++/") != NULL) {
        return false;
    }
    return g_str_has_prefix(path, "/usr/lib/") ||
           (g_str_has_prefix(path, "/usr/include/") &&
            (strstr(path, "/bits/") != NULL || path_tail(path) == path + strlen("/usr/include/")));
}

bool function_is_from_system(const char *name, const char *source_path)
{
    if (source_path == NULL) {
        static const char *const prefixes[] = {"std::",        "__gnu_cxx::",     "__cxxabiv1::", "__cxa_",
                                               "operator new", "operator delete", "__gxx_"};
        bool found = false;
        for (size_t i = 0; name != NULL && i < G_N_ELEMENTS(prefixes); i++) {
            found |= g_str_has_prefix(name, prefixes[i]);
        }
        return found;
    }
    /* clang reaches the system's headers through its own folder and a row of "..". */
    g_autofree char *plain = g_path_is_absolute(source_path) ? g_canonicalize_filename(source_path, "/") : g_strdup("");
    return g_str_has_prefix(plain, "/usr/include/") || g_str_has_prefix(plain, "/include/") ||
           g_str_has_prefix(plain, "/rustc/") || g_str_has_prefix(plain, "/usr/src/rustc-") ||
           strstr(source_path, "/include/c++/") != NULL || path_is_in_system_folder(plain);
}

static bool has_build_id(const char *path, const char *build_id)
{
    struct module_file *file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? module_file_open(path, NULL, NULL) : NULL;
    g_autoptr(GString) found = g_string_new(NULL);
    if (file != NULL) {
        const uint8_t *bytes = NULL;
        const size_t size = module_file_build_id(file, &bytes);
        text_hex(found, bytes, MIN(size, MODULE_BUILD_ID_MAX));
        module_file_close(file);
    }
    return file != NULL && strcmp(found->str, build_id) == 0;
}

static bool is_installed_library(const struct frame *frame)
{
    bool found = false;
    for (size_t i = 0; !found && strchr(frame->module, '/') == NULL && i < G_N_ELEMENTS(system_folders); i++) {
        g_autofree char *path = g_strconcat(system_folders[i], frame->module, NULL);
        found = has_build_id(path, frame->build_id);
    }
    return found;
}

void trace_mark_system_frames(struct trace *trace)
{
    g_autoptr(GHashTable) tried = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) installed = g_hash_table_new(g_str_hash, g_str_equal);
    const GPtrArray *frames = trace_frames(trace);
    for (guint i = 0; i < frames->len; i++) {
        struct frame *frame = frames->pdata[i];
        if (frame->in_system || frame->module == NULL || frame->build_id == NULL) {
            continue;
        }
        if (g_hash_table_add(tried, (void *)frame->build_id) && is_installed_library(frame)) {
            g_hash_table_add(installed, (void *)frame->build_id);
        }
        frame->in_system = g_hash_table_contains(installed, frame->build_id) ||
                           function_is_from_system(frame->plain_name, frame->path);
    }
}
