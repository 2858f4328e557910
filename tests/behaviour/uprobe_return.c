/*
 * A uretprobe, which returns through a system call that only the kernel's trampoline may make, fires as natively.
 *
 * record: -w counter
 * compile: -no-pie
 */
#include "uprobes.h"

volatile int counter;

OPAQUE static int twice(int value, volatile int *local)
{
    if (local)
        watch(local, sizeof *local, "local");
    return 2 * value;
}

int main(int count, char **arguments)
{
    const int probe = open_uprobe(arguments[count - 1], (uintptr_t)twice, AT_RETURN);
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
