/*
 * A thread-local is one object in each thread, from the thread's start to its end, also on a stack that is reused.
 *
 * record: -w visits -w settings.level
 */
#include "expect.h"

__thread volatile int visits = 7;
__thread volatile struct {
    int other;
    int level;
} settings;

THREAD(visit)
{
    const int tid = gettid();
    EXPECT_TOTAL(1, "watch visits tid=%d address=%p", tid, (void *)&visits);
    CHECK(visits == 7);
    EXPECT("read visits value=7 tid=%d", tid);
    for (int i = 0; i < ROUNDS; i++) {
        visits = i;
        settings.other = i;
        settings.level = i;
        EXPECT("write visits new=%d tid=%d address=%p", i, tid, (void *)&visits);
        EXPECT("write settings.level new=%d tid=%d", i, tid);
    }
    EXPECT_TOTAL(1, "unwatch visits tid=%d", tid);
    return NULL;
}

int main(void)
{
    visit(NULL);
    for (int i = 0; i < 3; i++)
        join_thread(start_thread(visit, NULL));
    EXPECT_TOTAL(4, "watch visits");
    return 0;
}
