/*
 * The guard holds after siglongjmp out of a handler, also out of a real fault at a watched site and out of a
 * blocked read into an object.
 *
 * record: -w counter
 * varies: count
 */
#include "expect.h"

#include <setjmp.h>

volatile int counter;
static sigjmp_buf escape;
static int ends[2];

HANDLER(leave)
{
    siglongjmp(escape, 1);
}

static NOINLINE void store(volatile int *place, int value)
{
    *place = value;
}

static void escape_from(int way)
{
    if (sigsetjmp(escape, 1))
        return;
    if (way == 0) {
        store((int *)PAGE, 0);
    } else if (way == 1) {
        raise(SIGALRM);
    } else {
        ualarm(1000, 0);
        CHECK(read(ends[0], (int *)&counter, sizeof counter) > 0);
    }
    abort();
}

int main(void)
{
    CHECK(pipe(ends) == 0);
    handle(SIGSEGV, leave, 0);
    handle(SIGALRM, leave, 0);
    for (int i = 1; i <= 300; i++) {
        escape_from(i % 30 ? i % 2 : 2);
        store(&counter, i);
        EXPECT("write counter old=%d new=%d stack=store,main", i - 1, i);
    }
    return 0;
}
