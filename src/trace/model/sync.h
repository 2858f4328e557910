/* What --locks and --stall add to events. No table lists locks, so all this is valid only as long as its event. */
#ifndef ICHNAEA_TRACE_MODEL_SYNC_H
#define ICHNAEA_TRACE_MODEL_SYNC_H

#include "format/sync.h"

#include <glib.h>

/* One operation on a lock, or on anything else that orders threads. */
struct sync {
    uint64_t key;     /* identifies it in all processes, until SYNC_RESET or the reuse of its memory */
    uint64_t address; /* in the thread's process; or a number, as enum sync_primitive says */
    const char *name; /* "table_lock" or "accounts[3].lock"; NULL if it has none. Not escaped */
    enum sync_primitive primitive;
    enum sync_operation operation;
};

/* The locks that a thread holds, oldest first. The operation of each is SYNC_LOCK or SYNC_READ_LOCK. */
struct held_locks {
    uint32_t count; /* from 1 to SYNC_MOST_HELD */
    const struct sync *locks;
};

/* A copy that lasts, and is freed by one g_free. NULL stays NULL. */
struct held_locks *held_locks_copy(const struct held_locks *held);

/* A number that differs for different sets, but for a chance of 2^-64. It is 0 for NULL. */
uint64_t held_locks_hash(const struct held_locks *held);

const char *sync_primitive_name(enum sync_primitive primitive);

/* Appends its name, or else its address or number. Not escaped. */
void sync_append_name(GString *out, const struct sync *sync);

/* The detail that every EVENT_SYNC with that operation has. It holds only the operation's name. */
const struct event_detail *sync_detail(enum sync_operation operation);

#endif
