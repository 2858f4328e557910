/*
 * A buffer may run from a watched page into one under userfaultfd, whose handler still gets the first fault there.
 */
#include "userfault.h"

THREAD(supply_page)
{
    static char contents[PAGE] PAGE_ALIGNED = {42};
    const uintptr_t address = await_message(UFFD_EVENT_PAGEFAULT).arg.pagefault.address;
    CHECK(ioctl(faults, UFFDIO_COPY, &(struct uffdio_copy){.dst = address, .src = (uintptr_t)contents, .len = PAGE}) ==
          0);
    return NULL;
}

int main(void)
{
    volatile char *pages = map_beside_userfault(0);
    const pthread_t handler = start_thread(supply_page, NULL);
    int ends[2];
    CHECK(pipe(ends) == 0 && write(ends[1], "ab", 2) == 2);
    CHECK(read(ends[0], (void *)pages, 2UL * PAGE) == 2);
    EXPECT("write object new=text:a via=syscall:read");
    CHECK(pages[1] == 'b' && pages[PAGE] == 42);
    join_thread(handler);
    return 0;
}
