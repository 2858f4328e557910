/* Futexes in the trace mapping, which other processes share. */
#ifndef ICHNAEA_BASE_FUTEX_H
#define ICHNAEA_BASE_FUTEX_H

#include "kernel/calls.h"

#include <limits.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <stdint.h>
#include <time.h>
#include <unistd.h>

static inline void futex_wait(_Atomic uint32_t *word, uint32_t seen)
{
    syscall(SYS_futex, word, FUTEX_WAIT, seen, NULL);
}

static inline void futex_wait_for(_Atomic uint32_t *word, uint32_t seen, uint64_t timeout_us)
{
    const struct timespec timeout = {(time_t)(timeout_us / 1000000), (long)(timeout_us % 1000000 * 1000)};
    syscall(SYS_futex, word, FUTEX_WAIT, seen, &timeout);
}

static inline void futex_wake_all(_Atomic uint32_t *word)
{
    syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX);
}

#endif
