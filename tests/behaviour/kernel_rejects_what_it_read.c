/*
 * A write that fails, perhaps for what it holds, does not leave the object looking untouched.
 *
 * record: -w too_large
 * reason: may be missing.*write
 */
#include "expect.h"

#include <sys/eventfd.h>

uint64_t too_large;

int main(void)
{
    too_large = UINT64_MAX;
    EXPECT("write too_large");
    CHECK(write(eventfd(0, 0), &too_large, sizeof too_large) == -1 && errno == EINVAL);
    return 0;
}
