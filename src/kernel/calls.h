/* The system call numbers, as SYS_read and so on. Include this in place of <sys/syscall.h>, which lacks newer calls. */
#ifndef ICHNAEA_KERNEL_CALLS_H
#define ICHNAEA_KERNEL_CALLS_H

enum {
#define SYSCALL(number, name, ...) SYS_##name = (number),
#include "format/syscalls.def"
#undef SYSCALL
};

#endif
