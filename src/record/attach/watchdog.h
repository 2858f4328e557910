/* A small process that outlives a killed recorder, and then detaches from its target. */
#ifndef ICHNAEA_RECORD_ATTACH_WATCHDOG_H
#define ICHNAEA_RECORD_ATTACH_WATCHDOG_H

#include <sys/types.h>

struct keeper {
    pid_t pid; /* or -1 */
    int lifeline;
};

void keeper_init(struct keeper *keeper, const char *trace_path);
void keeper_deinit(struct keeper *keeper);

#endif
