/* Decoding one block of events. */
#ifndef ICHNAEA_TRACE_SEALED_BLOCK_READER_H
#define ICHNAEA_TRACE_SEALED_BLOCK_READER_H

#include "trace/model/tables.h"

struct block_reader;

struct block_reader *block_reader_create(struct trace *trace);
void block_reader_destroy(struct block_reader *reader);

/* A damaged block yields the events before the damage, if any, and is noted in the trace's summary. */
void block_reader_load(struct block_reader *reader, const struct block_entry *entry);
/* NULL at the block's end. */
const struct event *block_reader_next(struct block_reader *reader);

/* Notes in the trace's summary whether the block is damaged. */
void block_reader_verify(struct block_reader *reader, const struct block_entry *entry);

#endif
