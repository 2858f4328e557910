/*
 * The first process of a PID namespace dies of its faults, and sleeps through the signals that it does not handle.
 *
 * record: -w turn
 */
#include "expect.h"

#include <sched.h>
#include <time.h>

volatile int turn;

static void fault(int number)
{
    if (number == SIGSEGV)
        *(volatile int *)mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;
    if (number == SIGFPE)
        __asm__ volatile("xor %%ecx, %%ecx; div %%ecx" : : : "rax", "rcx", "rdx");
    if (number == SIGTRAP)
        __asm__ volatile("int3");
    __builtin_trap();
}

static _Noreturn void be_first(int number)
{
    pid_t child = fork();
    if (child == 0) {
        usleep(20000);
        kill(1, SIGTERM);
        kill(1, SIGSEGV);
        raise(SIGTERM);
    }
    CHECK(nanosleep(&(struct timespec){.tv_nsec = 100000000}, NULL) == 0);
    CHECK(wait_for(child) == 128 + SIGTERM);
    turn = number;
    turn = 0;
    fault(number);
    _exit(0);
}

int main(void)
{
    static const int faults[] = {SIGSEGV, SIGILL, SIGFPE, SIGTRAP};
    for (size_t i = 0; i < LENGTH(faults); i++) {
        pid_t first = (pid_t)syscall(SYS_clone, CLONE_NEWUSER | CLONE_NEWPID | SIGCHLD, 0, 0, 0, 0);
        skip_unless(first >= 0, "namespaces are forbidden");
        if (first == 0)
            be_first(faults[i]);
        int status = 0;
        CHECK(waitpid(first, &status, 0) == first && WIFSIGNALED(status) && WTERMSIG(status) == faults[i]);
        EXPECT("write turn new=%d", faults[i]);
        EXPECT("write turn new=0");
    }
    return 0;
}
