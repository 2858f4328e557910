/*
 * ICHNAEA_MARK_PTR follows a global or a local pointer, once however often it runs, for as long as the pointer lives.
 */
#include "expect.h"

struct account {
    int number;
    volatile int balance;
};

static struct account *shared;

static NOINLINE struct account *open_account(int number)
{
    struct account *account = (struct account *)calloc(2, sizeof *account);
    ICHNAEA_MARK_PTR(account);
    EXPECT("watch *account size=16 stack=...,open_account*");
    account[1].balance = number;
    EXPECT("write *account offset=12 new=%d field=*balance", number);
    EXPECT("unwatch *account");
    return account;
}

int main(void)
{
    for (int i = 0; i < ROUNDS; i++) {
        struct account *account = open_account(i);
        account->balance = -1;
        ICHNAEA_MARK_PTR(shared);
        shared = account;
        EXPECT("watch *shared size=16");
        account->balance = i;
        EXPECT("write *shared offset=4 old=-1 new=%d", i);
        free(account);
        EXPECT("unwatch *shared");
    }
    return 0;
}
