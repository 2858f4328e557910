#include "record/tracefile/rotation.h"

#include "trace/model/trace.h"
#include "trace/store/open.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum file_state { FILE_ABSENT, FILE_EMPTY, FILE_TRACE };

static bool inspect(const char *path, enum file_state *state, GError **error)
{
    struct stat status;
    *state = FILE_ABSENT;
    if (lstat(path, &status) != 0) {
        return true;
    }
    if (!S_ISREG(status.st_mode)) {
        return fail_with(error, "%s is not a regular file, so it cannot hold a trace; name another with -o", path);
    }
    if (status.st_size == 0) {
        *state = FILE_EMPTY;
        return true;
    }
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        return fail_with(error, "cannot read %s: %s; move it away, or name another file with -o", path,
                         g_strerror(errno));
    }
    char magic[sizeof TRACE_MAGIC];
    const bool is_trace =
        read(fd, magic, sizeof magic) == sizeof magic && memcmp(magic, TRACE_MAGIC, sizeof magic) == 0;
    const bool in_use = flock(fd, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    close(fd);
    if (!is_trace) {
        return fail_with(error, "%s exists and is not a trace; move it away, or name another file with -o", path);
    }
    if (in_use) {
        return fail_with(error, "%s is still being recorded; name another file with -o", path);
    }
    *state = FILE_TRACE;
    return true;
}

static bool move(const char *from, const char *to, GError **error)
{
    return rename(from, to) == 0 ||
           fail_with(error, "cannot rename %s to %s: %s; name another file with -o", from, to, g_strerror(errno));
}

static bool displace(struct rotation *rotation, const char *path, GError **error)
{
    rotation->displaced_from = move(path, rotation->displaced_path, error) ? path : NULL;
    return rotation->displaced_from != NULL;
}

/* Commits or undoes the rotation of a recorder that was killed. */
static bool recover_interrupted_rotation(const struct rotation *rotation, GError **error)
{
    enum file_state displaced;
    enum file_state newest;
    enum file_state old;
    if (!inspect(rotation->path, &newest, error) || !inspect(rotation->displaced_path, &displaced, error)) {
        return false;
    }
    if (displaced == FILE_ABSENT) {
        return true;
    }
    if (!inspect(rotation->old_path, &old, error)) {
        return false;
    }
    if (old == FILE_TRACE && newest == FILE_TRACE && !trace_file_is_empty(rotation->path)) {
        unlink(rotation->displaced_path);
        return true;
    }
    return (old != FILE_TRACE || move(rotation->old_path, rotation->path, error)) &&
           move(rotation->displaced_path, rotation->old_path, error);
}

bool rotation_init(struct rotation *rotation, const char *path, GError **error)
{
    *rotation = (struct rotation){.path = path,
                                  .old_path = g_strconcat(path, ".old", NULL),
                                  .displaced_path = g_strconcat(path, ".old.displaced", NULL)};
    enum file_state state;
    if (!recover_interrupted_rotation(rotation, error) || !inspect(path, &state, error)) {
        return false;
    }
    if (state == FILE_EMPTY) {
        unlink(path);
    }
    if (state != FILE_TRACE) {
        return true;
    }
    if (!inspect(rotation->old_path, &state, error)) {
        return false;
    }
    if (state == FILE_TRACE && trace_file_is_empty(path) && !trace_file_is_empty(rotation->old_path)) {
        return displace(rotation, path, error);
    }
    if (state != FILE_ABSENT && !displace(rotation, rotation->old_path, error)) {
        return false;
    }
    rotation->moved_to_old = move(path, rotation->old_path, error);
    return rotation->moved_to_old;
}

void rotation_deinit(struct rotation *rotation)
{
    g_free(rotation->old_path);
    g_free(rotation->displaced_path);
    *rotation = (struct rotation){0};
}

bool rotation_has_predecessor(const struct rotation *rotation)
{
    return rotation->moved_to_old || (rotation->displaced_from != NULL && rotation->displaced_from == rotation->path);
}

static void end(struct rotation *rotation)
{
    rotation->moved_to_old = false;
    rotation->displaced_from = NULL;
}

void rotation_commit(struct rotation *rotation)
{
    if (rotation->displaced_from != NULL) {
        unlink(rotation->displaced_path);
    }
    end(rotation);
}

void rotation_undo(struct rotation *rotation)
{
    if ((!rotation->moved_to_old || rename(rotation->old_path, rotation->path) == 0) &&
        rotation->displaced_from != NULL) {
        (void)rename(rotation->displaced_path, rotation->displaced_from);
    }
    end(rotation);
}
