/* Accesses for --stall to choose among. The argument names a way of using `account`. */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define OUTLINED __attribute__((noinline))

enum { ROUNDS = 20000, PATIENT_ROUNDS = 200 };

struct account {
    volatile long cents;
    atomic_long visits;
    volatile long neighbour;
    char note[40];
};

_Alignas(64) struct account account;
struct account *volatile shared;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool is_over;
static atomic_long alarms;

OUTLINED static void deposit(struct account *to)
{
    to->cents = to->cents + 1;
}

static void *deposit_with_lock(void *unused)
{
    for (int i = 0; i < ROUNDS; i++) {
        pthread_mutex_lock(&lock);
        deposit(&account);
        pthread_mutex_unlock(&lock);
        account.visits++;
    }
    return unused;
}

OUTLINED static void deposit_once(void)
{
    deposit(&account);
    __asm__ volatile("");
}

static void *deposit_for_ever(void *unused)
{
    while (!is_over) {
        deposit(&account);
        usleep(50);
    }
    return unused;
}

static void *idle(void *unused)
{
    while (!is_over) {
        usleep(1000);
    }
    return unused;
}

static void race_patiently(struct account *on)
{
    for (int i = 0; i < PATIENT_ROUNDS; i++) {
        deposit(on);
        usleep(200);
    }
}

static void use_beside_idle_thread(void)
{
    deposit_with_lock(NULL);
    deposit_once();
    account.neighbour = 1;
    char *note = account.note;
    size_t size = sizeof account.note;
    __asm__ volatile("rep stosb" : "+D"(note), "+c"(size) : "a"('x') : "memory");
}

static void count_alarm(int number)
{
    (void)number;
    alarms++;
}

static void deposit_among_signals(void)
{
    const struct itimerval often = {{.tv_usec = 500}, {.tv_usec = 500}};
    signal(SIGALRM, count_alarm);
    setitimer(ITIMER_REAL, &often, NULL);
    deposit_with_lock(NULL);
    while (alarms == 0) {
    }
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
}

static int race_with_child(void)
{
    struct account *mapped = mmap(NULL, sizeof *mapped, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    shared = mapped;
    const pid_t child = fork();
    /* Neither starts before the other is there. */
    for (mapped->visits++; mapped->visits < 2;) {
        usleep(100);
    }
    race_patiently(mapped);
    return child == 0 ? 0 : wait(NULL) != child;
}

int main(int count, char **arguments)
{
    const char *way = count > 1 ? arguments[1] : "";
    pthread_t other;
    if (strcmp(way, "alone") == 0) {
        deposit_with_lock(NULL);
        return 0;
    }
    if (strcmp(way, "processes") == 0) {
        return race_with_child();
    }
    if (strcmp(way, "idle") == 0) {
        pthread_create(&other, NULL, idle, NULL);
        use_beside_idle_thread();
    } else if (strcmp(way, "race") == 0) {
        pthread_create(&other, NULL, deposit_for_ever, NULL);
        race_patiently(&account);
    } else {
        pthread_create(&other, NULL, deposit_with_lock, NULL);
        deposit_among_signals();
    }
    is_over = true;
    pthread_join(other, NULL);
    printf("%ld\n", account.cents);
    return 0;
}
