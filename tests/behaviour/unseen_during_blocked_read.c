/*
 * An unseen change is not blamed on a read that was blocked on the same bytes, and that then wrote nothing.
 *
 * reason: 1 unseen change
 */
#include "changes.h"

static volatile int *first;
static int ends[2];

static void read_nothing(void)
{
    CHECK(read(ends[0], (void *)first, sizeof *first) == 0);
}

int main(void)
{
    first = map_pages_at(NULL, 1, MAP_SHARED);
    volatile int *second = mremap((void *)first, 0, PAGE, MREMAP_MAYMOVE);
    CHECK(second != MAP_FAILED && pipe(ends) == 0);
    struct trial trial = {.change = ENDS, .object = (void *)first, .size = sizeof *first, .call = read_nothing};
    trial_begin(&trial, "read");
    *second = 9;
    CHECK(*first == 9);
    trial_change(&trial);
    CHECK(close(ends[1]) == 0);
    trial_end(&trial);
    EXPECT("unseen %s old=0 new=9", trial.name);
    EXPECT("read %s value=9", trial.name);
    return 0;
}
