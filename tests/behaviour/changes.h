/* The ways in which a watch can change while another thread sleeps in a system call. */
#ifndef ICHNAEA_TESTS_CHANGES_H
#define ICHNAEA_TESTS_CHANGES_H

#include "expect.h"

#include <stdatomic.h>

enum change { STAYS, STARTS, ENDS, PAUSES, RESUMES, FLICKERS, CHANGES };

struct trial {
    enum change change;
    void *object;
    size_t size;
    char name[64];
    void (*call)(void);
    pthread_t sleeper;
    atomic_int tid;
};

static inline bool ends_recorded(enum change change)
{
    return change != ENDS && change != PAUSES;
}

static inline void *trial_sleep(void *argument)
{
    struct trial *trial = argument;
    trial->tid = gettid();
    trial->call();
    return NULL;
}

/* Names the object after the call and the change, and returns once a new thread sleeps in the call. */
static inline void trial_begin(struct trial *trial, const char *label)
{
    static const char *const names[CHANGES] = {"stays", "starts", "ends", "pauses", "resumes", "flickers"};
    snprintf(trial->name, sizeof trial->name, "%s_%s", label, names[trial->change]);
    dprintf(STDERR_FILENO, "%s\n", trial->name); /* A failed check or a hang is then easy to place. */
    if (trial->change != STARTS)
        watch(trial->object, trial->size, trial->name);
    if (trial->change == RESUMES)
        CHECK(ichnaea_pause() == 0);
    trial->sleeper = start_thread(trial_sleep, trial);
    while (trial->tid == 0)
        usleep(100);
    await_sleep(trial->tid);
}

/* Returns once the thread sleeps again, in case that the change disturbed it. */
static inline void trial_change(struct trial *trial)
{
    if (trial->change == STARTS)
        watch(trial->object, trial->size, trial->name);
    if (trial->change == ENDS)
        CHECK(ichnaea_unregister_object(trial->object) == 0);
    if (trial->change == PAUSES)
        CHECK(ichnaea_pause() == 0);
    if (trial->change == RESUMES)
        CHECK(ichnaea_resume() == 0);
    for (int i = 0; trial->change == FLICKERS && i < ROUNDS; i++) {
        CHECK(ichnaea_unregister_object(trial->object) == 0);
        watch(trial->object, trial->size, trial->name);
    }
    await_sleep(trial->tid);
}

/* Waits for the call to return, and leaves nothing watched. */
static inline void trial_end(struct trial *trial)
{
    join_thread(trial->sleeper);
    if (trial->change == PAUSES)
        CHECK(ichnaea_resume() == 0);
    if (trial->change != ENDS)
        CHECK(ichnaea_unregister_object(trial->object) == 0);
}

#endif
