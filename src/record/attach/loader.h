/* Loads the runtime into a running process, where it lies inert until its threads are sent in. */
#ifndef ICHNAEA_RECORD_ATTACH_LOADER_H
#define ICHNAEA_RECORD_ATTACH_LOADER_H

#include "record/attach/images.h"

/* The path by which the process can open our file at `path`, or NULL. The caller frees it. */
char *loader_route(const struct target *target, const char *path, GError **error);

/* Borrows one thread, for `*borrowed_us`, to call dlopen. */
bool loader_load(const struct target *target, const struct images *images, const char *route, gint64 *borrowed_us,
                 GError **error);

#endif
