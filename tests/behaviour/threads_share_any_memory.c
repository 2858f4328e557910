/*
 * A few busy threads, and then two hundred, share objects in every kind of memory, and no access is lost.
 *
 * record: --alloc site -w '*current' -w large -w local --depth 1
 * varies: order values
 */
#include "expect.h"

enum { FEW = 3, MANY = 200, LAPS_OF_FEW = 30, LAPS_OF_MANY = 1, LARGE = 3000 };
enum { LAPS = FEW * LAPS_OF_FEW + MANY * LAPS_OF_MANY };

struct object {
    long sum;
    volatile unsigned char slots[MANY];
};

struct surrounded {
    struct object object;
    long neighbour;
};

struct {
    struct object object;
    char rest[1800];
} large[LARGE];
struct object *volatile current;
__thread struct object local;
static __thread long beside_local;

static struct place {
    const char *name;
    struct object *object;
    long *neighbour;
} places[12];
static size_t place_count;
static pthread_barrier_t barrier;
static int laps;

static NOINLINE void *site(void)
{
    return calloc(1, sizeof(struct object));
}

THREAD(use_all)
{
    const size_t self = (size_t)argument;
    pthread_barrier_wait(&barrier);
    for (int lap = 1; lap <= laps; lap++) {
        for (const struct place *place = places; place < places + place_count; place++) {
            __atomic_fetch_add(&place->object->sum, 1, __ATOMIC_RELAXED);
            place->object->slots[self] = (unsigned char)lap;
            __atomic_fetch_add(place->neighbour, 1, __ATOMIC_RELAXED);
            CHECK(place->object->slots[self] == lap);
        }
    }
    return NULL;
}

static void run_together(unsigned threads, int laps_of_each)
{
    laps = laps_of_each;
    CHECK(pthread_barrier_init(&barrier, NULL, threads) == 0);
    run_threads(threads, use_all);
    CHECK(pthread_barrier_destroy(&barrier) == 0);
}

static void add(const char *name, struct object *object, long *neighbour)
{
    struct place *place = &places[place_count++];
    place->name = name;
    place->object = object;
    place->neighbour = neighbour;
}

static void add_registered(const char *name, struct surrounded *memory)
{
    watch(&memory->object, sizeof memory->object, name);
    add(name, &memory->object, &memory->neighbour);
}

static void *map_file(int sharing)
{
    const int file = memfd_create("object", 0);
    CHECK(ftruncate(file, PAGE) == 0);
    void *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, sharing, file, 0);
    CHECK(page != MAP_FAILED && close(file) == 0);
    return page;
}

int main(void)
{
    static long beside_large[2];
    struct surrounded on_stack = {0};
    add("site", site(), calloc(1, sizeof(long)));
    current = calloc(1, sizeof *current);
    add("[*]current", current, calloc(1, sizeof(long)));
    add("local", &local, &beside_local);
    add_registered("stack", &on_stack);
    add_registered("heap", calloc(1, sizeof(struct surrounded)));
    add_registered("private", map_pages(1));
    add_registered("shared", map_pages_at(NULL, 1, MAP_SHARED));
    add_registered("private_file", map_file(MAP_PRIVATE));
    add_registered("shared_file", map_file(MAP_SHARED));
    add("large", &large[0].object, &beside_large[0]);
    add("large", &large[LARGE - 1].object, &beside_large[1]);

    /* A static glibc 2.41 clears the main thread's copy, and one frame is too few to show that this is start-up. */
    ALLOW("write local stack=__memset_*");
    run_together(FEW, LAPS_OF_FEW);
    run_together(MANY, LAPS_OF_MANY);
    for (const struct place *place = places; place < places + place_count; place++) {
        const int total = strcmp(place->name, "large") == 0 ? 2 * LAPS : LAPS;
        CHECK(place->object->sum == LAPS && *place->neighbour == LAPS);
        EXPECT("read %s value=%d stack=main", place->name, LAPS);
        EXPECT_TOTAL(total, "update %s stack=use_all", place->name);
        EXPECT_TOTAL(total, "write %s stack=use_all", place->name);
        EXPECT_TOTAL(total, "read %s stack=use_all", place->name);
    }
    place_count = 0;
    memset(places, 0, sizeof places);
    return 0;
}
