/* What /proc says about processes and threads. */
#ifndef ICHNAEA_RECORD_HOST_PROC_H
#define ICHNAEA_RECORD_HOST_PROC_H

#include "base/error.h"

#include <stdint.h>
#include <sys/types.h>

/* The contents of /proc/ID/NAME, which the caller frees, or NULL with a G_FILE_ERROR. `size` may be NULL. */
char *proc_read(pid_t id, const char *name, size_t *size, GError **error);

/* Every process, as pid_t. */
GArray *proc_processes(void);

/* The threads of a process, as pid_t, oldest first. A main thread that has ended is left out. */
GArray *proc_threads(pid_t pid);

/* The value of a field in the thread's status file, or an empty string. The caller frees it. */
char *thread_status_field(pid_t tid, const char *name);

/* The same as a number, or 0. */
uint64_t thread_status_number(pid_t tid, const char *name, unsigned base);

/* The letter that ps shows, or 'X' if there is no such thread. */
char thread_state(pid_t tid);

/* Whether the thread is a zombie or does not exist. */
bool thread_has_ended(pid_t tid);

/* The thread's id in its own PID namespace. */
uint32_t thread_own_id(pid_t tid);

#endif
