/*
 * A thread that is cancelled, or exits, inside traced functions runs its destructors, and the calls end.
 *
 * record: --call waiter --call body
 * varies: values
 */
#include "expect.h"

static volatile int destroyed;
static volatile pid_t started;

struct Witness {
    ~Witness()
    {
        destroyed = destroyed + 1;
    }
};

extern "C" OPAQUE void waiter(bool exits)
{
    const Witness witness;
    started = gettid();
    if (exits)
        pthread_exit(nullptr);
    pause();
}

extern "C" OPAQUE void *body(void *exits)
{
    const Witness witness;
    waiter(exits != nullptr);
    return exits;
}

int main()
{
    for (int i = 0; i < ROUNDS; i++) {
        started = 0;
        const pthread_t thread = start_thread(body, i % 2 != 0 ? &i : nullptr);
        while (started == 0)
            sched_yield();
        if (i % 2 == 0)
            CHECK(pthread_cancel(thread) == 0);
        CHECK(join_thread(thread) == (i % 2 == 0 ? PTHREAD_CANCELED : nullptr));
        CHECK(destroyed == 2 * (i + 1));
        EXPECT("call name=body");
        EXPECT("call name=waiter stack=waiter,body");
        EXPECT("return name=waiter unwound=true");
        EXPECT("return name=body unwound=true");
    }
    return 0;
}
