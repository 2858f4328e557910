/*
 * A registered local is watched in place, so a callee's overflow into it is caught; what uses the stack after its frame
 * has ended is not.
 *
 * compile: -fno-stack-protector
 */
#include "expect.h"

static NOINLINE void fill(volatile char *bytes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        bytes[i] = 'A';
}

static NOINLINE void serve(int depth)
{
    volatile struct {
        char name[8];
        int allowed;
    } request = {"", 0};
    watch(&request.allowed, sizeof request.allowed, "allowed");
    EXPECT("watch allowed address=%p", (void *)&request.allowed);
    if (depth > 0)
        serve(depth - 1);
    volatile size_t too_many = sizeof request.name + 1;
    fill(request.name, too_many);
    EXPECT("write allowed offset=0 size=1 old=0 new=text:A stack=fill*,serve");
    EXPECT("unwatch allowed address=%p", (void *)&request.allowed);
}

static NOINLINE void reuse_the_stack(void)
{
    volatile char scratch[512];
    fill(scratch, sizeof scratch);
}

int main(void)
{
    for (int i = 0; i < ROUNDS; i++) {
        serve(i % 3);
        reuse_the_stack();
    }
    return 0;
}
