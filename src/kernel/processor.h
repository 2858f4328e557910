/* Facts about x86-64 that the tool and the runtime both need. */
#ifndef ICHNAEA_KERNEL_PROCESSOR_H
#define ICHNAEA_KERNEL_PROCESSOR_H

#include <stdbool.h>
#include <stdint.h>

/* The instruction that marks the target of an indirect branch, and so starts most functions. */
#define ENDBR64 "\xf3\x0f\x1e\xfa"
#define ENDBR64_SIZE (sizeof ENDBR64 - 1)

#define USER_ADDRESS_BITS 47

/* The kernel reports no address for a fault at one that is not canonical. */
static inline bool address_is_canonical(uint64_t address)
{
    return address >> USER_ADDRESS_BITS == 0 || ~address >> USER_ADDRESS_BITS == 0;
}

#endif
