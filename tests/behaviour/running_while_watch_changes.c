/*
 * A transfer that is under way when its page is armed ends as natively. A read from a device is not cut short, and a
 * send that must not block does not wait for room.
 *
 * record: --depth 1
 */
#include "expect.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <sys/socket.h>

enum { SIZE = 256 * PAGE - 8, CHANGES = 200, FOR_EVER_S = 100000 };

static struct {
    char buffer[SIZE];
    volatile long object;
} * pages;
static atomic_bool is_over;

THREAD(read_device)
{
    const int device = open("/dev/urandom", O_RDONLY);
    CHECK(device >= 0);
    while (!is_over)
        CHECK(read(device, pages->buffer, SIZE) == SIZE);
    return NULL;
}

/* Nobody else reads from the socket, so a send that waits never returns. */
THREAD(send_without_waiting)
{
    static char received[SIZE];
    const struct timeval timeout = {.tv_sec = FOR_EVER_S};
    int ends[2];
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    CHECK(setsockopt(ends[0], SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout) == 0);
    while (!is_over) {
        const ssize_t sent = send(ends[0], pages->buffer, SIZE, MSG_DONTWAIT);
        CHECK(sent > 0 && recv(ends[1], received, SIZE, MSG_DONTWAIT) == sent);
    }
    return NULL;
}

static void change_during(void *(*transfer)(void *))
{
    is_over = false;
    const pthread_t thread = start_thread(transfer, NULL);
    for (long i = 1; i <= CHANGES; i++) {
        usleep(200);
        watch(&pages->object, sizeof pages->object, "object");
        pages->object = i;
        EXPECT("write object new=%ld", i);
        CHECK(ichnaea_unregister_object(&pages->object) == 0);
    }
    is_over = true;
    join_thread(thread);
}

int main(void)
{
    pages = map_pages(sizeof *pages / PAGE);
    change_during(read_device);
    change_during(send_without_waiting);
    return 0;
}
