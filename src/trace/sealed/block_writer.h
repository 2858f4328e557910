/* Coding events into blocks. Once there are many, a second thread compresses and writes them. */
#ifndef ICHNAEA_TRACE_SEALED_BLOCK_WRITER_H
#define ICHNAEA_TRACE_SEALED_BLOCK_WRITER_H

#include "trace/model/event.h"

struct block_writer;

/* Blocks go to the descriptor, and a struct block_entry for each to `index`. */
struct block_writer *block_writer_create(int descriptor, GArray *index);

/* `context` is a struct block_writer. */
void block_writer_add(void *context, const struct event *event);
void block_writer_add_plain(void *context, const struct plain_access *accesses, size_t count);

/* Ends the block, and waits until all are written. Returns 0, or the errno of the first write that failed. */
int block_writer_flush(struct block_writer *writer);

/* Writes the rest and destroys the writer. Returns as above. */
int block_writer_finish(struct block_writer *writer);

#endif
