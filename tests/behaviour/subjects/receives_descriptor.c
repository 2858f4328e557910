/*
 * Arms the page of a recvmsg that has half of its bytes. A descriptor comes with the other half, and must arrive even
 * if the first call returns early. Each count goes to stderr.
 */
#include "../changes.h"

#include <sys/socket.h>

enum { HALF = 4 };

union control {
    struct cmsghdr header;
    char room[CMSG_SPACE(sizeof(int))];
};

static struct {
    char object;
    char buffer[2 * HALF];
} * page;
static int ends[2];

static void receive(void)
{
    union control control = {0};
    for (size_t total = 0; total < sizeof page->buffer;) {
        struct iovec rest = {page->buffer + total, sizeof page->buffer - total};
        struct msghdr message = {
            .msg_iov = &rest, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = sizeof control};
        const ssize_t size = recvmsg(ends[0], &message, MSG_WAITALL);
        CHECK(size > 0 && message.msg_flags == 0);
        dprintf(STDERR_FILENO, "received %zd\n", size);
        total += (size_t)size;
    }
    CHECK(memcmp(page->buffer, "aaaabbbb", sizeof page->buffer) == 0);
    CHECK(control.header.cmsg_type == SCM_RIGHTS && close(*(int *)CMSG_DATA(&control.header)) == 0);
}

int main(void)
{
    page = map_pages(1);
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 && write(ends[1], "aaaa", HALF) == HALF);
    struct trial trial = {.change = STARTS, .object = &page->object, .size = 1, .call = receive};
    trial_begin(&trial, "recvmsg");
    trial_change(&trial);
    *(volatile char *)&page->object = 1;
    EXPECT("write %s new=1", trial.name);

    union control control = {{.cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS}};
    memcpy(CMSG_DATA(&control.header), &ends[1], sizeof(int));
    struct iovec rest = {"bbbb", HALF};
    const struct msghdr message = {
        .msg_iov = &rest, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = sizeof control};
    CHECK(sendmsg(ends[1], &message, 0) == HALF);
    trial_end(&trial);
    return 0;
}
