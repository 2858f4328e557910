/* A futex lock that two threads use in turn, before and after its first futex call. `unguarded` has no lock. */
#include "turns.h"

#include <linux/futex.h>
#include <sys/syscall.h>

volatile int guarded;
volatile int unguarded;

static int word;

static STEP void bump(volatile int *counter)
{
    (*counter)++;
}

static void bump_under_lock(void)
{
    require(__atomic_exchange_n(&word, 1, __ATOMIC_ACQUIRE) == 0);
    bump(&guarded);
    __atomic_store_n(&word, 0, __ATOMIC_RELEASE);
}

static void *run_first(void *unused)
{
    bump(&unguarded);
    bump_under_lock();
    pass_turn(1);
    await_turn(2);
    bump_under_lock();
    pass_turn(3);
    return unused;
}

static void *run_second(void *unused)
{
    await_turn(1);
    bump(&unguarded);
    bump_under_lock();
    syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
    bump_under_lock();
    pass_turn(2);
    await_turn(3);
    return unused;
}

int main(void)
{
    run_both(run_first, run_second, NULL);
    return 0;
}
