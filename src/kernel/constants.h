/*
 * The kernel's constants that not every system's headers have, each under its own name with KERNEL_ in front.
 *
 * The product builds against the headers of Linux 5.10 and of any later version, and comes out the same. So it takes
 * from the system only what those of 5.10 have and later ones keep unchanged. This folder states the rest, and check.c
 * holds it against the system's headers.
 */
#ifndef ICHNAEA_KERNEL_CONSTANTS_H
#define ICHNAEA_KERNEL_CONSTANTS_H

enum {
#define CONSTANT(name, value) KERNEL_##name = (value),
#define ENUMERATOR(name, value) KERNEL_##name = (value),
#include "constants.def" /* by a relative path, so that test programs can include this file */
#undef CONSTANT
#undef ENUMERATOR
};

/* FUTEX_CMD_MASK changes with each new flag, so it cannot be asserted. This is that of Linux 7.3. */
enum { KERNEL_FUTEX_CMD_MASK = ~(128 | 256 | KERNEL_FUTEX_ROBUST_UNLOCK | KERNEL_FUTEX_ROBUST_LIST32) };

#endif
