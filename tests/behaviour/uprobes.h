/* Probing the test's own code, as a tracer outside it would. The program is linked with -no-pie. */
#ifndef ICHNAEA_TESTS_UPROBES_H
#define ICHNAEA_TESTS_UPROBES_H

#include "expect.h"

#include <linux/perf_event.h>

enum probe_moment { AT_ENTRY, AT_RETURN };

extern const char image_start[] __asm__("__executable_start");

static inline int open_uprobe(const char *program, uintptr_t address, enum probe_moment moment)
{
    struct perf_event_attr event = {.size = sizeof event,
                                    .config = moment,
                                    .config1 = (uintptr_t)program,
                                    .config2 = address - (uintptr_t)image_start};
    const long type = read_number("/sys/bus/event_source/devices/uprobe/type");
    skip_unless(type >= 0, "the kernel has no uprobes");
    event.type = (uint32_t)type;
    const int descriptor = (int)syscall(SYS_perf_event_open, &event, 0, -1, -1, 0);
    skip_unless(descriptor >= 0, "uprobes are forbidden");
    return descriptor;
}

#endif
