#include "export/destination.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *volatile temporary_to_remove;

static void remove_temporary_and_die(int number)
{
    const char *temporary = temporary_to_remove;
    if (temporary != NULL) {
        unlink(temporary);
    }
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

static void remove_when_interrupted(const char *temporary)
{
    static const int signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    temporary_to_remove = temporary;
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
        if (signal(signals[i], remove_temporary_and_die) == SIG_IGN) {
            (void)signal(signals[i], SIG_IGN);
        }
    }
}

static bool cannot_write(const char *path, GError **error)
{
    return fail_with(error, "cannot write %s: %s", path, g_strerror(errno));
}

static bool open_temporary(struct destination *destination, const char *path, GError **error)
{
    /* Replace what a symbolic link leads to, and keep the link. */
    char *resolved = realpath(path, NULL);
    destination->path = g_strdup(resolved != NULL ? resolved : path);
    free(resolved);
    g_autofree char *folder = g_path_get_dirname(destination->path);
    g_autofree char *temporary = g_build_filename(folder, ".ichnaea-export-XXXXXX", NULL);
    destination->descriptor = g_mkstemp_full(temporary, O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (destination->descriptor < 0) {
        return cannot_write(path, error);
    }
    destination->temporary = g_steal_pointer(&temporary);
    remove_when_interrupted(destination->temporary);
    return true;
}

bool destination_open(struct destination *destination, const char *path, const char *input, GError **error)
{
    *destination = (struct destination){.descriptor = -1};
    (void)signal(SIGXFSZ, SIG_IGN);
    (void)signal(SIGPIPE, SIG_IGN);
    const bool is_standard = strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
    struct stat target;
    struct stat source;
    const bool exists = (is_standard ? fstat(STDOUT_FILENO, &target) : stat(path, &target)) == 0;
    if (exists && stat(input, &source) == 0 && source.st_dev == target.st_dev && source.st_ino == target.st_ino) {
        return fail_with(
            error, "%s is the trace that is being read, and the export would replace it; name another file with -o",
            path);
    }
    if (!is_standard && (!exists || S_ISREG(target.st_mode))) {
        return open_temporary(destination, path, error);
    }
    destination->descriptor = is_standard ? dup(STDOUT_FILENO) : open(path, O_WRONLY | O_CLOEXEC);
    return destination->descriptor >= 0 || cannot_write(path, error);
}

bool destination_commit(struct destination *destination, GError **error)
{
    if (destination->temporary == NULL) {
        return true;
    }
    if (fsync(destination->descriptor) != 0 || rename(destination->temporary, destination->path) != 0) {
        return cannot_write(destination->path, error);
    }
    temporary_to_remove = NULL;
    g_clear_pointer(&destination->temporary, g_free);
    return true;
}

void destination_close(struct destination *destination)
{
    if (destination->temporary != NULL) {
        unlink(destination->temporary);
    }
    if (destination->descriptor >= 0) {
        close(destination->descriptor);
    }
    temporary_to_remove = NULL;
    g_free(destination->temporary);
    g_free(destination->path);
}
