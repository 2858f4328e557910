/*
 * Two threads write one element of `data` for each way to synchronise, and the program prints the ways' names.
 * With "absent" they do not synchronise, and with "early" the first thread releases before it writes.
 */
#include "turns.h"

#include <linux/futex.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <threads.h>

#define LOAD_ACQUIRE(word) __atomic_load_n(&(word), __ATOMIC_ACQUIRE)
#define STORE_RELEASE(word, value) __atomic_store_n(&(word), value, __ATOMIC_RELEASE)

typedef _Atomic unsigned counter_t;

volatile int data[40];

/* These are watched too. */
struct {
    pthread_mutex_t mutex;
    _Atomic int typed;
    struct {
        counter_t nested;
    } elements[3];
    atomic_flag flag;
    int builtin;
    int wrapped;
    volatile int spin;
    atomic_int fenced;
} words = {.mutex = PTHREAD_MUTEX_INITIALIZER};

static bool is_absent;
static bool is_early;
static unsigned way_count;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static pthread_spinlock_t spin_lock;
static pthread_barrier_t barrier;
static mtx_t c11_mutex;
static sem_t semaphore;
static int ends[2];
static int futex_word;
static bool is_ready;

static struct timespec *in_a_minute(clockid_t clock, struct timespec *time)
{
    clock_gettime(clock, time);
    time->tv_sec += 60;
    return time;
}

#define LATER(clock) in_a_minute(clock, &(struct timespec){0})

static void wait_for_signal(void)
{
    pthread_mutex_lock(&mutex);
    pass_turn(1);
    while (!is_ready) {
        pthread_cond_wait(&condition, &mutex);
    }
    pthread_mutex_unlock(&mutex);
}

static void send_signal(void)
{
    await_turn(1);
    pthread_mutex_lock(&mutex);
    is_ready = true;
    pthread_cond_signal(&condition);
    pthread_mutex_unlock(&mutex);
}

static void wait_on_futex(void)
{
    /* The word is seen from its first futex call. */
    syscall(SYS_futex, &futex_word, FUTEX_WAIT_PRIVATE, -1, NULL, NULL, 0);
    pass_turn(1);
    while (LOAD_ACQUIRE(futex_word) == 0) {
        syscall(SYS_futex, &futex_word, FUTEX_WAIT_PRIVATE, 0, NULL, NULL, 0);
    }
}

static void wake_futex(void)
{
    await_turn(1);
    STORE_RELEASE(futex_word, 1);
    syscall(SYS_futex, &futex_word, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
}

static void send_word(void)
{
    require(write(ends[1], &(long){1}, sizeof(long)) == sizeof(long));
}

static void receive_word(void)
{
    require(read(ends[0], &(long){0}, sizeof(long)) == sizeof(long));
}

static void take_spin(void)
{
    while (__sync_lock_test_and_set(&words.spin, 1)) {
    }
}

static void drop_spin(void)
{
    words.spin = 0;
}

static void store_behind_fence(void)
{
    atomic_thread_fence(memory_order_release);
    atomic_store_explicit(&words.fenced, 1, memory_order_relaxed);
}

static void load_before_fence(void)
{
    require(atomic_load_explicit(&words.fenced, memory_order_relaxed));
    atomic_thread_fence(memory_order_acquire);
}

/* Neither the stack nor the line shows that these are atomic. */
#define put(word) atomic_store_explicit(&(word), 1, memory_order_release)
#define get(word) require((word) != 0)

static void *write_first(void (*release)(void))
{
    if (!is_early) {
        data[way_count] = 1;
    }
    if (!is_absent) {
        release();
    }
    if (is_early) {
        data[way_count] = 1;
    }
    pass_turn(2);
    return NULL;
}

static void *write_second(void (*acquire)(void), bool waits)
{
    if (!waits) {
        await_turn(2);
    }
    if (!is_absent) {
        acquire();
    }
    await_turn(2);
    data[way_count] = 2;
    return NULL;
}

/* With `waits`, the second thread must be waiting before the first releases. */
#define WAY(name, waits, release, acquire)                                                                             \
    static void release_##name(void)                                                                                   \
    {                                                                                                                  \
        release;                                                                                                       \
    }                                                                                                                  \
    static void acquire_##name(void)                                                                                   \
    {                                                                                                                  \
        acquire;                                                                                                       \
    }                                                                                                                  \
    static const struct way name##_way = {#name, waits, release_##name, acquire_##name}

#define LOCK_WAY(name, first_lock, second_lock, unlock) WAY(name, false, first_lock; unlock, second_lock; unlock)

struct way {
    const char *name;
    bool waits;
    void (*release)(void);
    void (*acquire)(void);
};

LOCK_WAY(mutex, pthread_mutex_lock(&mutex), pthread_mutex_lock(&mutex), pthread_mutex_unlock(&mutex));
LOCK_WAY(inner, pthread_mutex_lock(&words.mutex), pthread_mutex_lock(&words.mutex), pthread_mutex_unlock(&words.mutex));
LOCK_WAY(trylock, pthread_mutex_lock(&mutex), require(pthread_mutex_trylock(&mutex) == 0),
         pthread_mutex_unlock(&mutex));
LOCK_WAY(timed, pthread_mutex_timedlock(&mutex, LATER(CLOCK_REALTIME)),
         pthread_mutex_clocklock(&mutex, CLOCK_MONOTONIC, LATER(CLOCK_MONOTONIC)), pthread_mutex_unlock(&mutex));
LOCK_WAY(spin_lock, pthread_spin_lock(&spin_lock), pthread_spin_lock(&spin_lock), pthread_spin_unlock(&spin_lock));
LOCK_WAY(writer, pthread_rwlock_wrlock(&rwlock), pthread_rwlock_rdlock(&rwlock), pthread_rwlock_unlock(&rwlock));
LOCK_WAY(reader, pthread_rwlock_rdlock(&rwlock), pthread_rwlock_timedwrlock(&rwlock, LATER(CLOCK_REALTIME)),
         pthread_rwlock_unlock(&rwlock));
LOCK_WAY(c11, require(mtx_lock(&c11_mutex) == thrd_success), require(mtx_lock(&c11_mutex) == thrd_success),
         require(mtx_unlock(&c11_mutex) == thrd_success));
LOCK_WAY(stream, flockfile(stderr), flockfile(stderr), funlockfile(stderr));
LOCK_WAY(flag, atomic_flag_test_and_set(&words.flag), atomic_flag_test_and_set(&words.flag),
         atomic_flag_clear_explicit(&words.flag, memory_order_release));
LOCK_WAY(own_spin, take_spin(), take_spin(), drop_spin());
WAY(condition, true, send_signal(), wait_for_signal());
WAY(barrier, true, pthread_barrier_wait(&barrier), pthread_barrier_wait(&barrier));
WAY(semaphore, false, sem_post(&semaphore), sem_wait(&semaphore));
WAY(futex, true, wake_futex(), wait_on_futex());
WAY(pipe, false, send_word(), receive_word());
WAY(socket, false, send_word(), receive_word());
WAY(eventfd, false, send_word(), receive_word());
WAY(typed, false, put(words.typed), get(words.typed));
WAY(nested, false, put(words.elements[2].nested), get(words.elements[2].nested));
WAY(builtin, false, __atomic_store_n(&words.builtin, 1, __ATOMIC_RELEASE),
    require(__atomic_load_n(&words.builtin, __ATOMIC_ACQUIRE)));
WAY(wrapped, false, STORE_RELEASE(words.wrapped, 1), require(LOAD_ACQUIRE(words.wrapped)));
WAY(fenced, false, store_behind_fence(), load_before_fence());

static void *run_first(void *way)
{
    return write_first(((const struct way *)way)->release);
}

static void *run_second(void *way)
{
    return write_second(((const struct way *)way)->acquire, ((const struct way *)way)->waits);
}

static void finish(const char *name)
{
    puts(name);
    way_count++;
}

static void try_way(const struct way *way)
{
    run_both(run_first, run_second, (void *)way);
    finish(way->name);
}

static void *write_and_pass(void *unused)
{
    data[way_count] = 1;
    pass_turn(1);
    return unused;
}

static void *await_and_write(void *unused)
{
    await_turn(1);
    data[way_count] = 2;
    return unused;
}

static void try_threads(void)
{
    const bool is_broken = is_absent || is_early;
    pthread_t thread;
    pass_turn(0);
    if (!is_broken) {
        write_and_pass(NULL);
    }
    pthread_create(&thread, NULL, await_and_write, NULL);
    if (is_broken) {
        write_and_pass(NULL);
    }
    pthread_join(thread, NULL);
    finish("create");

    pass_turn(0);
    pthread_create(&thread, NULL, write_and_pass, NULL);
    if (is_broken) {
        await_and_write(NULL);
    }
    pthread_join(thread, NULL);
    await_and_write(NULL);
    finish("join");
}

static void initialise(void)
{
    data[way_count] = 1;
}

static void *call_once_and_read(void *is_second)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!is_absent && !is_early) {
        pthread_once(&once, initialise);
    } else if (is_second == NULL) {
        initialise();
    }
    require(data[way_count] == 1);
    pass_turn(1);
    return NULL;
}

static void *call_once_later(void *unused)
{
    await_turn(1);
    return call_once_and_read(&unused);
}

int main(int argc, char **argv)
{
    is_absent = argc > 1 && strcmp(argv[1], "absent") == 0;
    is_early = argc > 1 && strcmp(argv[1], "early") == 0;
    pthread_spin_init(&spin_lock, PTHREAD_PROCESS_PRIVATE);
    pthread_barrier_init(&barrier, NULL, 2);
    sem_init(&semaphore, 0, 0);
    require(mtx_init(&c11_mutex, mtx_plain) == thrd_success);
    const struct way *const ways[] = {&mutex_way,    &inner_way,     &trylock_way, &timed_way,     &spin_lock_way,
                                      &writer_way,   &reader_way,    &c11_way,     &stream_way,    &flag_way,
                                      &own_spin_way, &condition_way, &barrier_way, &semaphore_way, &futex_way,
                                      &typed_way,    &nested_way,    &builtin_way, &wrapped_way,   &fenced_way};
    for (size_t i = 0; i < sizeof ways / sizeof(void *); i++) {
        try_way(ways[i]);
    }
    require(pipe(ends) == 0);
    try_way(&pipe_way);
    require(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    try_way(&socket_way);
    ends[0] = ends[1] = eventfd(0, 0);
    try_way(&eventfd_way);
    try_threads();
    run_both(call_once_and_read, call_once_later, NULL);
    finish("once");
    return 0;
}
