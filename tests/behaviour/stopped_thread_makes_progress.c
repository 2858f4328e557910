/*
 * A thread finishes its work although another protects a watched page without a break, which under mprotect stops it
 * each time.
 */
#include "expect.h"

#include <stdatomic.h>

enum { STEPS = 40000000 };

static volatile long *object;
static atomic_long calls;
static atomic_bool is_over;

THREAD(protect_again_and_again)
{
    for (; !is_over; calls++)
        CHECK(mprotect((void *)object, PAGE, PROT_READ | PROT_WRITE) == 0);
    return NULL;
}

int main(void)
{
    object = map_pages(1);
    watch(object, sizeof *object, "object");
    const pthread_t thread = start_thread(protect_again_and_again, NULL);
    while (calls == 0)
        usleep(100);
    for (long i = 1; i <= ROUNDS; i++) {
        for (volatile long step = 0; step < STEPS; step++) {
        }
        *object = i;
        EXPECT("write object old=%ld new=%ld", i - 1, i);
    }
    is_over = true;
    join_thread(thread);
    return 0;
}
