/*
 * An interrupted sleep writes the time that was left.
 *
 * record: -w left
 * varies: values
 */
#include "expect.h"

#include <time.h>

struct timespec left;

HANDLER(wake)
{
}

int main(void)
{
    handle(SIGALRM, wake, SA_RESTART);
    CHECK(nanosleep(&(struct timespec){0, 1000}, &left) == 0);
    ualarm(5000, 5000);
    CHECK(nanosleep(&(struct timespec){100, 0}, &left) == -1 && errno == EINTR);
    ualarm(0, 0);
    EXPECT("write left offset=0 size=16 via=syscall:*nanosleep");
    return 0;
}
