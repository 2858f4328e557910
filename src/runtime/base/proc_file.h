/* Opening a file of /proc for a moment, even while the program has used up its descriptors. */
#ifndef ICHNAEA_RUNTIME_BASE_PROC_FILE_H
#define ICHNAEA_RUNTIME_BASE_PROC_FILE_H

#include <stdbool.h>

/* It may run on another thread with every signal blocked, so it must not touch the program's memory. */
typedef void file_work(int file, void *argument);

/* Opens the file, does the work and closes it. False if it could not be opened. */
bool proc_file_use(const char *path, int flags, file_work *work, void *argument);

/* Calls `work` on a thread that has no descriptor but `kept`, if that is not negative. False if none can be started. */
bool proc_file_run_apart(void (*work)(void *), void *argument, int kept);

#endif
