/* What a thread remembers in order to log less, or sooner. All of it may be forgotten at any time. */
#ifndef ICHNAEA_RUNTIME_SYNC_MEMOS_H
#define ICHNAEA_RUNTIME_SYNC_MEMOS_H

#include "runtime/base/thread.h"

#define MOST_WORDS 256U

struct shared_range {
    uintptr_t start;
    uintptr_t end;
    uint64_t file;
    uint64_t file_offset;
    uint32_t changes;
};

struct sync_memos {
    struct shared_range shared[4]; /* keys.c */
    uint32_t shared_count;
    struct {
        uintptr_t control;
        uint32_t routines_run;
    } onces[16];                        /* functions.c: those that the thread has acquired */
    uint64_t static_began;              /* its last time when it began to initialise a static local */
    uint32_t word_versions[MOST_WORDS]; /* words.c: what it has acquired */
    uintptr_t candidates[48];           /* threads.c: what may be the mutex that it was waiting for at the attach */
    uint32_t candidate_count;
};

/* NULL if there is no memory. */
static inline struct sync_memos *sync_memos(struct thread *thread)
{
    if (unlikely(thread->sync.memos == NULL)) {
        thread->sync.memos = memory_take(sizeof *thread->sync.memos);
    }
    return thread->sync.memos;
}

#endif
