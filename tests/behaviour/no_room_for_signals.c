/*
 * Threads are stopped and resumed unnoticed although the kernel may queue no signal, and so drops each one's siginfo.
 *
 * record: --depth 1
 * varies: count
 */
#include "company.h"

#include <sys/resource.h>

static atomic_bool is_over;

/* A thread that is in a system call needs no signal to be stopped. */
THREAD(spin)
{
    while (!is_over)
        __builtin_ia32_pause();
    return NULL;
}

int main(void)
{
    CHECK(setrlimit(RLIMIT_SIGPENDING, &(struct rlimit){0, 0}) == 0);
    struct counters *page = map_pages(1);
    const pthread_t spinner = start_thread(spin, NULL);
    company_start(page);
    for (int i = 0; i < ROUNDS; i++) {
        CHECK(mprotect(page, PAGE, PROT_READ | PROT_WRITE) == 0);
        company_await();
    }
    is_over = true;
    join_thread(spinner);
    company_stop();
    return 0;
}
