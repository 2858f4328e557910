/*
 * '*p' takes the size that realloc gives, whether the block moves or not, and outlives a realloc that fails. A store
 * during a pause is caught up with.
 *
 * record: -w '*buffer'
 * varies: values
 */
#include "expect.h"

volatile char *volatile buffer;

static void touch_last(size_t size)
{
    buffer[size - 1] = 1;
    EXPECT("write *buffer offset=%zu new=1", size - 1);
}

int main(void)
{
    for (size_t size = 1; size < (size_t)1 << 20; size *= 3) {
        buffer = realloc((void *)buffer, size);
        touch_last(size);
    }
    buffer = realloc((void *)buffer, 5000);
    volatile size_t too_much = SIZE_MAX / 2;
    CHECK(realloc((void *)buffer, too_much) == NULL);
    touch_last(5000);
    free((void *)buffer);

    ichnaea_pause();
    buffer = malloc(77);
    ichnaea_resume();
    touch_last(77);
    return 0;
}
