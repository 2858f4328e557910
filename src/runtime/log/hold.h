/*
 * A hold keeps the sealer from passing the present moment, while the thread has yet to log or amend records that are
 * timed from it on. A system call may block for hours, so the sealer breaks a hold once too much waits behind it.
 */
#ifndef ICHNAEA_RUNTIME_LOG_HOLD_H
#define ICHNAEA_RUNTIME_LOG_HOLD_H

#include "runtime/base/thread.h"

/* Call it before those records' times are taken. A hold that the thread has already goes on. */
void hold_begin(struct thread *thread);

/* Keeps the hold from being broken. False if it has been, so that those records may have been sealed and recycled, and
 * no more can be timed among them. */
bool hold_confirm(struct thread *thread);

/* The same for a system call that has returned. It tells the user if the call's records must be timed at its return. */
bool hold_confirm_call(struct thread *thread);

void hold_end(struct thread *thread);

#endif
