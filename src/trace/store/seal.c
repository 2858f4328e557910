#include "trace/store/seal.h"

#include "base/error.h"
#include "trace/store/background_seal.h"
#include "trace/store/identify.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static int fill(const struct conversion *conversion, const struct stat *original, int descriptor)
{
    const int failure = conversion_write(conversion, descriptor);
    /* Only root can give a file away; anyone else's stays their own. */
    if (failure == 0 && fchown(descriptor, original->st_uid, original->st_gid) != 0 && errno != EPERM &&
        errno != EINVAL) {
        return errno;
    }
    return failure;
}

/* Links the file into its folder only once it is complete, so that not even SIGKILL leaves a partial file. False if
 * that cannot be done. */
static bool write_then_name(const struct conversion *conversion, const struct stat *original, const char *temporary)
{
    g_autofree char *folder = g_path_get_dirname(temporary);
    const int descriptor = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (descriptor < 0) {
        return false;
    }
    g_autofree char *handle = g_strdup_printf("/proc/self/fd/%d", descriptor);
    const bool named = fill(conversion, original, descriptor) == 0 &&
                       linkat(AT_FDCWD, handle, AT_FDCWD, temporary, AT_SYMLINK_FOLLOW) == 0;
    close(descriptor);
    return named;
}

static int write_beside(const struct conversion *conversion, const struct stat *original, const char *temporary)
{
    if (write_then_name(conversion, original, temporary)) {
        return 0;
    }
    const int descriptor = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (descriptor < 0) {
        return errno;
    }
    int failure = fill(conversion, original, descriptor);
    if (close(descriptor) != 0 && failure == 0) {
        failure = errno;
    }
    if (failure != 0) {
        unlink(temporary);
    }
    return failure;
}

/* Returns 0 or an errno. Signals are blocked, so that none leaves the temporary file behind. */
static int replace(const struct conversion *conversion, const char *path, const struct stat *original)
{
    sigset_t all;
    sigset_t usual;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &usual);

    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *temporary = g_strdup_printf("%s/.ichnaea-%08x", folder, g_random_int());
    int failure = write_beside(conversion, original, temporary);
    if (failure == 0) {
        /* Another recording may have taken the name meanwhile. */
        struct stat present;
        const bool same = stat(path, &present) == 0 && present.st_ino == original->st_ino;
        if (!same || rename(temporary, path) != 0) {
            failure = same ? errno : ESTALE;
            unlink(temporary);
        }
    }
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    return failure;
}

static int convert(struct conversion *conversion, const char *path, const struct stat *original)
{
    /* With SIGXFSZ ignored, reaching `ulimit -f` fails the write and does not kill the process. */
    struct sigaction usual;
    sigaction(SIGXFSZ, &(struct sigaction){.sa_handler = SIG_IGN}, &usual);
    int failure = conversion_replay(conversion);
    if (failure == 0) {
        failure = replace(conversion, path, original);
    }
    sigaction(SIGXFSZ, &usual, NULL);
    return failure;
}

bool trace_seal(const char *path, GError **error)
{
    struct byte_source raw;
    enum trace_layout layout = LAYOUT_RAW;
    if (!trace_open_and_identify(&raw, path, &layout, error)) {
        return false;
    }
    struct stat original;
    g_autofree char *target = layout == LAYOUT_RAW ? realpath(path, NULL) : NULL;
    if (target == NULL || fstat(raw.descriptor, &original) != 0) {
        const int failure = errno;
        byte_source_close(&raw);
        return layout == LAYOUT_SEALED || fail_with(error, "cannot seal %s: %s", path, g_strerror(failure));
    }
    g_autofree char *folder = g_path_get_dirname(target);
    struct conversion conversion;
    conversion_init(&conversion, &raw, REPLAY_WHOLE, open_anonymous_file(folder));
    const bool running = replay_has_writers(conversion.replay);
    const int failure = running ? 0 : convert(&conversion, target, &original);
    conversion_deinit(&conversion);

    if (running) {
        return fail_with(error, "%s is still being written; seal it once the program has ended", path);
    }
    if (failure != 0) {
        return fail_with(error,
                         "cannot seal %s: %s. The trace is unharmed, and can be read as long as the program's files do "
                         "not change; fix the cause, then run `ichnaea seal`",
                         path, g_strerror(failure));
    }
    return true;
}

bool trace_seal_from(struct background_seal *background_seal, const char *path, GError **error)
{
    bool sealed = false;
    if (background_seal != NULL) {
        const struct conversion *conversion = background_seal_finish(background_seal);
        struct stat original;
        g_autofree char *target = realpath(path, NULL);
        sealed = conversion != NULL && target != NULL && fstat(conversion->raw_descriptor, &original) == 0 &&
                 replace(conversion, target, &original) == 0;
        background_seal_destroy(background_seal);
    }
    return sealed || trace_seal(path, error);
}
