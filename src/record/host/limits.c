#include "record/host/limits.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define THREAD_STACK_SIZE ((size_t)2 << 20)
/* libdw takes most of this to read a line table. */
#define LEAST_STACK_KIB 256U
/* With less memory than this, the runtime's tables would not fit even in a small program, which inherits the limit. */
#define LEAST_SPARE_MEMORY ((size_t)28 << 20)
/* Our libraries treat a file that they cannot open as missing, so running out of descriptors would give misleading
 * errors. */
#define LEAST_SPARE_DESCRIPTORS 16

static rlim_t limit_on(__rlimit_resource_t resource)
{
    struct rlimit limit = {.rlim_cur = RLIM_INFINITY};
    getrlimit(resource, &limit);
    return limit.rlim_cur;
}

const char *limits_memory_limit(void)
{
    if (limit_on(RLIMIT_DATA) < limit_on(RLIMIT_AS)) {
        return "`ulimit -d`";
    }
    return limit_on(RLIMIT_AS) != RLIM_INFINITY ? "`ulimit -v`" : NULL;
}

const char *limits_remedy(int cause)
{
    switch (cause) {
    case ENOMEM:
        if (limits_memory_limit() == NULL) {
            return "free some memory";
        }
        return limit_on(RLIMIT_DATA) < limit_on(RLIMIT_AS) ? "raise `ulimit -d`" : "raise `ulimit -v`";
    case EAGAIN:
        return "there are too many processes and threads: raise `ulimit -u`, or the cgroup's pids.max";
    case EMFILE:
        return "raise `ulimit -n`";
    default:
        return "run `ichnaea doctor`";
    }
}

bool limits_have_spare_memory(size_t size)
{
    void *trial = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return trial != MAP_FAILED && munmap(trial, size) == 0;
}

static int count_spare_descriptors(void)
{
    const int limit = (int)MIN(limit_on(RLIMIT_NOFILE), INT_MAX);
    int spare = 0;
    for (int descriptor = 0; descriptor < limit && spare < LEAST_SPARE_DESCRIPTORS; descriptor++) {
        spare += fcntl(descriptor, F_GETFD) < 0;
    }
    return spare;
}

/* By default each thread reserves `ulimit -s` for its stack, and 64 MiB for a heap of its own. */
static void make_threads_small(void)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, THREAD_STACK_SIZE);
    pthread_setattr_default_np(&attributes);
    pthread_attr_destroy(&attributes);
    mallopt(M_ARENA_MAX, 1);
}

bool limits_check(GError **error)
{
    if (limits_memory_limit() != NULL) {
        make_threads_small();
    }
    if (!limits_have_spare_memory(LEAST_SPARE_MEMORY)) {
        return fail_with(error, "too little memory is left to record: Ichnaea needs %zu MiB free; %s",
                         LEAST_SPARE_MEMORY >> 20, limits_remedy(ENOMEM));
    }
    if (limit_on(RLIMIT_STACK) >> 10 < LEAST_STACK_KIB) {
        return fail_with(error, "the recorder needs %u KiB of stack; raise `ulimit -s`", LEAST_STACK_KIB);
    }
    const int spare = count_spare_descriptors();
    return spare == LEAST_SPARE_DESCRIPTORS ||
           fail_with(error, "the recorder needs %d free file descriptors, and has %d; %s", LEAST_SPARE_DESCRIPTORS,
                     spare, limits_remedy(EMFILE));
}

GThread *limits_start_thread(const char *name, GThreadFunc work, void *data, GError **error)
{
    GThread *thread = g_thread_try_new(name, work, data, NULL);
    if (thread == NULL) {
        /* pthread_create gives EAGAIN both for too many threads and for too little memory. */
        const bool has_memory = limits_have_spare_memory(THREAD_STACK_SIZE + (1U << 20));
        fail_with(error, "cannot start a thread of the recorder%s; %s", has_memory ? "" : ": out of memory",
                  limits_remedy(has_memory ? EAGAIN : ENOMEM));
    }
    return thread;
}
