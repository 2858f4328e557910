/* Stops every thread of a process at once, those that are just being created too. */
#ifndef ICHNAEA_RECORD_ATTACH_FREEZE_H
#define ICHNAEA_RECORD_ATTACH_FREEZE_H

#include "record/attach/images.h"
#include "record/attach/tracee.h"

struct freeze {
    GArray *threads; /* struct tracee, all stopped */
    gint64 since;    /* on GLib's monotonic clock */
};

/* Retries until the threads are stopped at a moment when the dynamic linker's list of modules is complete. */
bool freeze_init(struct freeze *freeze, const struct target *target, const struct images *images, GError **error);

/* Restores and detaches from the threads that are still stopped. */
void freeze_deinit(struct freeze *freeze);

#endif
