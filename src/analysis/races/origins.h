/* Where each thread was created. */
#ifndef ICHNAEA_ANALYSIS_RACES_ORIGINS_H
#define ICHNAEA_ANALYSIS_RACES_ORIGINS_H

#include "trace/model/trace.h"

struct thread_origin {
    const struct thread *creator; /* NULL if the trace does not have the creation */
    const struct stack *stack;
};

struct origins;

struct origins *origins_create(const struct trace *trace);
void origins_destroy(struct origins *origins);

/* Takes every SYNC_CREATE and SYNC_START. */
void origins_add(struct origins *origins, const struct event *event);

struct thread_origin origins_find(const struct origins *origins, const struct thread *thread);

#endif
