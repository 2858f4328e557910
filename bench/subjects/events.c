/* `events COUNT ACCESSES` makes that many events under 64 stacks of 12 frames: the accesses, and then probes. */
#include "timing.h"

#include <sys/sdt.h>
#include <unistd.h>

enum { LEVELS = 6, EVENTS_PER_VISIT = 4 };

volatile struct __attribute__((aligned(4096))) {
    long visits;
    long bytes;
    int slots[16];
} ledger;

static long accesses_left;

static NOINLINE void visit(unsigned random)
{
    if (accesses_left <= 0) {
        for (int i = 0; i < EVENTS_PER_VISIT; i++) {
            DTRACE_PROBE1(bench, visit, random >> 28);
        }
        return;
    }
    accesses_left -= EVENTS_PER_VISIT;
    const long bytes = ledger.bytes;
    ledger.bytes = bytes + random % 1500;
    ledger.slots[random >> 28] = (int)(random >> 20 & 0xff);
    __asm__ volatile("incq %0" : "+m"(ledger.visits));
}

static NOINLINE void branch(unsigned random, int level)
{
    if (level > LEVELS) {
        visit(random);
        __asm__ volatile("# leaf");
    } else if (random >> (level + 10) & 1) {
        branch(random, level + 1);
        __asm__ volatile("# left");
    } else {
        branch(random, level + 1);
        __asm__ volatile("# right"); /* keeps the two calls apart, and neither a tail call */
    }
}

int main(int argc, char **argv)
{
    require(argc == 3, "tell how many events to make");
    printf("pid=%d\n", getpid());
    fflush(stdout);
    accesses_left = strtol(argv[2], NULL, 10);
    unsigned random = 1;
    for (long left = strtol(argv[1], NULL, 10); left > 0; left -= EVENTS_PER_VISIT) {
        random = random * 1664525 + 1013904223;
        branch(random, 1);
    }
    return 0;
}
