/* Telling the code that came with the system from the user's own, which is the code that commands lead with. */
#ifndef ICHNAEA_TRACE_MODEL_SYSTEM_CODE_H
#define ICHNAEA_TRACE_MODEL_SYSTEM_CODE_H

#include "trace/model/trace.h"

/* Whether the file lies in /usr/lib or /lib, or in their 64-bit twins. */
bool path_is_in_system_folder(const char *path);
/* Whether both lie in one folder of their own there, as a program does with its private libraries. */
bool paths_share_private_folder(const char *first, const char *second);

/* Whether a function comes from the system's headers or a language's standard library, wherever it was compiled to.
 * Either argument may be NULL. */
bool function_is_from_system(const char *name, const char *source_path);

/* Release 0.1.0 sealed neither a library's path nor that it is the system's. This marks the frames of those libraries
 * that this machine has too, with the same build id. */
void trace_mark_system_frames(struct trace *trace);

#endif
