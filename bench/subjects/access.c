/* One kind of operation in a loop: `access KIND [FRAMES]`, where FRAMES is the stack's depth at the operation. */
#include "timing.h"

#ifdef __GLIBC__
#include <execinfo.h>
#endif
#include <ichnaea.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/sdt.h>
#include <unistd.h>
#include <x86intrin.h>

enum { PAGE = 4096, MOST_FRAMES = 256, SAMPLES = 20000, BLOCK = 64, MOST_THREADS = 4, EXTRA_STORES = 256 };

struct __attribute__((aligned(PAGE))) page {
    volatile long watched;
    char gap[256];
    volatile long neighbour;
};

struct page first, second, unwatched;
volatile long *volatile block;
__thread volatile long per_thread;

static int frames = 12;
static __thread volatile long *target;

/* RIP-relative, 7 bytes long. */
static NOINLINE void store(long count)
{
    while (count-- > 0) {
        first.watched = count;
    }
}

static NOINLINE void store_to_neighbour(long count)
{
    while (count-- > 0) {
        first.neighbour = count;
    }
}

/* Through a pointer, 3 bytes long. */
static inline __attribute__((always_inline)) void store_through(volatile void *address, long count)
{
    while (count-- > 0) {
        __asm__ volatile("movq %%rax, (%%rdi)" : : "a"(count), "D"(address) : "memory");
    }
}

static NOINLINE void store_to_target(long count)
{
    store_through(target, count);
}

static NOINLINE void add_with_lock(long count)
{
    while (count-- > 0) {
        __asm__ volatile("lock addq $1, %0" : "+m"(first.watched));
    }
}

/* Relative to FS. In C, GCC 12 would repeat the loop's last store. */
static NOINLINE void store_to_thread_local(long count)
{
    while (count-- > 0) {
        __asm__ volatile("movq %1, %0" : "=m"(per_thread) : "r"(count));
    }
}

/* The object is in the storing function's own frame, so that the stack pointer is on its page, as it usually is. */
static inline __attribute__((always_inline)) void store_in_frame(size_t index, long count)
{
    _Alignas(2 * sizeof(long)) volatile long locals[2]; /* so aligned, the two share a page */
    require(ichnaea_register_object(locals, sizeof *locals, "local", NULL) == 0, "register a local");
    store_through(&locals[index], count);
    ichnaea_unregister_object(locals);
}

static NOINLINE void store_to_local(long count)
{
    store_in_frame(0, count);
}

static NOINLINE void store_beside_local(long count)
{
    store_in_frame(1, count);
}

static NOINLINE void call_kernel(long count)
{
    while (count-- > 0) {
        (void)getppid();
    }
}

static NOINLINE void pass_probe(long count)
{
    while (count-- > 0) {
        DTRACE_PROBE1(bench, tick, count);
    }
}

NOINLINE long callee(long number)
{
    __asm__ volatile("" : "+r"(number));
    return number * 3 + 1000;
}

static NOINLINE void call_function(long count)
{
    while (count-- > 0) {
        callee(count);
    }
}

static int compare_ticks(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) - (*(const double *)left < *(const double *)right);
}

static NOINLINE void time_each_store(long count)
{
    static double ticks[SAMPLES];
    const double start_ns = now_ns(CLOCK_MONOTONIC);
    const unsigned long long start = __rdtsc();
    for (long i = 0; i < count; i++) {
        _mm_lfence();
        const unsigned long long before = __rdtsc();
        _mm_lfence();
        first.watched = i;
        _mm_lfence();
        ticks[i] = (double)(__rdtsc() - before);
    }
    const double ns_per_tick = (now_ns(CLOCK_MONOTONIC) - start_ns) / (double)(__rdtsc() - start);
    qsort(ticks, (size_t)count, sizeof *ticks, compare_ticks);
    printf("median=%f p99=%f operations=%ld\n", ticks[count / 2] * ns_per_tick, ticks[count * 99 / 100] * ns_per_tick,
           count);
}

/* Call once from each level of `descend`. */
static inline __attribute__((always_inline)) int count_frames(void)
{
#ifdef __GLIBC__
    void *addresses[MOST_FRAMES];
    return backtrace(addresses, MOST_FRAMES);
#else
    /* musl cannot unwind. Below the first level lie main, libc's start and _start. */
    static __thread int depth = 3;
    return ++depth;
#endif
}

static NOINLINE struct timing descend(batch_function *batch)
{
    struct timing timing = {0};
    if (count_frames() + 1 < frames) {
        timing = descend(batch);
    } else if (batch == time_each_store) {
        batch(SAMPLES);
    } else {
        timing = time_batches(batch);
    }
    __asm__ volatile("" : : "r"(&timing) : "memory"); /* no tail call */
    return timing;
}

struct worker {
    pthread_t thread;
    volatile long *target;
    struct timing timing;
};

static pthread_barrier_t all_started;
static atomic_int still_timing;

/* A thread that has its time goes on storing, so that the others never have the object to themselves. */
static void *work(void *argument)
{
    struct worker *worker = argument;
    target = worker->target;
    pthread_barrier_wait(&all_started);
    worker->timing = descend(store_to_target);
    for (still_timing--; still_timing > 0; worker->timing.operations += EXTRA_STORES) {
        store_to_target(EXTRA_STORES);
    }
    return NULL;
}

/* The calling thread stores to its own target, and the rest to `others`. The times are the mean of all. */
static struct timing store_from_threads(int count, volatile long *others)
{
    struct worker workers[MOST_THREADS] = {{.target = target}};
    still_timing = count;
    pthread_barrier_init(&all_started, NULL, (unsigned)count);
    for (int i = 1; i < count; i++) {
        workers[i].target = others;
        require(pthread_create(&workers[i].thread, NULL, work, &workers[i]) == 0, "start a thread");
    }
    work(&workers[0]);
    struct timing all = {0};
    for (int i = 0; i < count; i++) {
        require(i == 0 || pthread_join(workers[i].thread, NULL) == 0, "join a thread");
        all.cpu_ns += workers[i].timing.cpu_ns / count;
        all.wall_ns += workers[i].timing.wall_ns / count;
        all.operations += workers[i].timing.operations;
    }
    return all;
}

static void *idle(void *unused)
{
    pause();
    return unused;
}

/* Either `--alloc make_watched` or `-w '*block'` watches the result. */
NOINLINE volatile long *make_watched(void)
{
    volatile long *made = malloc(BLOCK);
    require(made != NULL, "allocate a block");
    block = made;
    return made;
}

static volatile long *make_neighbour(void)
{
    static volatile long *neighbour;
    uintptr_t page;
    do {
        page = (uintptr_t)make_watched() / PAGE;
        neighbour = malloc(BLOCK);
    } while ((uintptr_t)neighbour / PAGE != page);
    return neighbour;
}

static const struct kind {
    const char *name;
    batch_function *batch;
    volatile long *target;
    volatile long *(*make_target)(void);
    bool has_idle_thread;
} kinds[] = {
    {"store", .batch = store},
    {"short", store_to_target, .target = &first.watched},
    {"threads", store_to_target, .target = &first.watched},
    {"locked-threaded", add_with_lock, .has_idle_thread = true},
    {"neighbour", .batch = store_to_neighbour},
    {"neighbour-threaded", store_to_neighbour, .has_idle_thread = true},
    {"neighbour-pointer", store_to_target, .target = &first.neighbour},
    {"elsewhere", store_to_target, .target = &unwatched.watched},
    {"heap", store_to_target, .make_target = make_watched},
    {"heap-shared", store_to_target, .make_target = make_watched},
    {"heap-neighbour", store_to_target, .make_target = make_neighbour},
    {"heap-neighbour-threaded", store_to_target, .make_target = make_neighbour, .has_idle_thread = true},
    {"thread-local", .batch = store_to_thread_local},
    {"stack", .batch = store_to_local},
    {"stack-neighbour", .batch = store_beside_local},
    {"stack-neighbour-threaded", store_beside_local, .has_idle_thread = true},
    {"syscall", .batch = call_kernel},
    {"probe", .batch = pass_probe},
    {"call", .batch = call_function},
    {"latency", .batch = time_each_store},
};

int main(int argc, char **argv)
{
    const struct kind *kind = kinds;
    while (argc < 2 || strcmp(kind->name, argv[1]) != 0) {
        require(++kind < kinds + sizeof kinds / sizeof *kinds, "tell what to time");
    }
    frames = argc > 2 ? (int)strtol(argv[2], NULL, 10) : frames;
    if (kind->has_idle_thread) {
        pthread_t thread;
        require(pthread_create(&thread, NULL, idle, NULL) == 0, "start a thread");
    } else if (strcmp(kind->name, "elsewhere") == 0) {
        target = &first.watched;
        store_to_target(100); /* gets the site patched */
    }
    target = kind->make_target != NULL ? kind->make_target() : kind->target;
    struct timing timing;
    if (strcmp(kind->name, "threads") == 0) {
        timing = store_from_threads(2, &second.watched);
    } else if (strcmp(kind->name, "heap-shared") == 0) {
        timing = store_from_threads(MOST_THREADS, target);
    } else {
        timing = descend(kind->batch);
    }
    if (timing.operations != 0) {
        print_timing(timing);
    }
    return 0;
}
