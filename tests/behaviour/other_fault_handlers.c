/*
 * The program's SIGILL, SIGTRAP, SIGFPE, SIGBUS and SIGSYS handlers get their own signals, at the original RIP.
 *
 * record: -w divisor
 */
#include "expect.h"

volatile int divisor;
static volatile struct {
    int number;
    int count;
    greg_t rip;
    void *address;
} seen;

/* rbx holds the place to go on from. */
HANDLER(step_over)
{
    seen.number = number;
    seen.count++;
    seen.rip = REGISTER(context, RIP);
    seen.address = info->si_addr;
    if (info->si_code > 0)
        REGISTER(context, RIP) = REGISTER(context, RBX);
}

#define PROVOKE(signal, instruction, operand, length)                                                                  \
    do {                                                                                                               \
        greg_t site = 0;                                                                                               \
        __asm__ volatile("lea 1f(%%rip), %0\nlea 2f(%%rip), %%rbx\n1: " instruction "\n2:"                             \
                         : "=&S"(site)                                                                                 \
                         : "D"(operand)                                                                                \
                         : "rax", "rbx", "rdx", "memory", "cc");                                                       \
        CHECK(seen.number == (signal) && seen.rip == site + (length));                                                 \
    } while (0)

int main(void)
{
    const int signals[] = {SIGILL, SIGTRAP, SIGFPE, SIGBUS, SIGSYS, SIGSEGV};
    for (size_t i = 0; i < LENGTH(signals); i++)
        handle(signals[i], step_over, 0);
    int file = memfd_create("short", 0);
    CHECK(ftruncate(file, 2 * PAGE) == 0);
    char *mapped = mmap(NULL, 2 * PAGE, PROT_READ, MAP_SHARED, file, 0);
    watch(mapped + PAGE + 64, 4, "cut_off");
    CHECK(ftruncate(file, PAGE) == 0);

    for (int i = 0; i < ROUNDS; i++) {
        PROVOKE(SIGILL, "ud2", 0, 0);
        PROVOKE(SIGTRAP, "int3", 0, 1);
        PROVOKE(SIGFPE, "divl (%1)", &divisor, 0);
        PROVOKE(SIGSEGV, "movaps 1(%1), %%xmm0", &divisor, 0);
        PROVOKE(SIGBUS, "mov (%1), %%eax", mapped + PAGE + 64, 0);
        CHECK(seen.address == mapped + PAGE + 64);
        CHECK(raise(SIGSYS) == 0 && seen.number == SIGSYS);
        CHECK(raise(SIGSEGV) == 0 && seen.number == SIGSEGV);
    }
    CHECK(seen.count == 7 * ROUNDS && ftruncate(file, 2 * PAGE) == 0);
    ALLOW("read divisor value=0");
    return 0;
}
