/* A bare trap: a fault on a guarded page, a handler that only steps over the store, and the return. */
#include "timing.h"

#include <signal.h>
#include <sys/mman.h>

enum { PAGE = 4096, STORE_LENGTH = 3 };

static void *page;

static void step_over(int signal, siginfo_t *info, void *context)
{
    (void)signal;
    (void)info;
    ((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP] += STORE_LENGTH;
}

static void fault(long count)
{
    while (count-- > 0) {
        __asm__ volatile("movq %%rax, (%%rdi)" : : "D"(page) : "memory");
    }
}

int main(int argc, char **argv)
{
    require(argc == 2, "tell what to time: pkey or mprotect");
    page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (strcmp(argv[1], "pkey") == 0) {
        const int key = pkey_alloc(0, PKEY_DISABLE_ACCESS);
        require(key > 0 && pkey_mprotect(page, PAGE, PROT_READ | PROT_WRITE, key) == 0, "use a protection key");
    } else {
        require(mprotect(page, PAGE, PROT_NONE) == 0, "protect a page");
    }
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = step_over, .sa_flags = SA_SIGINFO}, NULL);
    print_timing(time_batches(fault));
    return 0;
}
