/* The recorder's side of format/attach.h. */
#ifndef ICHNAEA_RECORD_ATTACH_ATTACH_ABI_H
#define ICHNAEA_RECORD_ATTACH_ATTACH_ABI_H

#include "record/attach/images.h"
#include "record/session/session.h"

/* The address of the runtime's struct attach_abi, or 0 if the runtime is not loaded. */
uint64_t attach_abi_find(const struct target *target, const struct images *images);

/* Refuses a runtime of another version, or one that is recording. */
bool attach_abi_check_idle(const struct target *target, uint64_t address, GError **error);

struct attach_job {
    const struct target *target;
    const struct images *images;
    struct session *session;
    uint64_t abi_address;
    const char *library;

    /* Filled in by attach_abi_start_recording. */
    bool has_io_uring;
    unsigned threads;
    gint64 stopped_us;
};

/* Redirects every thread to the runtime's entry, and waits until the runtime has started recording or has failed to. */
bool attach_abi_start_recording(struct attach_job *job, GError **error);

/* How long the runtime kept the threads stopped in order to detach, or -1 if that is unknown. */
gint64 attach_abi_detach_us(const struct target *target, uint64_t address);

#endif
