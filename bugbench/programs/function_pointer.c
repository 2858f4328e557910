/* A proxy counts replies by class. A status of 6xx counts into the callback behind the table, and the call crashes. */
#include "workload.h"

#include <stdlib.h>

enum { CLASSES = 6 };

struct meter {
    uint64_t bytes[CLASSES];
    void (*flush)(struct meter *meter);
    long flushes;
};

struct meter *meter;

static void flush_counts(struct meter *flushed)
{
    flushed->flushes++;
}

static int status_class(int status)
{
#ifdef FIXED
    if (status / 100 >= CLASSES) {
        return 0;
    }
#endif
    return status / 100;
}

static void add_bytes(uint64_t *total, uint64_t bytes)
{
    *total += bytes;
}

static void finish_reply(int status, uint64_t bytes)
{
    process_payload(PAYLOAD_SIZE);
    add_bytes(&meter->bytes[status_class(status)], bytes);
}

static void end_interval(void)
{
    meter->flush(meter);
}

int main(void)
{
    meter = calloc(1, sizeof *meter);
    meter->flush = flush_counts;
    for (int i = 1; i <= REQUESTS; i++) {
        finish_reply(i == 1300 ? 600 : 200, UINT64_C(1) << 36);
        if (i % 500 == 0) {
            end_interval();
        }
    }
    return expect_equal("the number of flushes", meter->flushes, REQUESTS / 500);
}
