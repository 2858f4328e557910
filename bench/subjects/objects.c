/* Many objects, or a large one: `objects one COUNT`, `all COUNT`, `large BYTES`, `sparse COUNT` or `headers COUNT`. */
#include "timing.h"

#include <ichnaea.h>
#include <pthread.h>
#include <sys/mman.h>

enum { PAGE = 4096, STRIDE = 16, BUFFER = 4 * PAGE, LATER_MAPPINGS = 1000, LATER_THREADS = 100 };

static char *region;
static size_t choices;

static void *map(size_t size, int protection)
{
    void *start = mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    require(start != MAP_FAILED, "map memory");
    return start;
}

static void watch(size_t count, size_t size, size_t stride)
{
    region = map(count * stride, PROT_READ | PROT_WRITE);
    const double start = now_ns(CLOCK_THREAD_CPUTIME_ID);
    for (size_t i = 0; i < count; i++) {
        require(ichnaea_register_object(region + i * stride, size, "object", NULL) == 0, "register an object");
    }
    printf("arming_ns=%f\n", now_ns(CLOCK_THREAD_CPUTIME_ID) - start);
}

/* Each is the start of a heap buffer, so the heap grows and its mappings multiply between one object and the next. */
static void watch_headers(size_t count)
{
    const double start = now_ns(CLOCK_THREAD_CPUTIME_ID);
    for (size_t i = 0; i < count; i++) {
        region = malloc(BUFFER);
        require(region != NULL && ichnaea_register_object(region, sizeof(long), "header", NULL) == 0, "watch a header");
    }
    printf("arming_ns=%f\n", now_ns(CLOCK_THREAD_CPUTIME_ID) - start);
}

static NOINLINE void store_at_random(long count)
{
    static unsigned state;
    while (count-- > 0) {
        state = state * 1664525 + 1013904223;
        /* GCC 12 would repeat the last store of a loop in C, even a volatile one. */
        __asm__ volatile("movq %1, (%0)" : : "r"(region + (state * choices >> 32) * STRIDE), "r"(count) : "memory");
    }
}

static void *do_nothing(void *unused)
{
    return unused;
}

static void map_and_start_threads(void)
{
    for (int i = 0; i < LATER_MAPPINGS; i++) {
        map(PAGE, i % 2 ? PROT_READ : PROT_NONE); /* unlike neighbours do not merge */
    }
    pthread_t threads[LATER_THREADS];
    for (int i = 0; i < LATER_THREADS; i++) {
        require(pthread_create(&threads[i], NULL, do_nothing, NULL) == 0, "start a thread");
    }
    for (int i = 0; i < LATER_THREADS; i++) {
        pthread_join(threads[i], NULL);
    }
}

int main(int argc, char **argv)
{
    require(argc == 3, "tell what to time");
    const size_t number = strtoul(argv[2], NULL, 10);
    if (strcmp(argv[1], "large") == 0) {
        watch(1, number, number);
        *(volatile char *)(region + number / 2) = 1;
        puts("operations=1");
    } else if (strcmp(argv[1], "sparse") == 0) {
        watch(number, sizeof(long), 2 * PAGE);
        *(volatile char *)(region + number / 2 * 2 * PAGE) = 1;
        map_and_start_threads();
        puts("operations=1");
    } else if (strcmp(argv[1], "headers") == 0) {
        watch_headers(number);
        *(volatile char *)region = 1;
        puts("operations=1");
    } else {
        watch(number, sizeof(long), STRIDE);
        choices = strcmp(argv[1], "all") == 0 ? number : 1;
        region += (number - choices) / 2 * STRIDE;
        /* Meanwhile the recorder seals the objects' own records, which these stores would otherwise be charged for. */
        const long warm_up = 3 * (long)number;
        store_at_random(warm_up);
        struct timing timing = time_batches(store_at_random);
        timing.operations += warm_up;
        print_timing(timing);
    }
    return 0;
}
