/*
 * Hands a value from another thread or process to the main thread, in each way that --locks knows. Way N writes and
 * reads `values[N]`, and prints its name and the primitive that alone orders the two accesses.
 */
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/msg.h>
#include <sys/sem.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <threads.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "line %d: errno %d\n", __LINE__, errno), _exit(1)))

enum { MOST_WAYS = 64, PAGE = 4096, FUTEX_WAKE_PRIVATE = 129 };

/* It is in shared memory, so that processes can use it too. */
volatile int (*values)[MOST_WAYS];

static int way;
static atomic_int *step; /* orders the threads unseen */
static const struct timespec far_off = {.tv_sec = 1L << 33};
static pthread_t helper;

static void give(void)
{
    (*values)[way] = way + 1;
}

static void take(const char *name, const char *primitive)
{
    CHECK((*values)[way] == way + 1);
    printf("%s %s\n", name, primitive);
    fflush(stdout);
}

static void await_step(int wanted)
{
    while (*step < wanted) {
        sched_yield();
    }
}

static void *run(void *function)
{
    ((void (*)(void))function)();
    *step = 9;
    return NULL;
}

static void start(void (*function)(void))
{
    *step = 0;
    CHECK(pthread_create(&helper, NULL, run, (void *)function) == 0);
}

static void run_to_end(void (*function)(void))
{
    start(function);
    await_step(9);
}

static void take_and_join(const char *name, const char *primitive)
{
    take(name, primitive);
    CHECK(pthread_join(helper, NULL) == 0);
    way++;
}

/* Defines NAME, in which a thread gives between `before` and `after`, and has ended by the time of `taking`. */
#define HAND_OVER(name, primitive, before, after, taking, leaving)                                                     \
    static void give_by_##name(void)                                                                                   \
    {                                                                                                                  \
        before;                                                                                                        \
        give();                                                                                                        \
        after;                                                                                                         \
    }                                                                                                                  \
    static void by_##name(void)                                                                                        \
    {                                                                                                                  \
        run_to_end(give_by_##name);                                                                                    \
        CHECK(taking);                                                                                                 \
        take_and_join(#name, primitive);                                                                               \
        leaving;                                                                                                       \
    }

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static pthread_spinlock_t spin;
static pthread_barrier_t barrier;
static mtx_t standard_mutex;
static sem_t semaphore;
static int ends[2];
static int set;
static char byte;
static uint64_t number = 1;

#define BY_MUTEX(name, taking)                                                                                         \
    HAND_OVER(name, "mutex", pthread_mutex_lock(&mutex), pthread_mutex_unlock(&mutex), (taking) == 0,                  \
              pthread_mutex_unlock(&mutex))
#define BY_RWLOCK(name, taking)                                                                                        \
    HAND_OVER(name, "rwlock", pthread_rwlock_wrlock(&rwlock), pthread_rwlock_unlock(&rwlock), (taking) == 0,           \
              pthread_rwlock_unlock(&rwlock))
#define BY_MTX(name, taking)                                                                                           \
    HAND_OVER(name, "mutex", mtx_lock(&standard_mutex), mtx_unlock(&standard_mutex), (taking) == thrd_success,         \
              mtx_unlock(&standard_mutex))
#define BY_SEMAPHORE(name, taking) HAND_OVER(name, "semaphore", , sem_post(&semaphore), (taking) == 0, )
#define BY_CHANNEL(name, primitive, taking)                                                                            \
    HAND_OVER(name, primitive, , CHECK(write(ends[1], &number, sizeof number) > 0), taking,                            \
              (close(ends[0]), close(ends[1])))

static int is_ready_in_epoll(void)
{
    struct epoll_event event = {.events = EPOLLIN, .data.ptr = &byte};
    const int epoll = epoll_create1(0);
    return epoll_ctl(epoll, EPOLL_CTL_ADD, ends[0], &event) == 0 && epoll_wait(epoll, &event, 1, -1) == 1;
}

static int is_ready_in_select(void)
{
    fd_set readable;
    FD_ZERO(&readable);
    FD_SET(ends[0], &readable);
    return select(ends[0] + 1, &readable, NULL, NULL, NULL) == 1;
}

static int has_signal(void)
{
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGUSR1);
    return sigwaitinfo(&wanted, NULL) == SIGUSR1;
}

static int has_signal_on_descriptor(void)
{
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGUSR1);
    struct signalfd_siginfo info;
    return read(signalfd(-1, &wanted, 0), &info, sizeof info) > 0;
}

static void on_signal(int unused)
{
    (void)unused;
}

static int has_run_handler(void)
{
    sigset_t none;
    sigemptyset(&none);
    signal(SIGUSR1, on_signal);
    return sigsuspend(&none) != 0;
}

static int set_file_lock(int file, short type)
{
    return fcntl(file, F_OFD_SETLKW, &(struct flock){.l_type = type});
}

BY_MUTEX(lock, pthread_mutex_lock(&mutex))
BY_MUTEX(trylock, pthread_mutex_trylock(&mutex))
BY_MUTEX(timedlock, pthread_mutex_timedlock(&mutex, &far_off))
BY_RWLOCK(rdlock, pthread_rwlock_rdlock(&rwlock))
BY_RWLOCK(tryrdlock, pthread_rwlock_tryrdlock(&rwlock))
BY_RWLOCK(timedrdlock, pthread_rwlock_timedrdlock(&rwlock, &far_off))
BY_RWLOCK(trywrlock, pthread_rwlock_trywrlock(&rwlock))
BY_RWLOCK(timedwrlock, pthread_rwlock_timedwrlock(&rwlock, &far_off))
BY_MTX(mtx_lock, mtx_lock(&standard_mutex))
BY_MTX(mtx_trylock, mtx_trylock(&standard_mutex))
BY_MTX(mtx_timedlock, mtx_timedlock(&standard_mutex, &far_off))
BY_SEMAPHORE(sem_wait, sem_wait(&semaphore))
BY_SEMAPHORE(sem_trywait, sem_trywait(&semaphore))
BY_SEMAPHORE(sem_timedwait, sem_timedwait(&semaphore, &far_off))
HAND_OVER(spin, "spin_lock", pthread_spin_lock(&spin), pthread_spin_unlock(&spin), pthread_spin_trylock(&spin) == 0,
          pthread_spin_unlock(&spin))
HAND_OVER(flockfile, "stream", flockfile(stdin), funlockfile(stdin), ftrylockfile(stdin) == 0, funlockfile(stdin))
BY_CHANNEL(pipe, "pipe", read(ends[0], &byte, 1) == 1)
BY_CHANNEL(socket, "socket", recv(ends[0], &byte, 1, 0) == 1)
BY_CHANNEL(eventfd, "eventfd", read(ends[0], &number, sizeof number) > 0)
BY_CHANNEL(poll, "pipe", poll(&(struct pollfd){.fd = ends[0], .events = POLLIN}, 1, -1) == 1)
BY_CHANNEL(select, "pipe", is_ready_in_select())
BY_CHANNEL(epoll, "eventfd", is_ready_in_epoll())
HAND_OVER(close, "pipe", , close(ends[1]), read(ends[0], &byte, 1) == 0, close(ends[0]))
HAND_OVER(signal, "signal", , kill(getpid(), SIGUSR1), has_signal(), )
HAND_OVER(signalfd, "signal", , kill(getpid(), SIGUSR1), has_signal_on_descriptor(), )
HAND_OVER(handler, "signal", , kill(getpid(), SIGUSR1), has_run_handler(), )
HAND_OVER(fcntl, "file_lock", set_file_lock(ends[1], F_WRLCK), set_file_lock(ends[1], F_UNLCK),
          set_file_lock(ends[0], F_WRLCK) == 0, )
HAND_OVER(message, "message_queue", , msgsnd(set, &(long){1}, 0, 0), msgrcv(set, &(long){0}, 0, 0, 0) == 0,
          msgctl(set, IPC_RMID, NULL))
HAND_OVER(flock, "file_lock", flock(ends[1], LOCK_EX), flock(ends[1], LOCK_UN), flock(ends[0], LOCK_EX) == 0, )
HAND_OVER(semop, "semaphore_set", , semop(set, &(struct sembuf){.sem_op = 1}, 1),
          semop(set, &(struct sembuf){.sem_op = -1}, 1) == 0, semctl(set, 0, IPC_RMID))

static void give_at_barrier(void)
{
    give();
    pthread_barrier_wait(&barrier);
}

static void by_barrier(void)
{
    start(give_at_barrier);
    pthread_barrier_wait(&barrier);
    take_and_join("barrier", "barrier");
}

static pthread_once_t once = PTHREAD_ONCE_INIT;
static once_flag standard_once = ONCE_FLAG_INIT;

static void give_slowly(void)
{
    *step = 1;
    usleep(20000);
    give();
}

static void give_once(void)
{
    pthread_once(&once, give_slowly);
}

static void give_by_call_once(void)
{
    call_once(&standard_once, give);
}

static void by_once(void)
{
    start(give_once);
    await_step(1);
    pthread_once(&once, abort);
    take_and_join("pthread_once", "once");
    run_to_end(give_by_call_once);
    call_once(&standard_once, abort);
    take_and_join("call_once", "once");
}

static void give_and_signal(void)
{
    pthread_mutex_lock(&mutex);
    give();
    *step = 1;
    pthread_cond_signal(&condition);
    pthread_mutex_unlock(&mutex);
}

static void give_in_silence(void)
{
    pthread_mutex_lock(&mutex);
    give();
    *step = 1;
    pthread_mutex_unlock(&mutex);
}

static void by_wait(const char *name, void (*giver)(void), const struct timespec *until)
{
    pthread_mutex_lock(&mutex);
    start(giver);
    while (*step == 0) {
        until != NULL ? pthread_cond_timedwait(&condition, &mutex, until) : pthread_cond_wait(&condition, &mutex);
    }
    take_and_join(name, "mutex");
    pthread_mutex_unlock(&mutex);
}

static cnd_t standard_condition;

static void give_and_broadcast(void)
{
    mtx_lock(&standard_mutex);
    give();
    *step = 1;
    cnd_broadcast(&standard_condition);
    mtx_unlock(&standard_mutex);
}

static void by_standard_wait(void)
{
    cnd_init(&standard_condition);
    mtx_lock(&standard_mutex);
    start(give_and_broadcast);
    while (*step == 0) {
        cnd_wait(&standard_condition, &standard_mutex);
    }
    take_and_join("cnd_wait", "mutex");
    mtx_unlock(&standard_mutex);
}

static void by_timeout(void)
{
    pthread_mutex_lock(&mutex);
    start(give_in_silence);
    while (*step == 0) {
        struct timespec soon;
        clock_gettime(CLOCK_REALTIME, &soon);
        soon.tv_nsec = soon.tv_nsec < 998000000 ? soon.tv_nsec + 1000000 : soon.tv_nsec;
        CHECK(pthread_cond_timedwait(&condition, &mutex, &soon) == ETIMEDOUT);
    }
    take_and_join("timeout", "mutex");
    pthread_mutex_unlock(&mutex);
}

static void take_and_unlock(void *unused)
{
    (void)unused;
    take("cancellation", "mutex");
    pthread_mutex_unlock(&mutex);
}

static void wait_for_ever(void)
{
    pthread_mutex_lock(&mutex);
    pthread_cleanup_push(take_and_unlock, NULL);
    for (*step = 1;;) {
        pthread_cond_wait(&condition, &mutex);
    }
    pthread_cleanup_pop(0);
}

static void by_cancellation(void)
{
    start(wait_for_ever);
    await_step(1);
    pthread_mutex_lock(&mutex);
    give();
    pthread_mutex_unlock(&mutex);
    CHECK(pthread_cancel(helper) == 0 && pthread_join(helper, NULL) == 0);
    way++;
}

static int give_and_return(void *unused)
{
    (void)unused;
    give();
    return 0;
}

static void take_and_go_on(const char *name, const char *primitive)
{
    take(name, primitive);
    way++;
}

static void take_at_start(void)
{
    take("create", "thread");
}

static void by_threads(void)
{
    give();
    start(take_at_start);
    CHECK(pthread_join(helper, NULL) == 0);
    way++;
    start(give);
    CHECK(pthread_join(helper, NULL) == 0);
    take_and_go_on("join", "thread");
    start(give);
    CHECK(pthread_timedjoin_np(helper, NULL, &far_off) == 0);
    take_and_go_on("timedjoin", "thread");
    start(give);
    while (pthread_tryjoin_np(helper, NULL) != 0) {
        sched_yield();
    }
    take_and_go_on("tryjoin", "thread");
    thrd_t thread;
    CHECK(thrd_create(&thread, give_and_return, NULL) == thrd_success && thrd_join(thread, NULL) == thrd_success);
    take_and_go_on("thrd_join", "thread");
}

static atomic_int word;

static void give_by_store(void)
{
    give();
    atomic_store_explicit(&word, 1, memory_order_release);
}

/* One futex call makes the word known, and then a plain store and load are enough. */
static void by_own_word(void)
{
    syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1);
    start(give_by_store);
    while (atomic_load_explicit(&word, memory_order_acquire) == 0) {
        sched_yield();
    }
    take_and_join("word", "futex");
}

static void by_processes(void)
{
    give();
    if (fork() == 0) {
        take_and_go_on("fork", "process");
        give();
        _exit(0);
    }
    way++;
    CHECK(wait(NULL) > 0);
    take_and_go_on("wait", "process");

    /* The two processes have the mutex at different addresses. */
    const int file = memfd_create("mutex", 0);
    CHECK(ftruncate(file, PAGE) == 0);
    pthread_mutex_t *own = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutex_init(own, &attributes);
    *step = 0;
    if (fork() == 0) {
        pthread_mutex_t *other = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
        pthread_mutex_lock(other);
        give();
        pthread_mutex_unlock(other);
        *step = 1;
        _exit(0);
    }
    await_step(1);
    pthread_mutex_lock(own);
    take_and_go_on("shared", "mutex");
    pthread_mutex_unlock(own);
    CHECK(wait(NULL) > 0);

    if (fork() == 0) {
        give();
        _exit(0);
    }
    CHECK(waitid(P_ALL, 0, &(siginfo_t){0}, WEXITED) == 0);
    take_and_go_on("waitid", "process");
}

static void connect_ends(void *address, socklen_t length)
{
    struct sockaddr *name = address;
    const int listener = socket(name->sa_family, SOCK_STREAM, 0);
    ends[1] = socket(name->sa_family, SOCK_STREAM, 0);
    CHECK(bind(listener, name, length) == 0 && getsockname(listener, name, &length) == 0 && listen(listener, 1) == 0 &&
          connect(ends[1], name, length) == 0);
    ends[0] = accept(listener, NULL, NULL);
    close(listener);
}

static int lingering;

static void *close_slowly(void *unused)
{
    close(lingering);
    return unused;
}

/* The pipe gets the number of a socket whose close has yet to return, since its peer has not read. */
static void by_reused_number(void)
{
    connect_ends(&(struct sockaddr_in){.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}},
                 sizeof(struct sockaddr_in));
    const int peer = ends[0];
    lingering = ends[1];
    static char filler[1 << 16];
    while (send(lingering, filler, sizeof filler, MSG_DONTWAIT) > 0) {
    }
    setsockopt(lingering, SOL_SOCKET, SO_LINGER, &(struct linger){1, 60}, sizeof(struct linger));
    CHECK(pipe(ends) == 0);
    pthread_t closer;
    CHECK(pthread_create(&closer, NULL, close_slowly, NULL) == 0);
    while (fcntl(lingering, F_GETFD) >= 0) {
        sched_yield();
    }
    ends[1] = fcntl(ends[1], F_DUPFD, lingering);
    by_pipe();
    while (read(peer, filler, sizeof filler) > 0) {
    }
    pthread_join(closer, NULL);
}

static void by_descriptors(void)
{
    void (*const with_pipe[])(void) = {by_pipe, by_poll, by_select, by_close};
    for (size_t i = 0; i < sizeof with_pipe / sizeof *with_pipe; i++) {
        CHECK(pipe(ends) == 0);
        with_pipe[i]();
    }
    for (int i = 0; i < 2; i++) {
        ends[0] = eventfd(0, 0);
        ends[1] = dup(ends[0]);
        (i == 0 ? by_eventfd : by_epoll)();
    }
    CHECK(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) == 0);
    by_socket();
    connect_ends(&(struct sockaddr_un){AF_UNIX, "socket"}, sizeof(struct sockaddr_un));
    unlink("socket");
    by_socket();
    connect_ends(&(struct sockaddr_in){.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}},
                 sizeof(struct sockaddr_in));
    by_socket();
    ends[0] = open("file", O_CREAT | O_RDWR, 0600);
    ends[1] = open("file", O_RDWR);
    by_flock(), by_fcntl(), by_reused_number();
}

#ifdef __GLIBC__
int first_cond_wait(pthread_cond_t *, pthread_mutex_t *);
int first_cond_signal(pthread_cond_t *);
#ifndef STATIC
__asm__(".symver first_cond_wait, pthread_cond_wait@GLIBC_2.2.5; "
        ".symver first_cond_signal, pthread_cond_signal@GLIBC_2.2.5");

static pthread_cond_t first_condition;

static void give_and_signal_as_at_first(void)
{
    give_in_silence();
    first_cond_signal(&first_condition);
}

static void by_first_version(void)
{
    pthread_mutex_lock(&mutex);
    start(give_and_signal_as_at_first);
    while (*step == 0) {
        first_cond_wait(&first_condition, &mutex);
    }
    take_and_join("old_version", "mutex");
    pthread_mutex_unlock(&mutex);
}
#endif

BY_MUTEX(clocklock, pthread_mutex_clocklock(&mutex, CLOCK_MONOTONIC, &far_off))
BY_RWLOCK(clockrdlock, pthread_rwlock_clockrdlock(&rwlock, CLOCK_MONOTONIC, &far_off))
BY_RWLOCK(clockwrlock, pthread_rwlock_clockwrlock(&rwlock, CLOCK_MONOTONIC, &far_off))
BY_SEMAPHORE(sem_clockwait, sem_clockwait(&semaphore, CLOCK_MONOTONIC, &far_off))

static void by_glibc_alone(void)
{
    pthread_mutex_lock(&mutex);
    start(give_and_signal);
    while (*step == 0) {
        pthread_cond_clockwait(&condition, &mutex, CLOCK_MONOTONIC, &far_off);
    }
    take_and_join("clockwait", "mutex");
    pthread_mutex_unlock(&mutex);
    by_clocklock(), by_clockrdlock(), by_clockwrlock(), by_sem_clockwait();
#ifndef STATIC
    by_first_version();
#endif
    start(give);
    CHECK(pthread_clockjoin_np(helper, NULL, CLOCK_MONOTONIC, &far_off) == 0);
    take_and_go_on("clockjoin", "thread");

    static char stack[1 << 16] __attribute__((aligned(16)));
    static atomic_int id = 1;
    CHECK(clone(give_and_return, stack + sizeof stack,
                CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD | CLONE_CHILD_CLEARTID, NULL, NULL,
                NULL, &id) > 0);
    while (id != 0) {
        sched_yield();
    }
    take_and_go_on("clone", "futex");
}
#endif

int main(void)
{
    step = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    values = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &blocked, NULL);
    pthread_spin_init(&spin, 0);
    pthread_barrier_init(&barrier, NULL, 2);
    mtx_init(&standard_mutex, mtx_timed);
    sem_init(&semaphore, 0, 0);

    by_lock(), by_trylock(), by_timedlock(), by_spin(), by_flockfile();
    by_rdlock(), by_tryrdlock(), by_timedrdlock(), by_trywrlock(), by_timedwrlock();
    by_mtx_lock(), by_mtx_trylock(), by_mtx_timedlock();
    by_sem_wait(), by_sem_trywait(), by_sem_timedwait();
    by_barrier(), by_once(), by_threads(), by_own_word(), by_standard_wait();
    by_signal(), by_signalfd(), by_handler();
    by_wait("cond_wait", give_and_signal, NULL);
    by_wait("cond_timedwait", give_and_signal, &far_off);
    by_timeout(), by_cancellation(), by_descriptors(), by_processes();
    set = semget(IPC_PRIVATE, 1, 0600);
    by_semop();
    set = msgget(IPC_PRIVATE, 0600);
    by_message();
#ifdef __GLIBC__
    by_glibc_alone();
#endif
    return 0;
}
