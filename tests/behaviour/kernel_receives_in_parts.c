/*
 * A message that arrives in parts is recorded at the right offsets, although its call is interrupted after each part.
 *
 * record: --depth 1
 */
#include "changes.h"

#include <sys/socket.h>

enum { PART = 8, SIZE = 4 * PART };

static const char text[SIZE + 1] = "AAAAAAAABBBBBBBBCCCCCCCCDDDDDDDD";
static char *page;
static int ends[2];

static void receive_all(void)
{
    struct iovec vector = {page, SIZE};
    CHECK(recvmsg(ends[0], &(struct msghdr){.msg_iov = &vector, .msg_iovlen = 1}, MSG_WAITALL) == SIZE);
}

int main(void)
{
    page = map_pages(1);
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    struct trial trial = {.change = STAYS, .object = page, .size = SIZE, .call = receive_all};
    trial_begin(&trial, "message");
    for (size_t sent = 0; sent < SIZE; sent += PART) {
        /* The advice needs the page at its own address, so under mprotect it interrupts the call. */
        await_sleep(trial.tid);
        CHECK(madvise(page, PAGE, MADV_NORMAL) == 0);
        await_sleep(trial.tid);
        CHECK(write(ends[1], text + sent, PART) == PART);
    }
    trial_end(&trial);
    CHECK(memcmp(page, text, SIZE) == 0);
    EXPECT_SOME("write %s via=syscall:recvmsg covers=0+%d", trial.name, SIZE);
    return 0;
}
