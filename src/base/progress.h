/* One line of progress on standard error. It appears only on a terminal, and only once work has taken half a second. */
#ifndef ICHNAEA_BASE_PROGRESS_H
#define ICHNAEA_BASE_PROGRESS_H

#include <stdint.h>

/* Cheap enough to call every few thousand events. */
void progress_show(const char *activity, uint64_t done, uint64_t total);
void progress_clear(void);
/* Clears the line and shows no more from this thread, as when results or a pager use the terminal. */
void progress_silence(void);

#endif
