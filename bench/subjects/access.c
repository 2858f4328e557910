/* One kind of operation in a loop: `access KIND [FRAMES]`, where FRAMES is the stack's depth at the operation. */
#include "timing.h"

#include <execinfo.h>
#include <pthread.h>
#include <sys/sdt.h>
#include <unistd.h>
#include <x86intrin.h>

enum { PAGE = 4096, MOST_FRAMES = 256, SAMPLES = 20000 };

struct __attribute__((aligned(PAGE))) page {
    volatile long watched;
    char gap[256];
    volatile long neighbour;
};

struct page first, second, unwatched;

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
static NOINLINE void store_to_target(long count)
{
    volatile long *address = target;
    while (count-- > 0) {
        __asm__ volatile("movq %%rax, (%%rdi)" : : "a"(count), "D"(address) : "memory");
    }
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

static NOINLINE struct timing descend(batch_function *batch)
{
    void *addresses[MOST_FRAMES];
    struct timing timing = {0};
    if (backtrace(addresses, MOST_FRAMES) + 1 < frames) {
        timing = descend(batch);
    } else if (batch == time_each_store) {
        batch(SAMPLES);
    } else {
        timing = time_batches(batch);
    }
    __asm__ volatile("" : : "r"(&timing) : "memory"); /* no tail call */
    return timing;
}

static void *store_to_second(void *timing)
{
    target = &second.watched;
    *(struct timing *)timing = descend(store_to_target);
    return NULL;
}

static void *idle(void *unused)
{
    pause();
    return unused;
}

static struct timing store_from_two_threads(void)
{
    pthread_t thread;
    struct timing other;
    require(pthread_create(&thread, NULL, store_to_second, &other) == 0, "start a thread");
    const struct timing own = descend(store_to_target);
    pthread_join(thread, NULL);
    return (struct timing){(own.cpu_ns + other.cpu_ns) / 2, (own.wall_ns + other.wall_ns) / 2,
                           own.operations + other.operations};
}

static const struct {
    const char *name;
    batch_function *batch;
    volatile long *target;
} kinds[] = {
    {"store", store, NULL},
    {"short", store_to_target, &first.watched},
    {"threads", store_to_target, &first.watched},
    {"neighbour", store_to_neighbour, NULL},
    {"neighbour-threaded", store_to_neighbour, NULL},
    {"neighbour-pointer", store_to_target, &first.neighbour},
    {"elsewhere", store_to_target, &unwatched.watched},
    {"syscall", call_kernel, NULL},
    {"probe", pass_probe, NULL},
    {"call", call_function, NULL},
    {"latency", time_each_store, NULL},
};

int main(int argc, char **argv)
{
    size_t kind = 0;
    while (argc < 2 || strcmp(kinds[kind].name, argv[1]) != 0) {
        require(++kind < sizeof kinds / sizeof *kinds, "tell what to time");
    }
    frames = argc > 2 ? (int)strtol(argv[2], NULL, 10) : frames;
    if (strcmp(argv[1], "neighbour-threaded") == 0) {
        pthread_t thread;
        require(pthread_create(&thread, NULL, idle, NULL) == 0, "start a thread");
    } else if (strcmp(argv[1], "elsewhere") == 0) {
        target = &first.watched;
        store_to_target(100); /* gets the site patched */
    }
    target = kinds[kind].target;
    const struct timing timing =
        strcmp(argv[1], "threads") == 0 ? store_from_two_threads() : descend(kinds[kind].batch);
    if (timing.operations != 0) {
        print_timing(timing);
    }
    return 0;
}
