#include "runtime/objects/counts.h"

#include "format/writer.h"
#include "runtime/base/runtime.h"
#include "runtime/base/table.h"

static struct table counts;

void counts_add(const struct access *access)
{
    const uint64_t key = hash_mix(hash_mix(access->via, access->object->id), (uint64_t)access->stack->id << 32) | 1U;
    struct count_meta *counter = table_get(&counts, key);
    if (counter == NULL || counter->object != access->object->id || counter->stack != access->stack->id) {
        counter = trace_begin_meta(runtime.trace, sizeof *counter);
        if (counter == NULL) {
            runtime.trace->dropped++;
            return;
        }
        counter->object = access->object->id;
        counter->stack = access->stack->id;
        counter->via = access->via;
        trace_publish_meta(counter, META_COUNT);
        table_put(&counts, key, counter);
    }
    if ((access->flags & ACCESS_WRITE) == 0) {
        counter->reads++;
    } else if ((access->flags & ACCESS_READ) == 0) {
        counter->writes++;
    } else {
        counter->updates++;
    }
}

void counts_clear(void)
{
    table_clear(&counts);
}
