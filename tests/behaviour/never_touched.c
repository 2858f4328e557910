/*
 * An object with no accesses is reported as such.
 *
 * record: -w idle
 * summary: watched, never touched
 */
#include "expect.h"

int idle;

int main(void)
{
    EXPECT("watch idle size=4");
    EXPECT("unwatch idle size=4");
    return 0;
}
