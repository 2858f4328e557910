#include "record/trace_file.h"

#include "base/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* The header, and the first chunk of names. */
#define SMALLEST_TRACE ((uint64_t)TRACE_HEADER_SIZE + UINT64_C(8) * TRACE_PAGE)

enum occupant { OCCUPANT_NONE, OCCUPANT_EMPTY, OCCUPANT_TRACE };

static bool inspect(const char *path, enum occupant *occupant, GError **error)
{
    struct stat status;
    *occupant = OCCUPANT_NONE;
    if (lstat(path, &status) != 0) {
        return true;
    }
    if (!S_ISREG(status.st_mode)) {
        return fail_with(error, "%s is not a regular file, so it cannot hold a trace; name another with -o", path);
    }
    if (status.st_size == 0) {
        *occupant = OCCUPANT_EMPTY;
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
    *occupant = OCCUPANT_TRACE;
    return true;
}

/* Takes `to`, and on success leaves it in `*moved_to`. */
static bool move(const char *from, char *to, char **moved_to, GError **error)
{
    if (rename(from, to) != 0) {
        fail_with(error, "cannot rename %s to %s: %s; name another file with -o", from, to, g_strerror(errno));
        g_free(to);
        return false;
    }
    *moved_to = to;
    return true;
}

static bool make_room(struct trace_file *file, GError **error)
{
    enum occupant occupant;
    if (!inspect(file->path, &occupant, error)) {
        return false;
    }
    if (occupant == OCCUPANT_EMPTY) {
        unlink(file->path);
    }
    if (occupant != OCCUPANT_TRACE) {
        return true;
    }
    g_autofree char *old = g_strconcat(file->path, ".old", NULL);
    if (!inspect(old, &occupant, error)) {
        return false;
    }
    if (occupant != OCCUPANT_NONE && !move(old, g_strdup_printf("%s.%d", old, getpid()), &file->doomed, error)) {
        return false;
    }
    return move(file->path, g_strdup(old), &file->previous, error);
}

static bool choose_capacity(uint64_t max_size, uint64_t *capacity, GError **error)
{
    struct rlimit limit;
    *capacity = MAX(max_size, SMALLEST_TRACE);
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < *capacity) {
        *capacity = limit.rlim_cur;
    }
    if (*capacity < SMALLEST_TRACE) {
        return fail_with(error, "a trace needs %u KiB, which is over the file size limit; raise `ulimit -f`",
                         (unsigned)(SMALLEST_TRACE >> 10));
    }
    /* Every traced process maps the whole file, and must keep most of its address space for itself. */
    if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur / 8 < *capacity) {
        *capacity = MAX(limit.rlim_cur / 8, SMALLEST_TRACE);
    }
    *capacity &= ~(uint64_t)(TRACE_PAGE - 1);
    return true;
}

static bool map_new_file(struct trace_file *file, uint64_t capacity, const struct trace_config *config, GError **error)
{
    file->fd = open(file->path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file->fd < 0) {
        return fail_with(error, "cannot create %s: %s; name another file with -o", file->path, g_strerror(errno));
    }
    fchmod(file->fd, S_IRUSR | S_IWUSR);
    flock(file->fd, LOCK_EX | LOCK_NB);
    void *mapping = MAP_FAILED;
    if (ftruncate(file->fd, (off_t)capacity) == 0) {
        mapping = mmap(NULL, capacity, PROT_READ | PROT_WRITE, MAP_SHARED, file->fd, 0);
    }
    if (mapping == MAP_FAILED) {
        return fail_with(error, "cannot map %s at its full size: %s; lower --max-size, or use -o on another disk",
                         file->path, g_strerror(errno));
    }
    file->header = mapping;
    file->mapped_size = capacity;
    /* Reading ahead in a sparse file only fills memory with zeros, and takes milliseconds. */
    madvise(mapping, capacity, MADV_RANDOM);
    if (!trace_init(file->header, capacity, config)) {
        return fail_with(error, "there is no room for %s; free some space, or use -o on another disk", file->path);
    }
    return true;
}

void *trace_file_begin_text(struct trace_header *trace, size_t size, const char *text)
{
    const size_t length = strlen(text) + 1;
    char *record = trace_begin_meta(trace, size + length);
    if (record != NULL) {
        memcpy(record + size, text, length);
    }
    return record;
}

static void describe(struct trace_header *trace, enum run_text what, const char *const *texts)
{
    for (; *texts != NULL; texts++) {
        struct run_meta *record = trace_file_begin_text(trace, offsetof(struct run_meta, text), *texts);
        if (record != NULL) {
            record->what = what;
            trace_publish_meta(record, META_RUN);
        }
    }
}

static bool fill_header(struct trace_header *trace, const struct record_options *options, GError **error)
{
    if (getentropy(&trace->token, sizeof trace->token) != 0 || getentropy(&trace->secret, sizeof trace->secret) != 0) {
        return fail_with(error, "cannot get random bytes from the kernel: %s", g_strerror(errno));
    }
    trace->started_realtime_ns = (uint64_t)g_get_real_time() * 1000U;
    trace->recorder_pid = (uint32_t)getpid();
    trace->paused = options->paused;

    g_autofree char *directory = g_get_current_dir();
    describe(trace, RUN_DIRECTORY, (const char *[]){directory, NULL});
    describe(trace, RUN_ARGUMENT, options->command);
    describe(trace, RUN_DEBUG_DIR, options->debug_dirs);
    describe(trace, RUN_SPEC, options->watches);
    describe(trace, RUN_SPEC, options->breaks);
    describe(trace, RUN_SPEC, options->alloc_sites);
    return true;
}

static char *absolute_path(const char *path)
{
    char *real = realpath(path, NULL);
    if (real != NULL) {
        return real;
    }
    g_autofree char *directory = g_get_current_dir();
    return g_path_is_absolute(path) ? g_strdup(path) : g_build_filename(directory, path, NULL);
}

bool trace_file_create(struct trace_file *file, const struct record_options *options, GError **error)
{
    *file = (struct trace_file){.path = absolute_path(options->output), .fd = -1};
    uint64_t capacity = 0;
    if (choose_capacity(options->max_size, &capacity, error) && make_room(file, error) &&
        map_new_file(file, capacity, &options->config, error) && fill_header(file->header, options, error)) {
        return true;
    }
    trace_file_discard(file);
    trace_file_close(file);
    return false;
}

void trace_file_keep(struct trace_file *file)
{
    if (file->doomed != NULL) {
        unlink(file->doomed);
    }
}

void trace_file_discard(struct trace_file *file)
{
    if (file->fd >= 0) {
        unlink(file->path);
    }
    if (file->previous != NULL && rename(file->previous, file->path) != 0) {
        return;
    }
    if (file->doomed != NULL) {
        g_autofree char *old = g_strconcat(file->path, ".old", NULL);
        rename(file->doomed, old);
    }
}

void trace_file_finish(struct trace_file *file, bool still_mapped)
{
    file->header->latest = trace_host_clock();
    file->header->finished = 1;
    const uint64_t end = CLAMP(file->header->end, (uint64_t)TRACE_HEADER_SIZE, file->mapped_size);
    if (!still_mapped && ftruncate(file->fd, (off_t)end) != 0) {
        complain("cannot trim %s: %s", file->path, g_strerror(errno));
    }
}

void trace_file_close(struct trace_file *file)
{
    if (file->header != NULL) {
        munmap(file->header, file->mapped_size);
    }
    if (file->fd >= 0) {
        close(file->fd);
    }
    g_free(file->path);
    g_free(file->previous);
    g_free(file->doomed);
    *file = (struct trace_file){.fd = -1};
}
