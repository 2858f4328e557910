/*
 * Calls through the heap, a stack in the heap and wild pointers work as they do natively, with stubs for all of them.
 *
 * record: --misuse
 * compile: -fno-builtin -w
 * info: verified=false
 * history: none
 * traps: 1000
 * varies: values
 * glibc: musl has no makecontext or setcontext
 */
#include "misuse.h"

#include <setjmp.h>
#include <ucontext.h>

enum { STACK_BYTES = 1 << 16, CALLS = 2000 };

struct handler {
    long (*run)(long);
};

static struct handler *handler;
static ucontext_t outer;
static sigjmp_buf recovery;
static void *volatile fault_address;

static OPAQUE long twice(long number)
{
    return 2 * number;
}

static OPAQUE long call_through(const struct handler *through, long number)
{
    return through->run(number) + 1;
}

static void call_often(void)
{
    for (long i = 0; i < CALLS; i++)
        CHECK(call_through(handler, i) == 2 * i + 1);
}

HANDLER(on_fault)
{
    fault_address = info->si_addr;
    siglongjmp(recovery, 1);
}

static void *fault_of_read(const char *address)
{
    fault_address = &recovery;
    if (sigsetjmp(recovery, 1) == 0)
        peek(address);
    return fault_address;
}

int main(void)
{
    handler = (struct handler *)used(make(40), 40);
    handler->run = twice;
    call_often();

    ucontext_t inner;
    CHECK(getcontext(&inner) == 0);
    inner.uc_stack = (stack_t){.ss_sp = make(STACK_BYTES), .ss_size = STACK_BYTES};
    inner.uc_link = &outer;
    makecontext(&inner, call_often, 0);
    CHECK(swapcontext(&outer, &inner) == 0);

    handle(SIGSEGV, on_fault, 0);
    CHECK(fault_of_read((char *)16) == (void *)16);
    for (int bit = 47; bit < 63; bit++)
        CHECK(fault_of_read((char *)((uintptr_t)handler | UINT64_C(1) << 56 | UINT64_C(1) << bit)) == NULL);

    release(handler);
    CHECK(peek((char *)handler + 30) == 1);
    EXPECT("read heap freed=true offset=30");
    return 0;
}
