/* Loads the runtime into a running process, where it does nothing until attach_abi_start_recording. */
#ifndef ICHNAEA_RECORD_ATTACH_LOADER_H
#define ICHNAEA_RECORD_ATTACH_LOADER_H

#include "record/attach/images.h"

/* The path by which the process can open our file at `path`, if it needs to; or NULL. The caller frees it. */
char *loader_library_path(const struct target *target, const char *path, GError **error);

/* Makes one thread call dlopen or, without glibc's linker, map memory for a copy. `*loading_us` is how long that kept
 * the thread from its own work. */
bool loader_load(const struct target *target, const struct images *images, const char *library_path, gint64 *loading_us,
                 GError **error);

#endif
