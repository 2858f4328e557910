/*
 * Words by which the program synchronises without a call: futexes of its own, and the guards of static locals. Each
 * gets a hidden watch, under which a load is an acquire and a store a release. The guard is open.
 */
#ifndef ICHNAEA_RUNTIME_SYNC_WORDS_H
#define ICHNAEA_RUNTIME_SYNC_WORDS_H

#include "runtime/objects/access.h"
#include "runtime/sync/order.h"

/* Watches the word, unless the recording has no objects. The one that was least lately asked for may make room. No
 * line lock is held. */
void words_watch(struct thread *thread, enum sync_primitive primitive, uintptr_t address, uint32_t stack);

/* Logs a release that no store makes, at any futex word. No line lock is held. */
void words_release(struct thread *thread, uintptr_t address, uint32_t stack);

/* The observer's functions. */
bool words_accessed(struct thread *thread, const struct access *access);
void words_touched(struct thread *thread, uint32_t object, unsigned use);

#endif
