/*
 * Discards a watched page and one under userfaultfd. The call returns only when another thread has read of that.
 */
#include "../userfault.h"

#include <fcntl.h>
#include <poll.h>

/* The thread polls first, so it has to run the program's code while the call waits. */
THREAD(acknowledge)
{
    CHECK(poll(&(struct pollfd){.fd = faults, .events = POLLIN}, 1, -1) == 1);
    await_message(UFFD_EVENT_REMOVE);
    return NULL;
}

int main(void)
{
    volatile char *pages = map_beside_userfault(UFFD_FEATURE_EVENT_REMOVE);
    CHECK(fcntl(faults, F_SETFL, O_NONBLOCK) == 0);
    const pthread_t handler = start_thread(acknowledge, NULL);
    pages[0] = 1;
    EXPECT("write object new=1");
    CHECK(madvise((void *)pages, 2UL * PAGE, MADV_DONTNEED) == 0);
    EXPECT("write object old=1 new=0 via=syscall:madvise");
    join_thread(handler);
    CHECK(pages[0] == 0);
    EXPECT("read object value=0");
    return 0;
}
