#include "record/tracefile/trace_file.h"

#include "base/output.h"
#include "format/output_name.h"
#include "record/host/limits.h"
#include "trace/sealed/layout.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define NO_ROOM "there is no room for %s; free some space, or use -o on another disk"

static bool choose_capacity(const struct record_options *options, uint64_t *capacity, GError **error)
{
    struct rlimit limit;
    const char *lowered_by = NULL;
    *capacity = MAX(options->max_size, TRACE_FILE_LEAST_SIZE);
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < *capacity) {
        *capacity = limit.rlim_cur;
        lowered_by = "ulimit -f";
    }
    if (*capacity < TRACE_FILE_LEAST_SIZE) {
        return fail_with(error, "a trace needs %u KiB, which is over the file size limit; raise `ulimit -f`",
                         (unsigned)(TRACE_FILE_LEAST_SIZE >> 10));
    }
    /* Every traced process maps the whole file, and must keep most of its address space for itself. */
    if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur / 8 < *capacity) {
        *capacity = MAX(limit.rlim_cur / 8, TRACE_FILE_LEAST_SIZE);
        lowered_by = "ulimit -v";
    }
    const bool chose_size = options->max_size != TRACE_DEFAULT_MAX_SIZE;
    if (lowered_by != NULL && (chose_size || options->config.ring_size > *capacity)) {
        complain("warning: `%s` limits the trace to %" PRIu64 " KiB, which is less than --%s asks for", lowered_by,
                 *capacity >> 10, chose_size ? "max-size" : "ring");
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
    /* The magic number is written first. Otherwise a recorder killed here would leave a file of zeros, which the next
     * one would refuse to replace. */
    const struct trace_preamble preamble = {TRACE_MAGIC, TRACE_VERSION, LAYOUT_RAW};
    if (!write_fully(file->fd, &preamble, sizeof preamble)) {
        return fail_with(error, NO_ROOM, file->path);
    }
    void *mapping = MAP_FAILED;
    if (ftruncate(file->fd, (off_t)capacity) == 0) {
        mapping = mmap(NULL, capacity, PROT_READ | PROT_WRITE, MAP_SHARED, file->fd, 0);
    }
    if (mapping == MAP_FAILED && errno == ENOMEM) {
        return fail_with(error, "cannot map %s at its full size; lower --max-size, or %s", file->path,
                         limits_remedy(ENOMEM));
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
        return fail_with(error, NO_ROOM, file->path);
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

void trace_file_describe(struct trace_header *trace, enum run_text what, const char *text)
{
    struct run_meta *record = trace_file_begin_text(trace, offsetof(struct run_meta, text), text);
    if (record != NULL) {
        record->what = what;
        trace_publish_meta(record, META_RUN);
    }
}

static void describe(struct trace_header *trace, enum run_text what, const char *const *texts)
{
    for (; *texts != NULL; texts++) {
        trace_file_describe(trace, what, *texts);
    }
}

static void describe_requests(struct trace_header *trace, const char *option, const char *const *patterns)
{
    for (; *patterns != NULL; patterns++) {
        g_autofree char *request = g_strconcat(option, " ", *patterns, NULL);
        trace_file_describe(trace, RUN_REQUEST, request);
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
    trace->unfinished_tasks = ((options->config.options & OPTION_PLANS) != 0 ? TASK_FIND_NAMES : 0U) |
                              (options->kernel_events[0] != NULL ? TASK_KERNEL_EVENTS : 0U);

    g_autofree char *directory = g_get_current_dir();
    g_autofree char *run_id = g_uuid_string_random();
    trace_file_describe(trace, RUN_ID, run_id);
    trace_file_describe(trace, RUN_HOST, g_get_host_name());
    trace_file_describe(trace, RUN_DIRECTORY, directory);
    describe(trace, RUN_ARGUMENT, options->command);
    describe(trace, RUN_DEBUG_DIR, options->debug_dirs);
    describe(trace, RUN_SPEC, options->watches);
    describe(trace, RUN_SPEC, options->breaks);
    describe(trace, RUN_SPEC, options->alloc_sites);
    describe(trace, RUN_SPEC, options->types);
    describe(trace, RUN_SPEC, options->frames);
    describe_requests(trace, "--allocator", options->allocators);
    describe_requests(trace, "--deallocator", options->deallocators);
    describe_requests(trace, "--ignore", options->ignored);
    describe_requests(trace, "--probe", options->probes);
    describe_requests(trace, "--call", options->calls);
    describe_requests(trace, "--kernel", options->kernel_events);
    return true;
}

char *trace_file_name(const char *output, int pid)
{
    char name[PATH_MAX + 1];
    g_autofree char *digits = g_strdup_printf("%d", pid);
    output_name_expand(name, sizeof name, output, digits);
    return g_strdup(name);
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
    if (choose_capacity(options, &capacity, error) && rotation_init(&file->rotation, file->path, error) &&
        map_new_file(file, capacity, &options->config, error) && fill_header(file->header, options, error)) {
        return true;
    }
    trace_file_discard(file);
    trace_file_close(file);
    return false;
}

/* If someone has removed the trace, its path and the rotated files may belong to another recording by now. */
static bool path_is_another_file(const struct trace_file *file)
{
    struct stat own;
    struct stat named;
    return lstat(file->path, &named) == 0 && fstat(file->fd, &own) == 0 && named.st_ino != own.st_ino;
}

void trace_file_keep(struct trace_file *file)
{
    if (!path_is_another_file(file)) {
        rotation_commit(&file->rotation);
    }
}

bool trace_file_discard(struct trace_file *file)
{
    if (file->path == NULL || path_is_another_file(file)) {
        return false;
    }
    if (file->fd >= 0) {
        unlink(file->path);
    }
    rotation_undo(&file->rotation);
    return true;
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
    rotation_deinit(&file->rotation);
    g_free(file->path);
    *file = (struct trace_file){.fd = -1};
}
