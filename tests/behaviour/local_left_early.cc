/*
 * The watch on a local also ends when longjmp or an exception leaves its frame, but not while a coroutine runs.
 *
 * compile: -U_FORTIFY_SOURCE
 */
#include "expect.h"

#include <csetjmp>
#include <ucontext.h>

enum Way { BY_LONGJMP, BY_EXCEPTION };

static jmp_buf landing;
static ucontext_t outer, inner;
static volatile int *lent;

static NOINLINE void leave(Way way)
{
    if (way == BY_LONGJMP)
        longjmp(landing, 1); /* NOLINT(cert-err52-cpp): under test */
    throw 1;
}

static NOINLINE void registered(Way way)
{
    volatile int local = 0;
    watch(&local, sizeof local, "local");
    local = 1;
    EXPECT("watch local");
    EXPECT("write local new=1");
    EXPECT("unwatch local");
    leave(way);
}

static NOINLINE void isolated(Way way)
{
    ICHNAEA_LOCAL(volatile int, alone);
    *alone = 2;
    EXPECT("watch alone");
    EXPECT("write alone new=2");
    EXPECT("unwatch alone");
    leave(way);
}

/* Upwards, so that it reaches the local before the return address. */
static NOINLINE void reuse_the_stack()
{
    volatile char scratch[3 * PAGE];
    for (volatile char &byte : scratch)
        byte = 0;
}

static NOINLINE void try_leaving(void (*function)(Way), Way way)
{
    try {
        if (setjmp(landing) == 0) /* NOLINT(cert-err52-cpp): under test */
            function(way);
    } catch (int) {
        CHECK(way == BY_EXCEPTION);
    }
    reuse_the_stack();
}

static void borrow()
{
    *lent = 3;
}

static NOINLINE void lend(char *stack, size_t size)
{
    volatile int local = 0;
    watch(lent = &local, sizeof local, "lent");
    CHECK(getcontext(&inner) == 0);
    inner.uc_stack = stack_t{stack, 0, size};
    inner.uc_link = &outer;
    makecontext(&inner, borrow, 0);
    CHECK(swapcontext(&outer, &inner) == 0 && local == 3);
    lent = nullptr;
    EXPECT("watch lent");
    EXPECT("write lent new=3 stack=borrow*");
    EXPECT("read lent value=3");
    EXPECT("unwatch lent stack=lend*");
}

int main()
{
    for (const Way way : (const Way[]){BY_LONGJMP, BY_EXCEPTION}) {
        try_leaving(registered, way);
        try_leaving(isolated, way);
    }
    char stack_above_the_local[8 * PAGE];
    lend(stack_above_the_local, sizeof stack_above_the_local);
    return 0;
}
