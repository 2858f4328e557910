/* Appending the records of --locks and --stall. */
#ifndef ICHNAEA_RUNTIME_LOG_SYNC_RECORDS_H
#define ICHNAEA_RUNTIME_LOG_SYNC_RECORDS_H

#include "format/sync.h"
#include "runtime/log/log.h"

/* The caller has checked that the process is recording. */
static inline void log_sync(struct thread *thread, const struct sync_operand *operand, uint32_t stack, uint64_t time)
{
    struct sync_record *record = log_begin(thread, RECORD_SYNC, sizeof *record, stack, time);
    if (record != NULL) {
        record->operand = *operand;
        log_commit(thread, sizeof *record, true);
    }
}

#endif
