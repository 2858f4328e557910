#include "runtime/log/index.h"

#include "format/writer.h"
#include "runtime/base/runtime.h"

#include <string.h>

struct indexed {
    _Atomic uint32_t head;
    uint32_t other;
    uint64_t index_next;
};

_Static_assert(offsetof(struct site_meta, index_next) == offsetof(struct indexed, index_next) &&
                   offsetof(struct shared_meta, index_next) == offsetof(struct indexed, index_next),
               "indexed records start alike");

void *index_intern(enum meta_type type, uint64_t hash, const void *wanted, size_t size, index_match *matches)
{
    struct trace_header *trace = runtime.trace;
    _Atomic uint64_t *bucket = &trace->index[hash % TRACE_INDEX_BUCKETS];
    struct indexed *fresh = NULL;

    for (uint64_t first = *bucket;;) {
        for (uint64_t offset = first; offset != 0;) {
            struct indexed *record = trace_at(trace, offset);
            if (RECORD_TYPE(record->head) == type && matches(record, wanted)) {
                return record;
            }
            offset = record->index_next;
        }
        if (fresh == NULL) {
            fresh = trace_begin_meta(trace, size);
            if (fresh == NULL) {
                return NULL;
            }
            memcpy(&fresh->other, (const uint8_t *)wanted + sizeof fresh->head, size - sizeof fresh->head);
            trace_publish_meta(fresh, type);
        }
        fresh->index_next = first;
        if (atomic_compare_exchange_strong(bucket, &first, trace_offset_of(trace, fresh))) {
            return fresh;
        }
    }
}
