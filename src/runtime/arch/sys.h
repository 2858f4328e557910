/* The runtime's own system calls. They leave errno alone and return a negative errno on failure. */
#ifndef ICHNAEA_RUNTIME_ARCH_SYS_H
#define ICHNAEA_RUNTIME_ARCH_SYS_H

#include "kernel/calls.h"
#include "runtime/arch/cpu.h"
#include "runtime/arch/offsets.h"

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PAGE_BYTES ((uintptr_t)4096)
#define PAGE_SHIFT 12
#define HUGE_PAGE_BYTES ((size_t)2 << 20)
#define USER_ADDRESS_END ((uintptr_t)1 << 47)

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Runs the statement that follows for the position of each bit that is set. */
#define FOR_EACH_BIT(number, bits)                                                                                     \
    for (uint64_t rest_##number = (bits), number;                                                                      \
         rest_##number != 0 && ((number) = (uint64_t)__builtin_ctzll(rest_##number), true);                            \
         rest_##number &= rest_##number - 1)

/* Takes up to five arguments. The sixth carries the tag by which a seccomp filter knows our calls. */
#define SYS(name, ...) SYS_PADDED(SYS_##name, ##__VA_ARGS__, 0, 0, 0, 0, 0, 0)
#define SYS_PADDED(number, a, b, c, d, e, ...)                                                                         \
    cpu_syscall(number, (uint64_t)(a), (uint64_t)(b), (uint64_t)(c), (uint64_t)(d), (uint64_t)(e),                     \
                (uint64_t)OWN_CALL_TAG << 32)

/* mmap needs all six, so its tag rides in the unused half of the descriptor. */
static inline int64_t sys_mmap(uintptr_t address, size_t size, int protection, int flags, int descriptor)
{
    return cpu_syscall(SYS_mmap, address, size, (uint64_t)protection, (uint64_t)flags,
                       (uint64_t)OWN_CALL_TAG << 32 | (uint32_t)descriptor, 0);
}

struct range {
    uintptr_t start;
    uintptr_t end;
};

ALWAYS_INLINE bool range_holds(struct range range, uintptr_t address)
{
    return address >= range.start && address < range.end;
}

static inline bool sys_failed(int64_t result)
{
    return result < 0 && result > -4096;
}

static inline uintptr_t page_floor(uintptr_t address)
{
    return address & ~(PAGE_BYTES - 1);
}

static inline uintptr_t page_ceil(uintptr_t address)
{
    return page_floor(address + PAGE_BYTES - 1);
}

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* The end of a range, cut off where user addresses end. */
static inline uintptr_t range_end(uintptr_t start, size_t size)
{
    return start >= USER_ADDRESS_END ? start : start + min_u64(size, USER_ADDRESS_END - start);
}

/* A clone with CLONE_VM and CLONE_VFORK, whose child calls the function on the caller's stack and then exits. */
int64_t clone_and_call(uint64_t flags, void (*function)(void *), void *argument);

/* Makes rt_sigreturn, with the tag. */
void signal_restorer(void);

#endif
