/* Takes locks as each line of its input says, and writes `counter` while it holds them. */
#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "line %d failed\n", __LINE__), _exit(1)))

struct account {
    long number;
    pthread_mutex_t lock;
    long cents;
} accounts[5], *current;

volatile long counter;
pthread_mutex_t plain = PTHREAD_MUTEX_INITIALIZER;
pthread_mutex_t recursive = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
pthread_mutex_t checking = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
pthread_mutex_t waited = PTHREAD_MUTEX_INITIALIZER;
pthread_mutex_t robust;
pthread_rwlock_t table = PTHREAD_RWLOCK_INITIALIZER;
pthread_cond_t wakeup = PTHREAD_COND_INITIALIZER;
atomic_int words[300];
static atomic_int is_waiting;
static pthread_t waiter;

static void write_under(pthread_mutex_t *mutex, long value)
{
    pthread_mutex_lock(mutex);
    counter = value;
    pthread_mutex_unlock(mutex);
}

static void in_thread(void *(*function)(void *), void *argument)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, function, argument) == 0 && pthread_join(thread, NULL) == 0);
}

__attribute__((noinline)) struct account *open_account(void)
{
    struct account *account = calloc(1, sizeof *account);
    __asm__ volatile("");
    return account;
}

static void use_names(long unused)
{
    (void)unused;
    current = calloc(1, sizeof *current);
    counter = 1;
    write_under(&plain, 2);
    pthread_rwlock_rdlock(&table);
    write_under(&accounts[3].lock, 3);
    pthread_rwlock_unlock(&table);
    write_under(&current->lock, 4);
    write_under(&open_account()->lock, 5);
    pthread_mutex_t local = PTHREAD_MUTEX_INITIALIZER;
    write_under(&local, 6);
    printf("%p ", (void *)&local);
}

static void pay(long cents)
{
    current = open_account();
    for (int i = 0; i < 2; i++) {
        pthread_mutex_lock(&current->lock);
        current->cents = cents;
        pthread_mutex_unlock(&current->lock);
    }
}

static void *lock_only(void *mutex)
{
    CHECK(pthread_mutex_lock(mutex) == 0);
    return NULL;
}

static void *unlock_only(void *mutex)
{
    CHECK(pthread_mutex_unlock(mutex) == (mutex == &checking ? EPERM : 0));
    return NULL;
}

static void use_kinds(long unused)
{
    (void)unused;
    pthread_mutex_lock(&recursive);
    write_under(&recursive, 1);
    counter = 2;
    pthread_mutex_unlock(&recursive);

    pthread_mutex_lock(&checking);
    CHECK(pthread_mutex_lock(&checking) == EDEADLK && pthread_mutex_trylock(&checking) != 0);
    in_thread(unlock_only, &checking);
    counter = 3;
    pthread_mutex_unlock(&checking);

    pthread_mutex_lock(&plain);
    in_thread(unlock_only, &plain);
    counter = 4;
    write_under(&plain, 5);
    counter = 6;

    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&robust, &attributes);
    in_thread(lock_only, &robust);
    CHECK(pthread_mutex_lock(&robust) == EOWNERDEAD && pthread_mutex_consistent(&robust) == 0);
    counter = 7;
    pthread_mutex_unlock(&robust);
}

static void fork_holding(long unused)
{
    (void)unused;
    pthread_mutex_lock(&plain);
    if (fork() == 0) {
        counter = 1;
        pthread_mutex_unlock(&plain);
        counter = 2;
        execlp("true", "true", NULL);
    }
    CHECK(wait(NULL) > 0);
    pthread_mutex_unlock(&plain);
}

/* As a child of fork does, which cannot unlock what its parent's thread has locked. */
static void renew(long unused)
{
    (void)unused;
    pthread_mutex_lock(&plain);
    pthread_mutex_lock(&recursive);
    pthread_mutex_init(&plain, NULL);
    recursive = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    write_under(&recursive, 1);
    counter = 2;
}

static void lock(long unused)
{
    (void)unused;
    pthread_mutex_lock(&plain);
}

static void unlock(long unused)
{
    (void)unused;
    pthread_mutex_unlock(&plain);
}

static void count(long times)
{
    while (times-- > 0) {
        counter = counter + 1;
    }
}

static void *count_under_lock(void *times)
{
    for (long i = 0; i < (long)times; i++) {
        pthread_mutex_lock(&plain);
        counter = i;
        pthread_mutex_unlock(&plain);
    }
    return NULL;
}

static void ignore(int number)
{
    (void)number;
}

static void start_ticking(void)
{
    signal(SIGALRM, ignore);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
}

/* The trap flag raises SIGTRAP at the function's entry. */
int call_with_signal(pthread_mutex_t *mutex, int (*function)(pthread_mutex_t *));
__asm__(".text; call_with_signal: pushf; orl $0x100, (%rsp); popf; jmp *%rsi");

static void end_stepping(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    ((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL] &= ~0x100;
}

/* The trap comes before the tracer has seen an unlock, and the timer's signal mostly afterwards. */
static void nest(long times)
{
    enum { DEPTH = 8 };
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = end_stepping, .sa_flags = SA_SIGINFO}, NULL);
    start_ticking();
    while (times-- > 0) {
        for (int i = 0; i < DEPTH; i++) {
            pthread_mutex_lock(&recursive);
        }
        for (int i = 0; i < DEPTH; i++) {
            if (times == 1) {
                call_with_signal(&recursive, pthread_mutex_unlock);
            } else {
                pthread_mutex_unlock(&recursive);
            }
        }
    }
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
}

static void contend(long times)
{
    start_ticking();
    pthread_t threads[3];
    for (int i = 0; i < 3; i++) {
        CHECK(pthread_create(&threads[i], NULL, count_under_lock, (void *)times) == 0);
    }
    for (int i = 0; i < 3; i++) {
        pthread_join(threads[i], NULL);
    }
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
}

static void *wait_and_write(void *unused)
{
    pthread_mutex_lock(&waited);
    for (is_waiting = 1; is_waiting;) {
        pthread_cond_wait(&wakeup, &waited);
    }
    counter = -1;
    pthread_mutex_unlock(&waited);
    return unused;
}

static void *block_and_write(void *unused)
{
    is_waiting = 1;
    write_under(&plain, -2);
    return unused;
}

static void start_waiter(long blocks)
{
    is_waiting = 0;
    CHECK(pthread_create(&waiter, NULL, blocks ? block_and_write : wait_and_write, NULL) == 0);
    while (!is_waiting || (blocks && plain.__data.__lock != 2)) {
        usleep(100);
    }
    pthread_mutex_lock(&waited);
    pthread_mutex_unlock(&waited);
}

static void end_waiter(long unused)
{
    (void)unused;
    pthread_mutex_lock(&waited);
    is_waiting = 0;
    pthread_cond_signal(&wakeup);
    pthread_mutex_unlock(&waited);
    pthread_join(waiter, NULL);
}

static void use_words(long how_many)
{
    for (long i = 0; i < how_many; i++) {
        syscall(SYS_futex, &words[i], FUTEX_WAIT_PRIVATE, 1, NULL);
    }
    atomic_int *word = &words[how_many - 1];
    atomic_exchange(word, 1);
    atomic_exchange(word, 1);
    atomic_store_explicit(word, 0, memory_order_release);
    for (int i = 0; i < 100; i++) {
        CHECK(*word == 0);
    }
}

static __attribute__((noinline)) void wait_in_frame(void)
{
    atomic_int words_in_frame[64] = {0};
    syscall(SYS_futex, &words_in_frame[31], FUTEX_WAIT_PRIVATE, 1, NULL);
}

/* Its calls push and pop every word of that frame. */
static void reuse_frame(long times)
{
    wait_in_frame();
    while (times-- > 0) {
        __asm__ volatile(".rept 128; push %%rax; .endr; .rept 128; pop %%rax; .endr" : : : "rax", "memory");
    }
    wait_in_frame();
}

static void churn(long how_many)
{
    pthread_mutex_t *locks = calloc((size_t)how_many, sizeof(pthread_mutex_t));
    for (long i = 0; i < how_many; i++) {
        write_under(&locks[i], i);
    }
    printf("%p ", (void *)locks);
    free(locks);
}

int main(void)
{
    static const struct {
        const char *name;
        void (*obey)(long);
    } orders[] = {{"names", use_names},   {"kinds", use_kinds}, {"fork", fork_holding}, {"lock", lock},
                  {"unlock", unlock},     {"count", count},     {"contend", contend},   {"waiter", start_waiter},
                  {"wake", end_waiter},   {"words", use_words}, {"churn", churn},       {"pay", pay},
                  {"frame", reuse_frame}, {"nest", nest},       {"renew", renew}};
    printf("ready %d\n", getpid());
    fflush(stdout);
    for (char line[64]; fgets(line, sizeof line, stdin) != NULL;) {
        const size_t length = strcspn(line, " \n");
        for (size_t i = 0; i < sizeof orders / sizeof *orders; i++) {
            if (strncmp(line, orders[i].name, length) == 0) {
                orders[i].obey(strtol(line + length, NULL, 10));
            }
        }
        puts("done");
        fflush(stdout);
    }
    return 0;
}
