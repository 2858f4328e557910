/* Uses every annotation of release 0.1.0. Later releases must build and record it as it stands. */
#include <ichnaea.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define APART __attribute__((noinline))

struct account {
    char owner[8];
    volatile int balance;
};

struct entry {
    volatile long amount;
};

struct account account ICHNAEA_ISOLATE_GLOBAL;
struct entry *newest;
static struct entry pool[4];
static volatile size_t pool_used;

static APART void deposit(int amount)
{
    const int balance = account.balance;
    account.balance = balance + amount;
}

static APART struct entry *take_entry(void)
{
    ICHNAEA_MARK_ALLOC_CHK(sizeof(struct entry), struct entry *);
    return &pool[pool_used++];
}

static APART void book(long amount)
{
    newest = take_entry();
    __asm__ __volatile__("" ::: "memory");
    newest->amount = amount;
}

static APART int audit(void)
{
    ICHNAEA_LOCAL(int, total);
    *(volatile int *)total = account.balance;
    return *(volatile int *)total;
}

static APART void read_owner(void)
{
    int ends[2];
    if (pipe(ends) != 0 || write(ends[1], "shop", 4) != 4 || read(ends[0], account.owner, 4) != 4) {
        exit(1);
    }
}

int main(void)
{
    int failed = 0;
    if (ichnaea_register_obj) {
        failed |= ichnaea_register_object(&account, sizeof account, "account", "struct account");
    }
    read_owner();
    deposit(10);
    failed |= ichnaea_mark("opened");

    failed |= ichnaea_pause();
    failed |= account.balance != 10;
    failed |= ichnaea_resume();

    ICHNAEA_MARK_PTR(newest);
    book(7);
    const int total = audit();
    failed |= ichnaea_unregister_object(&account);
    deposit(1);
    printf("%s has %d\n", account.owner, total);
    return failed != 0;
}
