/*
 * stress SEED steady|flickering
 *
 * Workers use an object through every kind of access, while other threads arm and disarm what lies around it, fork and
 * send signals. The trace must hold what they tally. A flickering object is itself registered and unregistered all the
 * while, so only the accesses that are known to fall within a watch can be counted.
 *
 * record: --depth 2
 */
#include "../expect.h"

#include <emmintrin.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <sys/uio.h>

enum { WORKERS = 3, STEPS = 600, STEPS_FOR_EACH_LAP = 40, TEXT = 24 };

/* The kernel's accesses are not atomic with those of other threads, so each worker has its own bytes for them. */
struct own {
    volatile long plain;
    char text[TEXT];
    int word;
};

/* The object starts at the edge of a page, and crosses the next. */
struct object {
    char edge[8];
    long sum;
    volatile int contested;
    char vector[64];
    char string[64];
    struct own own[WORKERS];
    char rest[PAGE];
};

static struct {
    long below;
    char gap[PAGE - sizeof(long)];
    struct object object;
    long beside;
    pthread_mutex_t mutex;
    volatile long locked_count;
    PAGE_ALIGNED long above;
} * memory;

struct worker {
    uint64_t random;
    struct own *own;
    int ends[2];
    pthread_t thread;
};

enum disturber { ARMER, FORKER, SIGNALLER, FLICKERER, DISTURBERS };

static struct worker workers[WORKERS];
static uint64_t seed;
static bool flickering;
static bool is_watched; /* The mutex guards this. */
static atomic_int working = WORKERS;
static atomic_long laps[DISTURBERS];
static atomic_long adds, signals, locks, watched_adds;

static uint64_t random_below(uint64_t *state, uint64_t limit)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (*state >> 33) % limit;
}

static OPAQUE void use_plain(struct worker *worker)
{
    const long value = (long)worker->random;
    worker->own->plain = value;
    memory->object.contested = (int)value;
    CHECK(worker->own->plain == value);
}

static OPAQUE void use_atomic(struct worker *worker __attribute__((unused)))
{
    __atomic_fetch_add(&memory->object.sum, 1, __ATOMIC_RELAXED);
    adds++;
}

static OPAQUE void use_vector(struct worker *worker)
{
    __m128i value = _mm_set1_epi64x((long)worker->random);
    const char *place = memory->object.vector + random_below(&worker->random, 48);
    __asm__ volatile("movdqu %0, (%1)\nmovdqu (%1), %0" : "+x"(value) : "r"(place) : "memory");
}

static OPAQUE void use_string(struct worker *worker)
{
    void *to = memory->object.string + random_below(&worker->random, 32);
    const void *from = worker->own->text;
    size_t size = 1 + random_below(&worker->random, TEXT);
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
}

static OPAQUE void use_crossing(struct worker *worker)
{
    const char *edge = memory->object.edge + PAGE * random_below(&worker->random, 2);
    const char *place = edge - 1 - random_below(&worker->random, 7);
    uint64_t value = worker->random;
    __asm__ volatile("mov %0, (%1)\nmov (%1), %0" : "+r"(value) : "r"(place) : "memory");
}

static void use_kernel(struct worker *worker)
{
    const uint64_t sent = worker->random;
    uint64_t echo = 0;
    const struct iovec vector = {worker->own->text, sizeof sent};
    CHECK(write(worker->ends[1], &sent, sizeof sent) == sizeof sent);
    CHECK(read(worker->ends[0], worker->own->text, TEXT) == sizeof sent);
    CHECK(writev(worker->ends[1], &vector, 1) == sizeof sent);
    CHECK(read(worker->ends[0], &echo, sizeof echo) == sizeof echo && echo == sent);
}

static OPAQUE void use_futex(struct worker *worker)
{
    CHECK(syscall(SYS_futex, &worker->own->word, FUTEX_WAIT_PRIVATE, 1, NULL) == -1 && errno == EAGAIN);
}

/* The kernel reads the word again whenever the wait is restarted, so these reads have no tally. */
static OPAQUE void use_sleep(struct worker *worker)
{
    const struct timespec moment = {.tv_nsec = 50000};
    CHECK(syscall(SYS_futex, &worker->own->word, FUTEX_WAIT_PRIVATE, 0, &moment) == -1);
    CHECK(errno == ETIMEDOUT || errno == EINTR);
}

static OPAQUE void use_locked(struct worker *worker __attribute__((unused)))
{
    CHECK(pthread_mutex_lock(&memory->mutex) == 0);
    memory->locked_count++;
    locks++;
    if (is_watched) {
        __atomic_fetch_add(&memory->object.sum, 1, __ATOMIC_RELAXED);
        watched_adds++;
    }
    CHECK(pthread_mutex_unlock(&memory->mutex) == 0);
}

/* Each use causes one event of each of its patterns. */
static struct use {
    void (*run)(struct worker *);
    const char *patterns[3];
    atomic_long tally;
} uses[] = {
    {.run = use_plain, {"write size=4 stack=use_plain", "write size=8 stack=use_plain", "read stack=use_plain"}},
    {.run = use_atomic, {"update stack=use_atomic"}},
    {.run = use_vector, {"write size=16 stack=use_vector", "read size=16 stack=use_vector"}},
    {.run = use_string, {"write stack=use_string", "read stack=use_string"}},
    {.run = use_crossing, {"write stack=use_crossing", "read stack=use_crossing"}},
    {.run = use_kernel, {"write size=8 via=syscall:read", "read size=8 via=syscall:writev"}},
    {.run = use_futex, {"read size=4 via=syscall:futex stack=...,use_futex"}},
    {.run = use_sleep},
    {.run = use_locked},
};

THREAD(work)
{
    struct worker *worker = argument;
    for (long step = 0; step < STEPS; step++) {
        /* However the threads are scheduled, the disturbances are then spread over the work. */
        for (int i = 0; i < DISTURBERS; i++) {
            while (laps[i] < step / STEPS_FOR_EACH_LAP)
                usleep(50);
        }
        struct use *use = &uses[random_below(&worker->random, LENGTH(uses))];
        use->run(worker);
        use->tally++;
    }
    working--;
    return NULL;
}

HANDLER(on_signal)
{
    __atomic_fetch_add(&memory->object.sum, 1, __ATOMIC_RELAXED);
    signals++;
}

static void arm_or_disarm(uint64_t *random)
{
    static bool armed[3];
    long *const neighbours[] = {&memory->below, &memory->beside, &memory->above};
    const size_t which = random_below(random, LENGTH(neighbours) + 1);
    if (which == LENGTH(neighbours)) {
        CHECK(mprotect(memory, sizeof *memory, PROT_READ | PROT_WRITE) == 0);
        return;
    }
    if (armed[which])
        CHECK(ichnaea_unregister_object(neighbours[which]) == 0);
    else
        watch(neighbours[which], sizeof(long), "neighbour");
    armed[which] = !armed[which];
}

/* Each add is tallied just after it is made, so a child's copy is ahead by at most two for each worker. */
static OPAQUE void fork_and_compare(uint64_t *random)
{
    usleep((useconds_t)random_below(random, 2000));
    const pid_t child = fork();
    if (child == 0) {
        const long ahead =
            __atomic_exchange_n(&memory->object.sum, 0, __ATOMIC_RELAXED) - adds - signals - watched_adds;
        _exit(ahead < 0 || ahead > 2L * WORKERS);
    }
    CHECK(wait_for(child) == 0);
}

static void send_signal(uint64_t *random)
{
    const int error = pthread_kill(workers[random_below(random, WORKERS)].thread, SIGUSR1);
    CHECK(error == 0 || error == ESRCH);
}

static void set_watched(bool watched)
{
    CHECK(pthread_mutex_lock(&memory->mutex) == 0);
    is_watched = watched;
    CHECK(pthread_mutex_unlock(&memory->mutex) == 0);
}

static void flicker(uint64_t *random)
{
    if (!flickering)
        return;
    set_watched(false);
    CHECK(ichnaea_unregister_object(&memory->object) == 0);
    usleep((useconds_t)random_below(random, 200));
    watch(&memory->object, sizeof memory->object, "object");
    set_watched(true);
}

THREAD(disturb)
{
    static void (*const disturbances[DISTURBERS])(uint64_t *) = {arm_or_disarm, fork_and_compare, send_signal, flicker};
    const size_t self = (size_t)argument;
    for (uint64_t random = ~seed * (self + 1); working > 0; laps[self]++) {
        disturbances[self](&random);
        usleep((useconds_t)random_below(&random, 300));
    }
    return NULL;
}

static void expect_tally(long count, const char *pattern)
{
    if (flickering)
        ALLOW("%s object", pattern);
    else
        EXPECT_TOTAL(count, "%s object", pattern);
}

int main(int argc, char **argv)
{
    CHECK(argc == 3);
    seed = strtoull(argv[1], NULL, 10);
    flickering = strcmp(argv[2], "flickering") == 0;
    memory = map_pages(sizeof *memory / PAGE);
    handle(SIGUSR1, on_signal, SA_RESTART);
    watch(&memory->object, sizeof memory->object, "object");
    set_watched(true);
    for (size_t i = 0; i < WORKERS; i++) {
        workers[i].random = seed * WORKERS + i;
        workers[i].own = &memory->object.own[i];
        CHECK(pipe(workers[i].ends) == 0);
        workers[i].thread = start_thread(work, &workers[i]);
    }
    run_threads(DISTURBERS, disturb);
    for (size_t i = 0; i < WORKERS; i++)
        join_thread(workers[i].thread);

    CHECK(memory->object.sum == adds + signals + watched_adds && memory->locked_count == locks);
    EXPECT("read object value=%ld stack=main", adds + signals + watched_adds);
    EXPECT_TOTAL(watched_adds, "update object stack=use_locked");
    ALLOW("read object size=4 via=syscall:futex stack=...,use_sleep");
    expect_tally(signals, "update stack=on_signal");
    expect_tally(laps[FORKER], "update new=0 stack=fork_and_compare");
    for (const struct use *use = uses; use < uses + LENGTH(uses); use++) {
        for (size_t i = 0; i < LENGTH(use->patterns) && use->patterns[i]; i++)
            expect_tally(use->tally, use->patterns[i]);
    }
    return 0;
}
