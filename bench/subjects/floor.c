/* The unit of cost: the least that a logged store must do, less the store itself. */
#include "timing.h"

#include <x86intrin.h>

enum { RECORDS = 512 }; /* few enough to stay in the first-level cache */

struct record {
    unsigned long long time;
    volatile long *address;
    long old_value;
    long new_value;
};

static volatile long object;
static volatile struct record records[RECORDS];

static NOINLINE void store(long count)
{
    while (count-- > 0) {
        object = count;
    }
}

static NOINLINE void store_and_log(long count)
{
    for (size_t next = 0; count-- > 0; next = (next + 1) % RECORDS) {
        records[next].old_value = object;
        object = count;
        records[next].new_value = object;
        records[next].time = __rdtsc();
        records[next].address = &object;
    }
}

int main(void)
{
    const double native_ns = time_batches(store).cpu_ns;
    printf("ns=%f\n", time_batches(store_and_log).cpu_ns - native_ns);
    return 0;
}
