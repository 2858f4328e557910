/* Opening a file of /proc for a moment, even while the program has used up its descriptors. */
#ifndef ICHNAEA_RUNTIME_BASE_PROC_FILE_H
#define ICHNAEA_RUNTIME_BASE_PROC_FILE_H

#include <stdbool.h>

/* It may run on another thread with every signal blocked, so it must not touch the program's memory. */
typedef void file_work(int file, void *argument);

/* Opens the file, does the work and closes it. False if it could not be opened. */
bool proc_file_use(const char *path, int flags, file_work *work, void *argument);

#endif
