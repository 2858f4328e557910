/* The call stacks of another process's threads, which the caller has stopped with ptrace. */
#ifndef ICHNAEA_SYMBOLS_LIVE_STACK_H
#define ICHNAEA_SYMBOLS_LIVE_STACK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

struct live_frame {
    uint64_t address;
    bool interrupted; /* by the stop or by a signal, and so at any instruction; else it has made a call */
};

struct live_stacks;

/* NULL if the process cannot be read. */
struct live_stacks *live_stacks_open(pid_t pid);
void live_stacks_close(struct live_stacks *stacks);

/* Innermost first, and as far as the unwind rules lead. Returns how many. */
size_t live_stacks_walk(struct live_stacks *stacks, pid_t tid, struct live_frame *frames, size_t most);

#endif
