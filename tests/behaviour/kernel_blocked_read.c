/*
 * A thread blocked in a read into an object holds nobody up, and hides nothing that others do to it.
 *
 * record: -w buffer
 * varies: count
 */
#include "expect.h"

volatile char buffer[16];
static int ends[2];
static volatile pid_t reader;

THREAD(read_into_buffer)
{
    reader = gettid();
    CHECK(read(ends[0], (char *)buffer, sizeof buffer) == 2);
    return NULL;
}

int main(void)
{
    CHECK(pipe(ends) == 0);
    pthread_t thread = start_thread(read_into_buffer, NULL);
    while (!reader)
        usleep(100);
    await_sleep(reader);
    for (int i = 1; i <= ROUNDS; i++) {
        buffer[0] = (char)i;
        EXPECT("write buffer offset=0 old=%d new=%d via=cpu", i - 1, i);
        buffer[8] = (char)i;
        EXPECT("write buffer offset=8 new=%d via=cpu", i);
    }
    CHECK(write(ends[1], "ok", 2) == 2);
    join_thread(thread);
    EXPECT("write buffer offset=0 size=2 old=%d new=text:ok via=syscall:read tid=%d", ROUNDS, reader);
    return 0;
}
