/*
 * How readers keep the sealer from recycling what they need. A reader locks byte N of the file, and all after it, while
 * it needs chunks that checkpoint N covers. It locks byte 0 too while it reads a checkpoint. The kernel drops the locks
 * of a reader that dies.
 */
#ifndef ICHNAEA_TRACE_REPLAY_PINS_H
#define ICHNAEA_TRACE_REPLAY_PINS_H

#include "trace/replay/raw_file.h"

#define PIN_CHECKPOINTS 0U

void pins_take_from(const struct raw_file *file, uint32_t first);
void pins_drop_until(const struct raw_file *file, uint32_t last);

/* The first number that some reader has pinned, or `limit` if that is less. 0 where the file cannot be locked. */
uint32_t pins_first(const struct raw_file *file, uint32_t limit);

#endif
