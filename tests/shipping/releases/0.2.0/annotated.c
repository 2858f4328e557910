/* Uses every annotation of release 0.2.0, in two threads that share a lock and also race. Later releases must build and
 * record it as it stands. */
#include <ichnaea.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#define APART __attribute__((noinline))

struct account {
    char owner[8];
    volatile long cents;
    volatile int visits;
};

struct entry {
    volatile long cents;
};

struct account account ICHNAEA_ISOLATE_GLOBAL;
struct entry *volatile newest;
static pthread_mutex_t ledger_lock = PTHREAD_MUTEX_INITIALIZER;
/* It fixes the order of the racing stores, by a means that the trace does not show. */
static atomic_bool has_visited;

static APART void deposit(long cents)
{
    pthread_mutex_lock(&ledger_lock);
    const long before = account.cents;
    account.cents = before + cents;
    pthread_mutex_unlock(&ledger_lock);
    account.visits = (int)cents;
}

static void *visit(void *unused)
{
    deposit(250);
    atomic_store(&has_visited, 1);
    return unused;
}

static APART struct entry *next_entry(void)
{
    ICHNAEA_MARK_ALLOC_CHK(sizeof(struct entry), struct entry *);
    static struct entry journal[2];
    static volatile size_t used;
    return &journal[used++];
}

static APART void book(long cents)
{
    ICHNAEA_MARK_PTR(newest);
    newest = next_entry();
    newest->cents = cents;
}

static APART long audit(void)
{
    ICHNAEA_LOCAL(long, total);
    volatile long *sum = total;
    *sum = account.cents + newest->cents;
    return *sum;
}

static APART int read_owner(void)
{
    int pair[2];
    return socketpair(AF_UNIX, SOCK_STREAM, 0, pair) != 0 || write(pair[0], "caf\xc3\xa9", 5) != 5 ||
           read(pair[1], account.owner, 5) != 5;
}

int main(void)
{
    pthread_t visitor;
    if (ichnaea_register_object(&account, sizeof account, "account", "struct account") != 0 || read_owner() != 0 ||
        ichnaea_mark("opened") != 0 || pthread_create(&visitor, NULL, visit, NULL) != 0) {
        return EXIT_FAILURE;
    }
    while (!atomic_load(&has_visited)) {
    }
    deposit(-1);
    pthread_join(visitor, NULL);
    if (ichnaea_pause() != 0 || account.visits != -1 || ichnaea_resume() != 0) {
        return EXIT_FAILURE;
    }
    book(30);
    printf("%ld cents\n", audit());
    return ichnaea_unregister_object(&account) != 0;
}
