/* Busy threads that use a watched page while a test does something else to it, and that tally their own accesses. */
#ifndef ICHNAEA_TESTS_COMPANY_H
#define ICHNAEA_TESTS_COMPANY_H

#include "expect.h"

#include <sched.h>
#include <stdatomic.h>

/* The pace bounds the size of the trace. The neighbour is not logged, so it is used without a break. */
enum { COMPANY_SIZE = 2, COMPANY_PACE_NS = 50000, EDGE_SIZE = 128 };

struct counters {
    long watched;
    long neighbour;
};

static struct {
    struct counters *counters;
    pthread_t threads[COMPANY_SIZE];
    atomic_long watched_adds;
    atomic_long neighbour_adds;
    atomic_bool dismissed;
} company PAGE_ALIGNED;

static inline void *company_add(void *unused)
{
    for (long due = 0; !company.dismissed; sched_yield()) {
        __atomic_fetch_add(&company.counters->neighbour, 1, __ATOMIC_RELAXED);
        company.neighbour_adds++;
        if (now_ns() < due)
            continue;
        __atomic_fetch_add(&company.counters->watched, 1, __ATOMIC_RELAXED);
        company.watched_adds++;
        due = now_ns() + COMPANY_PACE_NS;
    }
    return unused;
}

/* Returns once the threads have used the object again, so that their accesses fall among the caller's. */
static inline void company_await(void)
{
    for (const long seen = company.watched_adds; company.watched_adds < seen + COMPANY_SIZE;)
        usleep(20);
}

/* Watches the first counter as "company". Both must be zero. */
static inline void company_start(struct counters *counters)
{
    company.counters = counters;
    watch(&counters->watched, sizeof counters->watched, "company");
    for (int i = 0; i < COMPANY_SIZE; i++)
        company.threads[i] = start_thread(company_add, NULL);
    company_await();
}

/* No add may be missing from the memory, or from the trace. */
static inline void company_stop(void)
{
    company_await();
    company.dismissed = true;
    for (int i = 0; i < COMPANY_SIZE; i++)
        join_thread(company.threads[i]);
    CHECK(ichnaea_unregister_object(&company.counters->watched) == 0);
    CHECK(company.counters->watched == company.watched_adds && company.counters->neighbour == company.neighbour_adds);
    EXPECT_TOTAL(company.watched_adds, "update company stack=company_add");
}

/* Returns a guarded page between unguarded ones. The objects "head" and "tail" lie at its edges, and the threads use
 * its middle. */
static inline char *company_start_between_edges(void)
{
    char *page = (char *)map_pages(16) + 14 * PAGE; /* the pages below it are room for a stack */
    watch(page, EDGE_SIZE, "head");
    watch(page + PAGE - EDGE_SIZE, EDGE_SIZE, "tail");
    company_start((struct counters *)(page + PAGE / 2));
    return page;
}

/* Expects an event for the part of those bytes that lies in "head" or "tail", if any does. */
static inline void expect_at_edge(const char *kind, const char *page, const char *start, long size, const char *keys)
{
    const bool is_head = start < page + PAGE / 2;
    const long offset = start - (is_head ? page : page + PAGE - EDGE_SIZE);
    const long first = offset > 0 ? offset : 0;
    const long end = offset + size < EDGE_SIZE ? offset + size : EDGE_SIZE;
    if (first < end)
        EXPECT("%s %s offset=%ld size=%ld %s", kind, is_head ? "head" : "tail", first, end - first, keys);
}

/* A test prepares and inspects watched bytes with this, and allows its events by its name. */
static OPAQUE __attribute__((unused)) void copy_aside(void *to, const void *from, size_t size)
{
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
}

static inline bool holds(const void *place, const void *expected, size_t size)
{
    char found[size];
    copy_aside(found, place, size);
    return memcmp(found, expected, size) == 0;
}

#endif
