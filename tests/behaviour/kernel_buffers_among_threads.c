/*
 * The kernel reaches buffers in, beside and across the edges of a page that other threads are using, whether they are
 * flat or lie behind a vector or a message. A short transfer leaves the rest of its buffer alone.
 *
 * record: --depth 1
 * varies: count
 * glibc: musl copies a msghdr before it gives it to the kernel
 */
#include "company.h"

#include <sys/socket.h>
#include <sys/uio.h>

enum { SIZE = 16, ROOM = 24 };
enum form { FLAT, VECTOR, MESSAGE, BATCH, FORMS };

static int ends[2];

static long transfer(enum form form, bool sends, char *buffer, size_t size)
{
    struct iovec vector[] = {{NULL, 0}, {buffer, size}};
    struct mmsghdr batch = {.msg_hdr = {.msg_iov = vector, .msg_iovlen = LENGTH(vector)}};
    switch (form) {
    case FLAT:
        return sends ? write(ends[0], buffer, size) : read(ends[1], buffer, size);
    case VECTOR:
        return sends ? writev(ends[0], vector, LENGTH(vector)) : readv(ends[1], vector, LENGTH(vector));
    case MESSAGE:
        return sends ? sendmsg(ends[0], &batch.msg_hdr, 0) : recvmsg(ends[1], &batch.msg_hdr, 0);
    default:
        CHECK((sends ? sendmmsg(ends[0], &batch, 1, 0) : recvmmsg(ends[1], &batch, 1, 0, NULL)) == 1);
        return batch.msg_len;
    }
}

static void exchange(enum form form, const char *page, char *buffer, char letter)
{
    static const char *const receivers[FORMS] = {"via=*:read", "via=*:readv", "via=*:recvmsg", "via=*:recvmmsg"};
    static const char *const senders[FORMS] = {"via=*:write", "via=*:writev", "via=*:sendmsg", "via=*:sendmmsg"};
    char wanted[ROOM];
    copy_aside(wanted, buffer, ROOM);
    for (int i = 0; i < SIZE; i++)
        wanted[i] = (char)(letter + i);
    CHECK(write(ends[0], wanted, SIZE) == SIZE && transfer(form, false, buffer, ROOM) == SIZE);
    CHECK(holds(buffer, wanted, ROOM));
    expect_at_edge("write", page, buffer, SIZE, receivers[form]);

    char echo[ROOM];
    CHECK(transfer(form, true, buffer, SIZE) == SIZE && read(ends[1], echo, ROOM) == SIZE);
    CHECK(memcmp(echo, wanted, SIZE) == 0);
    expect_at_edge("read", page, buffer, SIZE, senders[form]);
}

int main(void)
{
    const int offsets[] = {-7, 40, 1024, PAGE - 9, PAGE - SIZE, -SIZE};
    CHECK(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) == 0);
    char *page = company_start_between_edges();
    for (int i = 0; i < ROUNDS * FORMS; i++) {
        for (size_t j = 0; j < LENGTH(offsets); j++)
            exchange(i % FORMS, page, page + offsets[j], (char)(i + j));
        company_await();
    }
    company_stop();
    ALLOW("read stack=copy_aside");
    return 0;
}
