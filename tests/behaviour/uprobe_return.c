/*
 * A uretprobe, which returns through a system call that only the kernel's trampoline may make, fires as natively.
 *
 * record: -w counter
 * compile: -no-pie
 */
#include "expect.h"

#include <linux/perf_event.h>

enum { AT_RETURN = 1 };

extern const char image_start[] __asm__("__executable_start");

volatile int counter;

OPAQUE static int twice(int value, volatile int *local)
{
    if (local)
        watch(local, sizeof *local, "local");
    return 2 * value;
}

static int probe_returns(const char *program)
{
    struct perf_event_attr event = {.size = sizeof event,
                                    .config = AT_RETURN,
                                    .config1 = (uintptr_t)program,
                                    .config2 = (uintptr_t)twice - (uintptr_t)image_start};
    const long type = read_number("/sys/bus/event_source/devices/uprobe/type");
    skip_unless(type >= 0, "the kernel has no uprobes");
    event.type = (uint32_t)type;
    const int descriptor = (int)syscall(SYS_perf_event_open, &event, 0, -1, -1, 0);
    skip_unless(descriptor >= 0, "uprobes are forbidden");
    return descriptor;
}

int main(int count, char **arguments)
{
    const int probe = probe_returns(arguments[count - 1]);
    sigset_t mask;
    sigemptyset(&mask);
    sigaddset(&mask, SIGTRAP);
    for (int i = 1; i <= ROUNDS; i++) {
        sigprocmask(i % 2 ? SIG_BLOCK : SIG_UNBLOCK, &mask, NULL);
        counter = twice(i, NULL);
        EXPECT("write counter new=%d stack=main", 2 * i);
        sigset_t after;
        sigprocmask(SIG_BLOCK, NULL, &after);
        CHECK(sigismember(&after, SIGTRAP) == i % 2 && !sigismember(&after, SIGTERM));
    }
    /* The trampoline finds its stack on a watched page. */
    volatile int local = 0;
    local = twice(21, &local);
    EXPECT("write local new=42");
    ichnaea_unregister_object(&local);

    uint64_t hits = 0;
    CHECK(read(probe, &hits, sizeof hits) == sizeof hits && hits == ROUNDS + 1);
    return 0;
}
