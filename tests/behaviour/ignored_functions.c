/*
 * --ignore drops what happens below a function, inlined or not, and its writes are no fault in the verdict.
 *
 * record: -w counter --ignore 'noisy_*' --ignore folded --depth 2
 * history: none
 */
#include "expect.h"

volatile int counter;

static NOINLINE void store(int value)
{
    counter = value;
}
static NOINLINE void relay(int value)
{
    store(value);
}
static NOINLINE void noisy_caller(int value)
{
    relay(value + 100);
}
static inline __attribute__((always_inline)) void folded(int value)
{
    store(value + 200);
}

int main(void)
{
    for (int i = 1; i <= ROUNDS; i++) {
        noisy_caller(i);
        folded(i);
        store(i);
        EXPECT("write counter old=%d new=%d stack=store,main", i + 200, i);
    }
    noisy_caller(0);
    return 0;
}
