/*
 * Points stay through a pause, a fork, and the program's own changes to the mapping of its code.
 *
 * record: -w counter --call bump --probe test:bumped
 * history: none
 */
#include "expect.h"

#include <sys/sdt.h>

volatile int counter;

int bump(int value);

OPAQUE int bump(int value)
{
    counter = value;
    STAP_PROBE1(test, bumped, value);
    return value;
}

static void exercise(bool recorded)
{
    for (int i = 0; i < ROUNDS; i++) {
        CHECK(bump(i) == i);
        if (recorded) {
            EXPECT("call name=bump args=?%d?", i);
            EXPECT("write counter new=%d", i);
            EXPECT("probe name=test:bumped args=?%d? stack=bump", i);
            EXPECT("return name=bump result=%d", i);
        }
    }
}

int main(void)
{
    void *code = (void *)((uintptr_t)bump / PAGE * PAGE);
    exercise(true);
    CHECK(ichnaea_pause() == 0);
    exercise(false);
    CHECK(ichnaea_resume() == 0);
    exercise(true);
    CHECK(mprotect(code, PAGE, PROT_READ | PROT_EXEC) == 0);
    exercise(true);
    CHECK(madvise(code, PAGE, MADV_DONTNEED) == 0);
    exercise(true);
    const pid_t child = fork();
    if (child == 0) {
        exercise(true);
        _exit(0);
    }
    return wait_for(child);
}
