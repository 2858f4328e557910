/*
 * readv, sendmsg and recvmmsg reach buffers through their vectors, which they read too.
 *
 * record: -w data -w vector
 * varies: values
 */
#include "expect.h"

#include <sys/socket.h>
#include <sys/uio.h>

char data[64];
struct iovec vector[2] = {{data, 4}, {data + 32, 16}};

int main(void)
{
    int ends[2];
    CHECK(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) == 0);
    for (int i = 0; i < ROUNDS; i++) {
        CHECK(write(ends[0], "abcdefg", 7) == 7 && readv(ends[1], vector, 2) == 7);
        EXPECT("read vector offset=0 size=32 via=syscall:readv");
        EXPECT("write data offset=0 size=4 new=text:abcd via=syscall:readv");
        EXPECT("write data offset=32 size=3 new=text:efg via=syscall:readv");

        CHECK(sendmsg(ends[0], &(struct msghdr){.msg_iov = vector, .msg_iovlen = 1}, 0) == 4);
        EXPECT("read vector offset=0 size=16 via=syscall:sendmsg");
        EXPECT("read data offset=0 size=4 value=text:abcd via=syscall:sendmsg");

        struct mmsghdr batch[2] = {{.msg_hdr = {.msg_iov = vector + 1, .msg_iovlen = 1}},
                                   {.msg_hdr = {.msg_iov = vector, .msg_iovlen = 1}}};
        CHECK(recvmmsg(ends[1], batch, 2, MSG_DONTWAIT, NULL) == 1);
        EXPECT("read vector offset=16 size=16 via=syscall:recvmmsg");
        EXPECT("read vector offset=0 size=16 via=syscall:recvmmsg"); /* before it finds no second message */
        EXPECT("write data offset=32 size=4 new=text:abcd via=syscall:recvmmsg");
    }
    return 0;
}
