/*
 * SETALL and GETALL take a value for each semaphore of the set, here across the edge of a guarded page.
 *
 * record: -w values[2049]
 */
#include "expect.h"

#include <sys/sem.h>

PAGE_ALIGNED unsigned short values[PAGE] = {[2049] = 7};

int main(void)
{
    const int set = semget(IPC_PRIVATE, 4, 0600);
    skip_unless(set >= 0, "no semaphores");
    const bool works = semctl(set, 0, SETALL, values + 2046) == 0 && semctl(set, 3, SETVAL, 9) == 0 &&
                       semctl(set, 0, GETALL, values + 2046) == 0 && semctl(set, 0, SETALL, values + 2045) == 0;
    CHECK(semctl(set, 0, IPC_RMID) == 0 && works);
    EXPECT("read values* value=7 via=syscall:semctl");
    EXPECT("write values* old=7 new=9 via=syscall:semctl");
    return 0;
}
