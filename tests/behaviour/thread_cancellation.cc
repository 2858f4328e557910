/*
 * Cancelling a thread that is blocked in a read into an object, or that spins on one, runs its destructors.
 *
 * record: -w buffer -w destroyed
 * varies: count
 */
#include "expect.h"

volatile char buffer[8];
volatile int destroyed;

static int ends[2];
static volatile pid_t started;

struct Witness {
    ~Witness()
    {
        destroyed = 1;
    }
};

static NOINLINE void spin()
{
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, nullptr); // NOLINT(cert-pos47-c): the case under test
    started = gettid();
    for (;;)
        buffer[0] = 1;
}

THREAD(block)
{
    const Witness witness;
    if (argument != nullptr)
        spin();
    started = gettid();
    CHECK(read(ends[0], const_cast<char *>(buffer), sizeof buffer) < 0);
    return nullptr;
}

int main()
{
    CHECK(pipe(ends) == 0);
    for (int i = 0; i < ROUNDS; i++) {
        const bool spins = i % 4 == 3;
        started = 0;
        destroyed = 0;
        const pthread_t thread = start_thread(block, spins ? ends : nullptr);
        while (started == 0)
            sched_yield();
        if (!spins)
            await_sleep(started);
        CHECK(pthread_cancel(thread) == 0 && join_thread(thread) == PTHREAD_CANCELED && destroyed == 1);
    }
    EXPECT_TOTAL(ROUNDS, "write destroyed new=1 stack=*~Witness*,block*");
    EXPECT_TOTAL(2 * ROUNDS, "access destroyed stack=main");
    ALLOW("write buffer stack=spin*");
    return 0;
}
