/* Stops every thread of a process at once, those that are just being created too. */
#ifndef ICHNAEA_RECORD_ATTACH_FREEZE_H
#define ICHNAEA_RECORD_ATTACH_FREEZE_H

#include "record/attach/images.h"
#include "record/attach/tracee.h"

struct freeze {
    GArray *threads; /* struct tracee, all stopped */
    gint64 since;    /* on GLib's monotonic clock */
};

/* Picks a moment at which the dynamic linker's list of modules is true. */
bool freeze_init(struct freeze *freeze, const struct target *target, const struct images *images, GError **error);

/* Releases, as they were, the threads that are still held. */
void freeze_deinit(struct freeze *freeze);

#endif
