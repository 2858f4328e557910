/*
 * --changes drops reads, and writes that leave the bytes as they were.
 *
 * record: -w counter --changes
 */
#include "expect.h"

volatile int counter;

int main(void)
{
    int ends[2];
    CHECK(pipe(ends) == 0);
    for (int i = 1; i <= 3 * ROUNDS; i++) {
        counter = i / 3;
        if (i % 3 == 0)
            EXPECT("write counter old=%d new=%d", i / 3 - 1, i / 3);
        __atomic_fetch_add(&counter, 0, __ATOMIC_SEQ_CST);
        CHECK(write(ends[1], (int *)&counter, 4) == 4 && read(ends[0], (int *)&counter, 4) == 4);
        CHECK(counter == i / 3);
    }
    return 0;
}
