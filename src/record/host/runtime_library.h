/* Finds libichnaea.so, and gives it a path that LD_PRELOAD can carry to every descendant. */
#ifndef ICHNAEA_RECORD_HOST_RUNTIME_LIBRARY_H
#define ICHNAEA_RECORD_HOST_RUNTIME_LIBRARY_H

#include "base/error.h"

struct runtime_library {
    char *path;
    char *temporary_folder; /* holds a copy if the installed path cannot be preloaded; else NULL */
};

/* Where the library is installed. The caller frees the path. */
char *runtime_library_find(GError **error);

bool runtime_library_init(struct runtime_library *library, GError **error);

/* `still_needed` leaves a temporary copy for processes that outlive the recording. */
void runtime_library_deinit(struct runtime_library *library, bool still_needed);

#endif
