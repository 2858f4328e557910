/*
 * A stack of two frames names the call and its caller, whatever helpers glibc makes the system call in. Those differ
 * with one thread, with several, and with cancellation turned off.
 *
 * record: -w buffer --depth 2
 */
#include "expect.h"

#include <sys/socket.h>

char buffer[8];

static int ends[2];

static OPAQUE void exchange(void)
{
    for (int i = 0; i < ROUNDS; i++) {
        CHECK(write(ends[1], buffer, 4) == 4 && read(ends[0], buffer, 4) == 4);
        EXPECT("read buffer via=syscall:write stack=*write,exchange");
        EXPECT("write buffer via=syscall:read stack=*read,exchange");
        CHECK(send(ends[1], buffer, 4, 0) == 4 && recv(ends[0], buffer, 4, 0) == 4);
        EXPECT("read buffer via=syscall:sendto stack=*send*,exchange");
        EXPECT("write buffer via=syscall:recvfrom stack=*recv*,exchange");
    }
}

THREAD(exchange_in_thread)
{
    exchange();
    CHECK(pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL) == 0);
    exchange();
    return NULL;
}

int main(void)
{
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    exchange();
    join_thread(start_thread(exchange_in_thread, NULL));
    return 0;
}
