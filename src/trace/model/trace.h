/*
 * An open trace. Raw or sealed, finished or still being written, whole or damaged: it is untrusted, and reads as a
 * fixed list of events, replayed and symbolised. One thread uses it at a time.
 */
#ifndef ICHNAEA_TRACE_MODEL_TRACE_H
#define ICHNAEA_TRACE_MODEL_TRACE_H

#include "trace/model/event.h"

struct trace;

struct trace_process {
    uint32_t pid;
    uint32_t parent_pid;
    enum process_state state;
    const char *name;
    uint32_t signal;      /* the signal that is known to have killed it, or 0 */
    bool outlived;        /* it was still running when the recording ended */
    bool has_exit_status; /* false if it did not exit, and in older traces */
    uint8_t exit_status;
    struct process_crash crash; /* zeros if unknown. `stack` is an index, which may be out of range */
    /* The signal that ended it, or the fault that its handler caught before that. NULL if none, or in older traces. */
    const struct crash_state *crash_state;
};

/* Lists of strings end with NULL, and are never NULL themselves. */
struct trace_summary {
    bool sealed;
    bool running; /* it was still being written */
    struct trace_config config;
    uint64_t started_realtime_ns;
    uint64_t duration_ns; /* at least the last event's time */
    const char *const *command;
    const char *const *specs;
    const char *const *requests;   /* each --ignore, --probe, --call and --kernel, as in "--call wal_*" */
    const char *const *type_sites; /* as RUN_TYPE_SITE */
    const char *const *binaries;   /* each module_version, a space, and the module's path */
    const char *const *debug_dirs;
    const char *const *host;   /* one name, or none in older traces */
    const char *const *run_id; /* one or none: see trace_run_id */
    bool from_first_release;   /* sealed by 0.1.0, which kept neither those nor OPTION_PAUSED */

    bool complete;
    bool verified;
    const char *const *reasons;    /* a sentence for each cause of being incomplete */
    const char *const *unverified; /* a sentence for each thing that replay could not check */
    const char *const *notices;    /* things to know that do not affect the verdict */
    const char *const *warnings;   /* about damage, or binaries that have changed; callers print them */

    uint64_t events;
    uint64_t events_by_kind[EVENT_KIND_COUNT];
    uint64_t lost; /* dropped and overwritten */
    uint64_t overwritten;
    /* From the first time to before the second, no record was overwritten, dropped, cut off or still unwritten. */
    uint64_t gapless_from_ns;
    uint64_t gapless_until_ns;
    uint64_t traps;
    uint64_t other_traps;
};

void trace_close(struct trace *trace);

/* Damage that only shows while events are read is added to the summary then. */
const struct trace_summary *trace_summary(const struct trace *trace);

/* Arrays of pointers to the struct that each is named for, in `index` order. */
const GPtrArray *trace_objects(const struct trace *trace);
const GPtrArray *trace_classes(const struct trace *trace);
const GPtrArray *trace_stacks(const struct trace *trace);
const GPtrArray *trace_frames(const struct trace *trace);
const GPtrArray *trace_threads(const struct trace *trace);
const GPtrArray *trace_processes(const struct trace *trace); /* struct trace_process */
const GPtrArray *trace_counts(const struct trace *trace);    /* struct access_count */
const GPtrArray *trace_sites(const struct trace *trace);     /* struct site_cost */

/* Whether the object's ordinary accesses, and so its contents, were left out by --misuse. */
static inline bool object_has_only_misuse(const struct trace *trace, const struct object *object)
{
    return (trace_summary(trace)->config.options & OPTION_MISUSE) != 0 && object->class->origin == ORIGIN_ALLOC;
}

/* By its name, a glob of it, or "NAME#ID" or "#ID". */
bool object_is_named(const struct object *object, const char *pattern);

/* The text of a line in a frame's file, or NULL. Lines within TRACE_SOURCE_CONTEXT of a frame's are kept. */
#define TRACE_SOURCE_CONTEXT 3U
const char *trace_source_line(struct trace *trace, const struct frame *frame, uint32_t line);

#endif
