/*
 * What a call writes although it fails is that call's write.
 *
 * record: -w length -w ends
 */
#include "expect.h"

#include <grp.h>
#include <sys/socket.h>

socklen_t length = 4;
int ends[2];

int main(void)
{
    enum { NO_SUCH_TYPE = 15 };
    int pair[2];
    gid_t groups[] = {1, 2, 3};
    CHECK(socketpair(AF_INET, SOCK_STREAM, 0, ends) == -1);
    EXPECT("write ends size=8 via=syscall:socketpair");
    /* No row foresees this one. The descriptors are others, so the comparison finds them. */
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
    CHECK(socketpair(AF_UNIX, NO_SUCH_TYPE, 0, ends) == -1 && errno == EINVAL);
    EXPECT("write ends via=syscall:socketpair");

    skip_unless(setgroups(LENGTH(groups), groups) == 0, "no right to set groups");
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
    CHECK(getsockopt(pair[0], SOL_SOCKET, SO_PEERGROUPS, groups, &length) == -1 && errno == ERANGE);
    EXPECT("read length value=4 via=syscall:getsockopt");
    EXPECT("write length old=4 new=12 via=syscall:getsockopt");
    return 0;
}
