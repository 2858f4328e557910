/*
 * To wake a futex that may be shared, the kernel looks up the word's page and touches no byte.
 *
 * record: -w word
 */
#include "expect.h"

#include <linux/futex.h>

int word;

int main(void)
{
    int other = 0;
    for (int i = 0; i < ROUNDS; i++) {
        CHECK(syscall(SYS_futex, &word, FUTEX_WAKE, 1) == 0);
        CHECK(syscall(SYS_futex, &other, FUTEX_CMP_REQUEUE, 1, 1, &word, 0) == 0);
    }
    EXPECT_TOTAL(0, "access word");
    return 0;
}
