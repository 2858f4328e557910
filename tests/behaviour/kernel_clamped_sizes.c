/*
 * A size that the caller overstates does not reach the object behind the argument.
 *
 * record: -w all.secret
 */
#include "expect.h"

#include <sched.h>
#include <sys/select.h>
#include <sys/socket.h>

struct {
    union {
        fd_set descriptors;
        cpu_set_t processors[8];
        int option;
    };
    char secret[16];
} all;

int main(void)
{
    const int socket_fd = socket(AF_UNIX, SOCK_STREAM, 0);
    for (int i = 0; i < ROUNDS; i++) {
        FD_ZERO(&all.descriptors);
        FD_SET(STDOUT_FILENO, &all.descriptors);
        CHECK(syscall(SYS_select, 8 * sizeof all, NULL, &all.descriptors, NULL, &(struct timeval){0}) >= 0);
        CHECK(sched_getaffinity(0, sizeof all.processors, all.processors) == 0);
        CHECK(syscall(SYS_sched_setaffinity, 0, sizeof all, &all) == 0);
        CHECK(setsockopt(socket_fd, SOL_SOCKET, SO_KEEPALIVE, &all, sizeof all) == 0);
    }
    EXPECT_TOTAL(0, "access all.secret");
    return 0;
}
