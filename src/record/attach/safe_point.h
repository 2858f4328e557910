/*
 * Finds a thread that can call dlopen: one that is not in the middle of malloc or of the dynamic linker.
 *
 * Only the thread under examination is stopped, so any lock that another holds will be released.
 */
#ifndef ICHNAEA_RECORD_ATTACH_SAFE_POINT_H
#define ICHNAEA_RECORD_ATTACH_SAFE_POINT_H

#include "record/attach/images.h"
#include "record/attach/tracee.h"

/* On success the thread is stopped, since `*stopped_at` on GLib's monotonic clock. */
bool safe_point_find(const struct target *target, const struct images *images, struct tracee *tracee,
                     gint64 *stopped_at, GError **error);

#endif
