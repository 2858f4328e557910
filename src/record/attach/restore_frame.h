/* A signal frame on the stack of the thread that loads the runtime. If the recorder dies meanwhile, the thread returns
 * through it to where it was interrupted. */
#ifndef ICHNAEA_RECORD_ATTACH_RESTORE_FRAME_H
#define ICHNAEA_RECORD_ATTACH_RESTORE_FRAME_H

#include "record/attach/tracee.h"

struct restore_frame {
    uint64_t stack_pointer; /* a `ret` with this stack pointer goes through the frame */
    uint8_t *vector_state;
    size_t vector_size;
};

/* `restorer` is code in the process that calls rt_sigreturn. */
bool restore_frame_init(struct restore_frame *restore, const struct target *target, const struct tracee *tracee,
                        uint64_t restorer);
void restore_frame_deinit(struct restore_frame *restore);

/* Restores the thread through ptrace instead, and detaches. Unlike the frame, this keeps the time left in an
 * interrupted sleep. */
void restore_frame_bypass(const struct restore_frame *restore, struct tracee *tracee);

#endif
