/*
 * A storage engine acknowledges a bulk load that it has not synced. The test stands in for a power cut by cutting the
 * log back to its length at the last sync.
 */
#include "workload.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum { COMMITS = 50, BULK = 8 };

struct record {
    uint32_t key;
    uint32_t checksum;
};

static int log_file;
static off_t written;
static off_t durable;

static void log_append(uint32_t key, size_t count)
{
    struct record records[BULK];
    for (size_t i = 0; i < count; i++) {
        records[i] = (struct record){key + i, process_payload(PAYLOAD_SIZE)};
    }
    written += write(log_file, records, count * sizeof *records);
}

static void log_sync(void)
{
    if (fsync(log_file) == 0) {
        durable = written;
    }
}

static long commit_one(uint32_t key)
{
    log_append(key, 1);
    log_sync();
    return 1;
}

static long commit_bulk(uint32_t key)
{
    log_append(key, BULK);
#ifdef FIXED
    log_sync();
#endif
    return BULK;
}

static long records_after_power_cut(void)
{
    return ftruncate(log_file, durable) == 0 ? lseek(log_file, 0, SEEK_END) / (long)sizeof(struct record) : -1;
}

int main(void)
{
    long acknowledged = 0;
    log_file = open("store.log", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    for (int i = 0; i < REQUESTS; i++) {
        process_payload(PAYLOAD_SIZE);
        if (i % (REQUESTS / COMMITS) == 0) {
            acknowledged += commit_one(acknowledged);
        }
    }
    acknowledged += commit_bulk(acknowledged);
    return expect_equal("the number of records", records_after_power_cut(), acknowledged);
}
