/*
 * The watch on a return address ends with its frame, so the next call's push is no access.
 *
 * compile: -fno-omit-frame-pointer
 * record: --writes
 * varies: values
 */
#include "expect.h"

#include <ichnaea.h>

static __attribute__((noinline)) void rewrite_return_address(void)
{
    void *volatile *slot = (void *volatile *)__builtin_frame_address(0) + 1;
    ichnaea_register_object(slot, sizeof *slot, "slot", NULL);
    *slot = __builtin_return_address(0);
}

int main(void)
{
    for (int i = 0; i < ROUNDS; i++) {
        rewrite_return_address();
        EXPECT("write slot stack=rewrite_return_address,main");
    }
    return 0;
}
