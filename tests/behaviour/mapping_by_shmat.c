/*
 * A segment that shmat puts over part of an object is guarded like the memory that was there.
 */
#include "expect.h"

#include <sys/shm.h>

int main(void)
{
    volatile char *pages = map_pages(2);
    watch(pages + PAGE - 8, 16, "object");
    int segment = shmget(IPC_PRIVATE, PAGE, 0600);
    skip_unless(segment >= 0, "no System V shared memory");
    void *attached = shmat(segment, (void *)(pages + PAGE), SHM_REMAP);
    CHECK(shmctl(segment, IPC_RMID, NULL) == 0 && attached == pages + PAGE);
    CHECK(pages[PAGE] == 0);
    EXPECT("read object offset=8 size=1");
    return 0;
}
