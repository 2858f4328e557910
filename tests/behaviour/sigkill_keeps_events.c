/*
 * What was logged survives SIGKILL. There are no last contents to verify, and that is nobody's fault.
 *
 * record: -w counter
 * status: 137
 * info: verified=false
 */
#include "expect.h"

volatile int counter;

int main(void)
{
    EXPECT_TOTAL(5000, "write counter");
    for (int i = 0; i < 5000; i++)
        counter = i;
    return raise(SIGKILL);
}
