/*
 * A write through /proc/self/mem passes the guard, and is found between the events that bound it.
 *
 * record: -w counter
 * reason: (?i)unseen|no recorded writer
 */
#include "expect.h"

#include <fcntl.h>

volatile int counter;

int main(void)
{
    int memory = open("/proc/self/mem", O_RDWR);
    counter = 1;
    EXPECT("write counter new=1");
    skip_unless(pwrite(memory, "\7", 1, (off_t)&counter) == 1, "/proc/self/mem is not writable");
    EXPECT("unseen counter offset=0 old=1 new=7");
    counter = 2;
    EXPECT("write counter old=7 new=2");
    return 0;
}
