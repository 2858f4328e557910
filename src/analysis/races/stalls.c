#include "analysis/races/stalls.h"

#include "analysis/hashing.h"
#include "analysis/races/byte_history.h"

enum { MOST_PASSERS = 1 << 18, RECENT_PASSERS = 8 };

/* An access that was made while some thread was stalled. */
struct passer {
    uint64_t copy;
    struct byte_range bytes;
    struct race_access access;
    uint32_t tid;
};

struct stall {
    uint64_t seq; /* 0 if the thread is not stalled */
    bool is_over; /* its held access has come. That may have further events, for other objects */
};

struct stalls {
    struct race_table *table;
    struct stall *threads;
    unsigned waiting;
    uint64_t newest_seq;
    GArray *passers;
    struct stall_counts counts;
};

struct stalls *stalls_create(const struct trace *trace, struct race_table *table)
{
    struct stalls *stalls = g_new(struct stalls, 1);
    *stalls = (struct stalls){.table = table,
                              .threads = g_new0(struct stall, trace_threads(trace)->len),
                              .passers = g_array_new(FALSE, FALSE, sizeof(struct passer))};
    return stalls;
}

void stalls_destroy(struct stalls *stalls)
{
    g_array_unref(stalls->passers);
    g_free(stalls->threads);
    g_free(stalls);
}

static bool is_waiting(const struct stall *stall)
{
    return stall->seq != 0 && !stall->is_over;
}

void stalls_begin(struct stalls *stalls, const struct event *stall)
{
    struct stall *own = &stalls->threads[stall->thread->index];
    stalls->waiting -= is_waiting(own);
    if (stalls->waiting++ == 0) {
        g_array_set_size(stalls->passers, 0);
    }
    *own = (struct stall){.seq = stall->seq};
    stalls->newest_seq = stall->seq;
}

/* Only one of the two need be plain. */
static bool is_proof(unsigned first, unsigned second, unsigned marks)
{
    const unsigned excused = marks & MARK_LOCKED ? TRAIT_WORD : 0;
    const bool loses_update = first & second & TRAIT_STORES && (first | second) & TRAIT_UPDATES &&
                              !((first | second) & (TRAIT_ATOMIC | excused));
    return loses_update || (first & TRAIT_SURELY_PLAIN && !(first & excused)) ||
           (second & TRAIT_SURELY_PLAIN && !(second & excused));
}

static void judge(struct stalls *stalls, const struct event *held, const struct passer *own, unsigned marks)
{
    const uint64_t from = stalls->threads[held->thread->index].seq;
    const struct passer *passers = (const struct passer *)stalls->passers->data;
    bool is_doubtful = false;
    guint first = stalls->passers->len;
    while (first != 0 && passers[first - 1].access.seq > from) {
        first--;
    }
    for (guint i = first; i < stalls->passers->len; i++) {
        const struct passer *other = &passers[i];
        if (other->copy != own->copy || other->tid == own->tid ||
            !ranges_overlap(other->bytes.offset, other->bytes.size, own->bytes.offset, own->bytes.size) ||
            !traits_conflict(other->access.traits, own->access.traits, marks, held->object)) {
            continue;
        }
        const uint32_t start = MAX(other->bytes.offset, own->bytes.offset);
        const uint32_t end = MIN(other->bytes.offset + other->bytes.size, own->bytes.offset + own->bytes.size);
        if (is_proof(other->access.traits, own->access.traits, marks)) {
            race_table_add(stalls->table,
                           &(struct conflict){EVIDENCE_HELD, other->access, own->access, held, {start, end - start}});
        } else {
            is_doubtful = true;
        }
    }
    stalls->counts.doubtful += is_doubtful;
}

/* A loop repeats its accesses, and each stall needs only one of each. */
static bool is_repeat(const struct stalls *stalls, const struct passer *passer)
{
    for (guint age = 1; age <= MIN(stalls->passers->len, RECENT_PASSERS); age++) {
        const struct passer *other = &g_array_index(stalls->passers, struct passer, stalls->passers->len - age);
        if (other->access.stack == passer->access.stack && other->access.seq > stalls->newest_seq &&
            other->access.traits == passer->access.traits && other->tid == passer->tid && other->copy == passer->copy &&
            other->bytes.offset == passer->bytes.offset && other->bytes.size == passer->bytes.size) {
            return true;
        }
    }
    return false;
}

void stalls_add(struct stalls *stalls, const struct event *access, struct byte_range bytes, unsigned traits,
                unsigned marks)
{
    struct stall *own = &stalls->threads[access->thread->index];
    if (own->seq == 0 && stalls->waiting == 0) {
        return;
    }
    const struct passer passer = {event_copy(access), bytes, {access->seq, access->stack, traits}, access->thread->tid};
    stalls->waiting -= is_waiting(own);
    if (own->seq != 0 && access->flags & EVENT_HELD) {
        stalls->counts.held += !own->is_over;
        own->is_over = true;
        judge(stalls, access, &passer, marks);
    } else {
        *own = (struct stall){0};
    }
    if (stalls->waiting != 0 && !is_repeat(stalls, &passer)) {
        if (stalls->passers->len == MOST_PASSERS) {
            g_array_remove_range(stalls->passers, 0, MOST_PASSERS / 2);
        }
        g_array_append_val(stalls->passers, passer);
    }
}

struct stall_counts stalls_counts(const struct stalls *stalls)
{
    return stalls->counts;
}
