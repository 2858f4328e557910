/*
 * Sites that mostly reach neighbours through a pointer keep their registers and flags under a storm of signals, and
 * still see the object, also when they only overlap its edge or it is new.
 *
 * record: -w page.watched
 */
#include "expect.h"

enum { WARM = 3000, LAPS = 3 };

struct {
    char before[64];
    long watched;
    long after;
    long later;
} page __attribute__((aligned(PAGE)));

HANDLER(ignore)
{
}

/* Uses the registers that a stub borrows, as address and as data, and the carry across the instruction. */
static NOINLINE long add_with_carry(void *address, long amount)
{
    long carry = 0;
    long kept = 77;
    __asm__ volatile("stc\nadcq %%rcx, (%%rdi)\nsetc %b1\nnop\nnop"
                     : "+c"(amount), "+a"(carry), "+D"(address), "+S"(kept)
                     :
                     : "memory", "cc");
    CHECK(kept == 77 && carry == 0);
    return amount;
}

static NOINLINE long load(const void *address)
{
    __asm__ volatile("movq (%%rcx), %%rcx\nnop\nnop" : "+c"(address) : : "memory");
    return (long)address;
}

static void warm_up(long *neighbour)
{
    long elsewhere = 0;
    const long start = load(neighbour);
    for (long i = 1; i <= WARM; i++) {
        CHECK(add_with_carry(neighbour, 1) == 1 && load(neighbour) == start + 2 * i);
        CHECK(add_with_carry(&elsewhere, 0) == 0 && load(&elsewhere) == i);
    }
}

int main(void)
{
    handle(SIGALRM, ignore, SA_RESTART);
    ualarm(200, 200);
    for (long lap = 1; lap <= LAPS; lap++) {
        warm_up(&page.after);
        warm_up(&page.later);
        add_with_carry(&page.watched, 9);
        EXPECT("update page.watched new=%ld", 10 * lap);
        CHECK(load(&page.before[56]) == 0 && load(&page.before[57]) == 10 * lap << 56);
        EXPECT("read page.watched offset=0 size=1");
    }
    watch(&page.later, sizeof page.later, "later");
    add_with_carry(&page.later, 0);
    EXPECT("update later old=%d", 2 * WARM * LAPS);
    ualarm(0, 0);
    return 0;
}
