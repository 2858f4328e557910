/* What the parts of replay share. Whatever must outlast a batch must also be in saved_state.c. */
#ifndef ICHNAEA_TRACE_REPLAY_REPLAY_STATE_H
#define ICHNAEA_TRACE_REPLAY_REPLAY_STATE_H

#include "trace/replay/adjacent_bytes.h"
#include "trace/replay/checkpoint.h"
#include "trace/replay/classes.h"
#include "trace/replay/lock_names.h"
#include "trace/replay/merge.h"
#include "trace/replay/pointer_names.h"
#include "trace/replay/replay.h"
#include "trace/replay/saved_state.h"
#include "trace/replay/shadows.h"

/* Why an object's last contents could not be checked. */
enum unverified_reason {
    UNVERIFIED_TOO_LARGE,
    UNVERIFIED_LONG_WRITE,
    UNVERIFIED_UNREADABLE,
    UNVERIFIED_STALE,
    UNVERIFIED_NO_HISTORY,
    UNVERIFIED_UNFINISHED_CALL,
    UNVERIFIED_LATE_READ,
    UNVERIFIED_NEVER_ENDED,
    UNVERIFIED_REASON_COUNT
};

struct unverified_objects {
    const struct object *first;
    bool others;
};

/* A copy of a record, kept while the merge moves on to later ones. */
struct lookahead_record {
    struct raw_record record;
    bool emitted; /* it has already become an event */
    uint64_t bytes[];
};

/* A thread's latest access to a live object, if that was a read. */
struct live_read {
    const struct stack *stack;
    uint64_t address;
};

#define SITE_MEMO_SLOTS 4096U

/* What plain_accesses.c has worked out for the records with one stack and form. */
struct site_memo {
    uint64_t head_and_stack; /* 0 if the slot is empty */
    uint64_t form;           /* the record's length, flags and via */
    uint64_t mask;           /* of the value's bits */
    struct plain_site site;
};

struct replay {
    struct trace *trace;
    enum replay_mode mode;
    event_sink *sink;
    plain_sink *plain_sink; /* or NULL */
    void *sink_context;
    struct raw_file file;
    struct trace_clock clock;
    struct merge merge;
    struct catalog catalog;
    struct shadows shadows;
    struct pointer_names pointers;
    struct adjacent_finder adjacent;
    struct site_memo sites[SITE_MEMO_SLOTS];
    struct id_map objects;        /* struct tracked_object, by id */
    GPtrArray *active_objects;    /* those that may have changed since the last checkpoint, or can without a lookup */
    struct checkpoint checkpoint; /* the last that was written or read */
    uint32_t saved_rows[SAVED_TABLE_COUNT];

    /* Values are checked only between these times, outside which records may be missing. */
    bool keeps_contents;
    uint64_t check_after;
    uint64_t check_until;
    struct unverified_objects unverified[UNVERIFIED_REASON_COUNT];

    struct raw_record record; /* the current record */
    const struct thread *thread;
    uint64_t time_ns;
    uint64_t seq;
    uint64_t uses_after_free;
    uint64_t outside_writes;
    struct live_read live_reads[64]; /* by thread index */
    GArray *goroutines;              /* what event.goroutine is now, by thread index; it ends with the last of Go's */

    struct id_map pending_writes_by_thread; /* struct thread_pending_writes, by thread index */
    GQueue threads_in_calls;                /* those of them that are not empty */
    size_t pending_write_count;
    GQueue lookahead;                     /* struct lookahead_record: taken from the merge, not yet replayed */
    struct lookahead_record *record_copy; /* owns the bytes of `record`; NULL if the merge does */
    uint64_t lookahead_bytes;
    uint64_t search_budget;

    GString *scratch;
    struct event_detail detail;
    GArray *fields;
    struct id_map held_signals; /* struct lookahead_record, by space */
    size_t held_signal_count;

    struct event sync_event; /* the last one, whose other fields stay zero */
    struct sync sync;
    struct lock_names *lock_names;
    GPtrArray *lock_holders; /* by thread index: a struct lock_holder (sync.c), or NULL */
};

static inline bool replay_is_checking(const struct replay *replay)
{
    return replay->record.ticks > replay->check_after && replay->record.ticks <= replay->check_until;
}

/* Whether later batches will go on from this one, with the same checks. */
static inline bool replay_is_ongoing(const struct replay *replay)
{
    return replay->mode == REPLAY_ONGOING && replay->file.running;
}

static inline void replay_enter_thread(struct replay *replay, uint32_t space, uint32_t pid, uint32_t tid)
{
    if (replay->thread == NULL || replay->thread->tid != tid || replay->thread->space != space) {
        replay->thread = catalog_thread(&replay->catalog, space, pid, tid);
    }
}

static inline uint64_t replay_goroutine(const struct replay *replay, const struct thread *thread)
{
    return thread->index < replay->goroutines->len ? g_array_index(replay->goroutines, uint64_t, thread->index) : 0;
}

static inline void count_access(struct object *object, enum event_kind kind)
{
    object->reads += kind == EVENT_READ;
    object->writes += kind == EVENT_WRITE;
    object->updates += kind == EVENT_UPDATE;
}

/* Bytes that a record says an object held. */
struct observed_bytes {
    struct tracked_object *tracked;
    uint32_t offset;
    uint32_t size;
    const uint8_t *bytes;
};

/* replay.c */

/* Gives the event its seq and time, counts it and passes it on. */
void replay_emit(struct replay *replay, struct event *event);
void replay_emit_contents(struct replay *replay, const struct observed_bytes *contents);
/* Replays the records of this batch, but at most `most`, and returns their number. */
uint64_t replay_records(struct replay *replay, uint64_t most);
/* If it is a goroutine_record, the thread's next events are that goroutine's. */
void replay_note_goroutine(struct replay *replay, const struct thread *thread, const struct raw_record *record);
void replay_note_pointer(struct replay *replay, uint64_t value);
struct tracked_object *replay_object(struct replay *replay, uint32_t id);
void replay_mark_unverified(struct replay *replay, enum unverified_reason reason, const struct tracked_object *tracked);
/* The current record if it is at least that long; else NULL, and the trace counts as damaged. */
const void *replay_record(struct replay *replay, size_t size);
struct lookahead_record *lookahead_record_create(const struct raw_record *record);

/* The other parts. */

void replay_start_last_batch(struct replay *replay);
/* Replays the next records for as long as they are plain accesses that find what is expected, but at most `most`.
 * Returns their number. It changes speed, never the result. */
uint64_t replay_plain_accesses(struct replay *replay, uint64_t most);
void replay_access(struct replay *replay);
/* The event that an access record stands for, but for its thread and stack. False if the record is malformed. */
bool access_to_event(const struct raw_record *record, struct event *event);
/* Emits a system call's write, whose old bytes are taken from the shadow. */
void replay_late_write(struct replay *replay, struct event *event);

void replay_object_step(struct replay *replay);
void replay_block(struct replay *replay);

/* Accounts for bytes that differ from the shadow, as a pending write or as an unseen change, and stores them. */
void replay_reconcile(struct replay *replay, const struct observed_bytes *observed);

void replay_sync(struct replay *replay);
void replay_held_locks(struct replay *replay);
/* NULL if the thread holds none. */
const struct held_locks *replay_locks_of(const struct replay *replay, const struct thread *thread);
/* The same for an access, whose object may give one of them a name. */
const struct held_locks *replay_locks_at(struct replay *replay, const struct event *access);
void replay_transfer_locks(struct replay *replay, struct transfer *transfer);
void replay_forget_locks(struct replay *replay);

void replay_detail(struct replay *replay);
/* Emits a fatal signal that was held back, if the space has no more records. */
void replay_release_signal(struct replay *replay, uint32_t space);

/* Emits the fatal signals that found the trace full. Call it after the last record. */
void replay_unlogged_signals(struct replay *replay);

void replay_set_verdict(struct replay *replay);

#endif
