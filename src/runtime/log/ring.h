/*
 * --ring: equal chunks in a circle, of which the oldest that no thread has open is used again. The circle grows to
 * the size asked for, and beyond it only while more threads than it has chunks hold one each.
 */
#ifndef ICHNAEA_RUNTIME_LOG_RING_H
#define ICHNAEA_RUNTIME_LOG_RING_H

#include "runtime/base/thread.h"

size_t ring_chunk_size(void);
struct chunk *ring_claim(const struct thread *thread);

#endif
