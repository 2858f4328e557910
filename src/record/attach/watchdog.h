/* A small process that runs `ichnaea control detach` if the recorder is killed. */
#ifndef ICHNAEA_RECORD_ATTACH_WATCHDOG_H
#define ICHNAEA_RECORD_ATTACH_WATCHDOG_H

#include <sys/types.h>

struct watchdog {
    pid_t pid; /* or -1 */
    int socket;
};

void watchdog_init(struct watchdog *watchdog, const char *trace_path);
void watchdog_deinit(struct watchdog *watchdog);

#endif
