/* What a trace says of its failure: the places that the fatal value went through, and the event to blame. */
#ifndef ICHNAEA_HUNT_FINDING_H
#define ICHNAEA_HUNT_FINDING_H

#include "hunt/bounds.h"

enum cause {
    CAUSE_UNKNOWN,
    CAUSE_OVERWRITTEN,
    CAUSE_OVERRUN,
    CAUSE_OVERREAD,
    CAUSE_USE_AFTER_FREE,
    CAUSE_USE_AFTER_RETURN,
    CAUSE_DOUBLE_FREE,
    CAUSE_NEVER_WRITTEN,
    CAUSE_RETURNED,
};

/* What a place's value was to the place that comes after it in time. */
enum relation { IS_COPIED, IS_POINTER_TO, IS_USED_FOR };

struct link {
    struct holder holder;
    const char *name;
    uint64_t address;
    uint32_t size;
    uint64_t value;
    uint64_t read_seq;  /* 0 if that has no event */
    uint64_t write_seq; /* 0 if none is known, or it does not matter */
    uint64_t run_seq;   /* the first write of the run that this write belongs to */
    enum relation relation;
    bool is_spill; /* only a function's own copy of a value in its frame */
    bool is_moved; /* by realloc, whose block is `write_seq` */
    /* Where there are no types to tell: it got text or loose bytes as a part of something longer. */
    bool is_flooded;
    bool had_pointer;
};

#define MOST_LINKS 96U

/* Its strings last as long as the inquiry. */
struct finding {
    enum cause cause;
    bool is_misuse;                /* the culprit broke a rule of the language, and did not merely store a bad value */
    struct link links[MOST_LINKS]; /* from the failure backwards */
    unsigned count;
    uint64_t culprit_seq;
    uint64_t returned_value;
    const struct object *block; /* that was freed or overrun, or NULL */
    bool has_overstep;
    struct overstep overstep;
    uint64_t overstep_address;
    const char *remark;  /* a sentence on where the value began, or on why the search ended; safe for a terminal */
    bool suspects_heap;  /* a call has returned a wild pointer, as malloc does from a damaged heap */
    bool is_unchecked;   /* the next run is asked for the pointers that the accesses went through */
    bool is_provisional; /* and the culprit is not simply the last write of the fatal bytes, so it must wait for that */
};

static inline const struct link *finding_last_link(const struct finding *finding)
{
    return finding->count != 0 ? &finding->links[finding->count - 1] : NULL;
}

static inline bool finding_shows_link(const struct finding *finding, const struct link *link)
{
    return !link->is_spill || link == finding_last_link(finding) ||
           (link[1].relation != IS_COPIED && link->write_seq == 0);
}

#endif
