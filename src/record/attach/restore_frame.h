/* A signal frame on a borrowed thread's stack, through which it returns to its work by itself if the recorder dies. */
#ifndef ICHNAEA_RECORD_ATTACH_RESTORE_FRAME_H
#define ICHNAEA_RECORD_ATTACH_RESTORE_FRAME_H

#include "record/attach/tracee.h"

struct restore_frame {
    uint64_t stack_pointer; /* from which one `ret` takes it */
    uint8_t *vector_state;
    size_t vector_size;
};

/* `restorer` is code in the process that calls rt_sigreturn. */
bool restore_frame_init(struct restore_frame *restore, const struct target *target, const struct tracee *tracee,
                        uint64_t restorer);
void restore_frame_deinit(struct restore_frame *restore);

/* The shorter way, which also keeps the time left in an interrupted sleep: restores the thread and releases it. */
void restore_frame_bypass(const struct restore_frame *restore, struct tracee *tracee);

#endif
