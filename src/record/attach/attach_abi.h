/* The recorder's side of format/attach.h. */
#ifndef ICHNAEA_RECORD_ATTACH_ATTACH_ABI_H
#define ICHNAEA_RECORD_ATTACH_ATTACH_ABI_H

#include "record/attach/images.h"
#include "record/session/session.h"

/* The door's address, or 0 if the runtime is not loaded. */
uint64_t attach_abi_find(const struct target *target, const struct images *images);

/* Refuses a runtime of another version, or one that is recording. */
bool attach_abi_check_idle(const struct target *target, uint64_t address, GError **error);

struct attach_job {
    const struct target *target;
    const struct images *images;
    struct session *session;
    uint64_t abi_address;
    const char *library;

    /* Found out on the way. */
    bool has_ring;
    unsigned threads;
    gint64 stopped_us;
};

/* Sends every thread in, and waits until the process runs again, recorded or not. */
bool attach_abi_start_recording(struct attach_job *job, GError **error);

/* How long the runtime held the threads to detach, or -1 if it does not say. */
gint64 attach_abi_detach_us(const struct target *target, uint64_t address);

#endif
