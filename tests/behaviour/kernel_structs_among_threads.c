/*
 * Vectors, message headers and poll arrays may themselves lie in, beside and across the edges of a page that other
 * threads are using. The kernel's answers arrive in them, and their pointers stay as the program wrote them.
 *
 * record: --depth 1
 * varies: count
 * glibc: musl copies a msghdr before it gives it to the kernel
 */
#include "company.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/uio.h>

static int ends[2];
static char *buffer;

static void use_vector(void *place)
{
    const struct iovec vector[] = {{buffer + 2, 2}, {buffer, 2}};
    copy_aside(place, vector, sizeof vector);
    CHECK(write(ends[0], "abcd", 4) == 4 && readv(ends[1], place, LENGTH(vector)) == 4);
    CHECK(holds(buffer, "cdab", 4) && holds(place, vector, sizeof vector));
}

static void use_message(void *place)
{
    struct iovec vector = {buffer, 2};
    struct msghdr message;
    memset(&message, 0, sizeof message);
    message.msg_iov = &vector;
    message.msg_iovlen = 1;
    message.msg_control = buffer + 8;
    message.msg_controllen = 64;
    copy_aside(place, &message, sizeof message);
    CHECK(write(ends[0], "efgh", 4) == 4 && recvmsg(ends[1], place, 0) == 2);
    message.msg_controllen = 0;
    message.msg_flags = MSG_TRUNC;
    CHECK(holds(buffer, "ef", 2) && holds(place, &message, sizeof message));
}

static void use_batch(void *place)
{
    struct iovec vectors[] = {{buffer, 3}, {buffer + 3, 5}};
    struct mmsghdr batch[LENGTH(vectors)];
    memset(batch, 0, sizeof batch);
    for (size_t i = 0; i < LENGTH(batch); i++) {
        batch[i].msg_hdr.msg_iov = &vectors[i];
        batch[i].msg_hdr.msg_iovlen = 1;
    }
    copy_aside(buffer, "ijklmnop", 8);
    copy_aside(place, batch, sizeof batch);
    CHECK(sendmmsg(ends[0], place, LENGTH(batch), 0) == LENGTH(batch));
    copy_aside(buffer, "--------", 8);
    copy_aside(place, batch, sizeof batch);
    CHECK(recvmmsg(ends[1], place, LENGTH(batch), 0, NULL) == LENGTH(batch));
    batch[0].msg_len = 3;
    batch[1].msg_len = 5;
    CHECK(holds(buffer, "ijklmnop", 8) && holds(place, batch, sizeof batch));
}

static void use_batch_with_one_vector(void *place)
{
    const struct iovec vector = {buffer, 4};
    const struct mmsghdr message = {.msg_hdr = {.msg_iov = place, .msg_iovlen = 1}};
    struct mmsghdr batch[] = {message, message, message};
    copy_aside(buffer, "qrst", 4);
    copy_aside(place, &vector, sizeof vector);
    CHECK(sendmmsg(ends[0], batch, LENGTH(batch), 0) == LENGTH(batch) && holds(place, &vector, sizeof vector));
    for (size_t i = 0; i < LENGTH(batch); i++) {
        char received[8];
        CHECK(read(ends[1], received, sizeof received) == 4 && memcmp(received, "qrst", 4) == 0);
    }
}

static void use_poll_array(void *place)
{
    struct pollfd array[] = {{ends[0], POLLOUT, -1}, {ends[1], POLLIN, -1}, {-1, POLLIN, -1}, {ends[1], POLLOUT, -1}};
    copy_aside(place, array, sizeof array);
    CHECK(poll(place, LENGTH(array), -1) == 2);
    array[0].revents = array[3].revents = POLLOUT;
    array[1].revents = array[2].revents = 0;
    CHECK(holds(place, array, sizeof array));
}

int main(void)
{
    const int offsets[] = {-16, 0, 1024, PAGE - 16};
    CHECK(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) == 0);
    char *page = company_start_between_edges();
    buffer = page + 512;
    for (int i = 0; i < ROUNDS; i++) {
        for (size_t j = 0; j < LENGTH(offsets); j++) {
            use_vector(page + offsets[j]);
            use_message(page + offsets[j]);
            use_batch(page + offsets[j]);
            use_batch_with_one_vector(page + offsets[j]);
            use_poll_array(page + offsets[j]);
        }
        company_await();
    }
    company_stop();
    ALLOW("access stack=copy_aside");
    const char *const calls[] = {"readv", "recvmsg", "sendmmsg", "recvmmsg", "poll"};
    for (size_t i = 0; i < LENGTH(calls); i++) {
        EXPECT_SOME("read head via=syscall:%s", calls[i]);
        EXPECT_SOME("read tail via=syscall:%s", calls[i]);
        if (i > 0)
            EXPECT_SOME("write head via=syscall:%s", calls[i]);
    }
    EXPECT_TOTAL(2 * ROUNDS, "write tail size=2 via=syscall:poll");
    return 0;
}
