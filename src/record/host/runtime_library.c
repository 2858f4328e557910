#include "record/host/runtime_library.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define LIBRARY_NAME "libichnaea.so"
#define READABLE_BY_ALL (S_IRWXU | S_IRGRP | S_IXGRP | S_IROTH | S_IXOTH)

char *runtime_library_find(GError **error)
{
    static const char *const places[] = {".", "../lib/ichnaea", "../lib", "../lib64", "../lib/x86_64-linux-gnu"};

    g_autofree char *executable = g_file_read_link("/proc/self/exe", NULL);
    if (executable == NULL) {
        fail_with(error, "cannot read /proc/self/exe; mount /proc");
        return NULL;
    }
    g_autofree char *folder = g_path_get_dirname(executable);
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autofree char *path = g_build_filename(folder, places[i], LIBRARY_NAME, NULL);
        if (access(path, R_OK) == 0) {
            return realpath(path, NULL);
        }
    }
    fail_with(error, "cannot find " LIBRARY_NAME " in %s or in ../lib beside it; run `make`, or install again", folder);
    return NULL;
}

static bool others_can_reach(const char *path, mode_t permission)
{
    g_autofree char *step = g_strdup(path);
    for (char *slash = strrchr(step, '/'); slash != NULL; slash = strrchr(step, '/')) {
        struct stat status;
        if (stat(step, &status) != 0 || (status.st_mode & permission) == 0) {
            return false;
        }
        *slash = '\0';
        permission = S_IXOTH;
    }
    return true;
}

/* The loader splits LD_PRELOAD at spaces and colons, and expands $. Under root the program may change user, so the path
 * must then be open to everyone. */
static bool suits_preloading(const char *path, mode_t permission)
{
    return path[0] == '/' && strpbrk(path, " :$") == NULL && (geteuid() != 0 || others_can_reach(path, permission));
}

static bool copy_under(struct runtime_library *library, const char *parent, const char *bytes, size_t size)
{
    struct statvfs disk;
    if (parent == NULL || !suits_preloading(parent, S_IXOTH) || statvfs(parent, &disk) != 0 ||
        (disk.f_flag & ST_NOEXEC) != 0) {
        return false;
    }
    g_autofree char *folder = g_build_filename(parent, "ichnaea-XXXXXX", NULL);
    if (mkdtemp(folder) == NULL) {
        return false;
    }
    library->path = g_build_filename(folder, LIBRARY_NAME, NULL);
    library->temporary_folder = g_steal_pointer(&folder);
    if (g_file_set_contents_full(library->path, bytes, (gssize)size, G_FILE_SET_CONTENTS_NONE, S_IRWXU, NULL) &&
        chmod(library->path, READABLE_BY_ALL) == 0 && chmod(library->temporary_folder, READABLE_BY_ALL) == 0) {
        return true;
    }
    runtime_library_deinit(library, false);
    return false;
}

bool runtime_library_init(struct runtime_library *library, GError **error)
{
    *library = (struct runtime_library){0};
    g_autofree char *installed = runtime_library_find(error);
    if (installed == NULL) {
        return false;
    }
    if (suits_preloading(installed, S_IROTH)) {
        library->path = g_steal_pointer(&installed);
        return true;
    }
    g_autofree char *bytes = NULL;
    gsize size = 0;
    if (!g_file_get_contents(installed, &bytes, &size, error)) {
        return false;
    }
    const char *const parents[] = {g_getenv("TMPDIR"), "/tmp", "/var/tmp", "/dev/shm"};
    for (size_t i = 0; i < G_N_ELEMENTS(parents); i++) {
        if (copy_under(library, parents[i], bytes, size)) {
            return true;
        }
    }
    if (strpbrk(installed, " :$") == NULL) {
        library->path = g_steal_pointer(&installed);
        return true;
    }
    return fail_with(error,
                     "LD_PRELOAD cannot name %s, and the library could not be copied to a temporary folder; set TMPDIR "
                     "to a writable folder that allows execution and has no space, colon or $ in its path",
                     installed);
}

void runtime_library_deinit(struct runtime_library *library, bool still_needed)
{
    if (library->temporary_folder != NULL && !still_needed) {
        unlink(library->path);
        rmdir(library->temporary_folder);
    }
    g_clear_pointer(&library->path, g_free);
    g_clear_pointer(&library->temporary_folder, g_free);
}
