/*
 * The operands of EVENT_SYNC, and the locks that accesses hold, in a block's last bytes. A block describes each lock
 * where it first needs it, and then refers to it by number. So no table grows with the locks that come and go.
 */
#ifndef ICHNAEA_TRACE_SEALED_SYNC_CODING_H
#define ICHNAEA_TRACE_SEALED_SYNC_CODING_H

#include "base/cursor.h"
#include "trace/model/event.h"

#define SYNC_WRITER_SLOTS 4096U

/* Starts zeroed. */
struct sync_writer {
    uint32_t count;
    uint64_t last_address;
    uint64_t last_difference;
    struct described_sync {
        uint64_t key;
        uint64_t address;
        uint32_t name;   /* where it starts in the output */
        uint32_t number; /* from 1; 0 if the slot is empty */
        enum sync_primitive primitive;
    } slots[SYNC_WRITER_SLOTS];
};

/* Call for each new block. */
void sync_writer_reset(struct sync_writer *writer);
void sync_put(struct sync_writer *writer, GString *out, const struct sync *sync);
void sync_put_held(struct sync_writer *writer, GString *out, const struct held_locks *held);

/* Starts zeroed. */
struct sync_reader {
    struct sync *described;
    size_t count; /* set it to 0 for each new block */
    size_t room;
    struct sync current[SYNC_MOST_HELD];
    struct held_locks held;
};

void sync_reader_deinit(struct sync_reader *reader);

/* Sets `sync` and `detail` of an EVENT_SYNC, and `locks` of any other event. False if the block is damaged. */
bool sync_read(struct sync_reader *reader, struct cursor *in, struct event *event);

#endif
