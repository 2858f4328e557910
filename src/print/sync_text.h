/* Synchronisation, and the locks that an access holds, as text for a terminal and as JSON. */
#ifndef ICHNAEA_PRINT_SYNC_TEXT_H
#define ICHNAEA_PRINT_SYNC_TEXT_H

#include "trace/model/trace.h"

/* What follows the operation's name: " mutex accounts[3].lock". */
void sync_append_operand(GString *out, const struct sync *sync);
/* "table_lock, config_lock (for reading)". */
void held_locks_append_text(GString *out, const struct held_locks *held);

/* The keys of an EVENT_SYNC, but for `name`. */
void sync_append_json(GString *out, const struct event *event);
/* The keys `locks` and `read_locks`. `held` may be NULL. */
void held_locks_append_json(GString *out, const struct held_locks *held);

#endif
