/* What the parts of replay share. */
#ifndef ICHNAEA_TRACE_REPLAY_REPLAY_STATE_H
#define ICHNAEA_TRACE_REPLAY_REPLAY_STATE_H

#include "trace/replay/catalog.h"
#include "trace/replay/margins.h"
#include "trace/replay/merge.h"
#include "trace/replay/pointer_names.h"
#include "trace/replay/replay.h"
#include "trace/replay/shadows.h"

/* Why an object's last contents could not be checked. */
enum doubt {
    DOUBT_TOO_LARGE,
    DOUBT_LONG_WRITE,
    DOUBT_UNREADABLE,
    DOUBT_STALE,
    DOUBT_NO_HISTORY,
    DOUBT_UNFINISHED_CALL,
    DOUBT_NEVER_ENDED,
    DOUBT_COUNT
};

struct doubted {
    const struct object *first;
    bool others;
};

/* Records that have been taken from the merge ahead of their turn. */
struct early_record {
    struct raw_record record;
    bool emitted; /* it has already become an event */
    uint64_t bytes[];
};

/* A thread's latest access to a live object, if that was a read. */
struct live_read {
    const struct stack *stack;
    uint64_t address;
};

struct replay {
    struct trace *trace;
    enum replay_mode mode;
    event_sink *sink;
    void *sink_context;
    struct raw_file file;
    struct trace_clock clock;
    struct merge merge;
    struct catalog catalog;
    struct shadows shadows;
    struct pointer_names pointers;
    struct margin_finder margins;
    struct id_map objects; /* struct tracked, by id */

    /* Values are checked only between these times, outside which records may be missing. */
    bool keeps_contents;
    uint64_t whole_after;
    uint64_t whole_until;
    struct doubted doubts[DOUBT_COUNT];

    bool guessed_wrong; /* under REPLAY_AHEAD */

    struct raw_record record; /* the one in hand */
    const struct thread *thread;
    uint64_t time_ns;
    uint64_t seq;
    uint64_t uses_after_free;
    struct live_read live_reads[64]; /* by thread index */

    struct id_map windows_by_thread; /* struct thread_windows, by thread index */
    size_t open_windows;
    GQueue early;                /* struct early_record */
    struct early_record *in_use; /* holds `record`, or is NULL */
    uint64_t early_bytes;
    uint64_t search_allowance;

    GString *scratch;
    struct event_detail detail;
    GArray *fields;
    struct id_map held_signals; /* struct early_record, by space */
    size_t held_signal_count;
};

static inline bool replay_is_checking(const struct replay *replay)
{
    return replay->record.ticks > replay->whole_after && replay->record.ticks <= replay->whole_until;
}

/* The record in hand cannot be judged without all that follows it. */
static inline void replay_needs_future(struct replay *replay)
{
    replay->guessed_wrong |= replay->mode == REPLAY_AHEAD && replay->file.running;
}

/* Bytes that a record says an object held. */
struct sighting {
    struct tracked *tracked;
    uint32_t offset;
    uint32_t size;
    const uint8_t *bytes;
};

/* replay.c */

/* Gives the event its seq and time, counts it and passes it on. */
void replay_emit(struct replay *replay, struct event *event);
void replay_emit_contents(struct replay *replay, const struct sighting *contents);
/* Deals with all the records of this round, and returns their number. */
uint64_t replay_records(struct replay *replay);
void replay_note_pointer(struct replay *replay, uint64_t value);
struct tracked *replay_object(struct replay *replay, uint32_t id);
void replay_doubt(struct replay *replay, enum doubt doubt, const struct tracked *tracked);
/* The record in hand if it is at least that long; else NULL, and the trace counts as damaged. */
const void *replay_record(struct replay *replay, size_t size);
struct early_record *early_record_create(const struct raw_record *record);

/* The other parts. */

void replay_start_last_round(struct replay *replay);
void replay_access(struct replay *replay);
/* The event that an access record stands for, but for its thread and stack. False if the record is malformed. */
bool access_to_event(const struct raw_record *record, struct event *event);
/* Emits a system call's write, whose old bytes are taken from the shadow. */
void replay_late_write(struct replay *replay, struct event *event);

void replay_object_step(struct replay *replay);

/* Accounts for bytes that differ from the shadow, as a blocked call's write or as unseen, and stores them. */
void replay_reconcile(struct replay *replay, const struct sighting *sighting);

void replay_detail(struct replay *replay);
/* Emits a fatal signal that was held back, if the space has no more records. */
void replay_release_signal(struct replay *replay, uint32_t space);

void replay_conclude(struct replay *replay);

#endif
