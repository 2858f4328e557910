/*
 * Logging what orders threads. A release is logged before it takes effect and an acquire afterwards, and both are timed
 * under their key's line lock, so an acquire is later than every release that it can have seen.
 *
 * The guard is open, and no line lock is held. Nothing is logged while recording is paused.
 */
#ifndef ICHNAEA_RUNTIME_SYNC_ORDER_H
#define ICHNAEA_RUNTIME_SYNC_ORDER_H

#include "runtime/sync/keys.h"

static inline struct sync_operand operand_at(struct thread *thread, enum sync_primitive primitive, uintptr_t address)
{
    return (struct sync_operand){.key = key_of_memory(thread, address), .address = address, .primitive = primitive};
}

/* It also fills in the operand's operation, and the watched object that holds it. */
void order_log(struct thread *thread, struct sync_operand *operand, enum sync_operation operation, uint32_t stack);

/* For an operation that has no operand. */
void order_log_bare(struct thread *thread, enum sync_operation operation, uint32_t stack);

/* The stack of the instruction at `pc`, or 0 while paused. */
uint32_t order_stack(struct thread *thread, uintptr_t pc);

/* Fills in the watched object that holds the operand, whose line is locked. */
void order_find_object(struct sync_operand *operand);

#endif
