/*
 * While code is patched, another thread makes a distant page of the same mapping writable. That page stays writable,
 * both in a module and in a file that the program has mapped by itself.
 *
 * record: -w counter
 */
#include "expect.h"

#include <semaphore.h>
#include <sys/prctl.h>

enum { FUNCTIONS = 400, CODE_PAGES = 512, CODE_BYTES = CODE_PAGES * PAGE, LONGEST_DELAY_NS = 200000 };

volatile int counter ICHNAEA_ISOLATE_GLOBAL;

/* Each page starts with a function that stores 1 through its argument. One page table covers them all. */
extern char module_code[];
__asm__(".pushsection .text\n"
        ".balign 512 * 4096\n"
        "module_code: .rept 512; movl $1, (%rdi); ret; .balign 4096; .endr\n"
        ".popsection");

static sem_t asked;
static sem_t answered;

THREAD(make_writable)
{
    CHECK(prctl(PR_SET_TIMERSLACK, 1) == 0);
    for (long i = 0; i < FUNCTIONS; i++) {
        CHECK(sem_wait(&asked) == 0);
        /* Some of these sleeps end while the patch is being written. */
        nanosleep(&(struct timespec){.tv_nsec = i * LONGEST_DELAY_NS / FUNCTIONS}, NULL);
        CHECK(mprotect(argument, PAGE, PROT_READ | PROT_WRITE) == 0);
        CHECK(sem_post(&answered) == 0);
    }
    return NULL;
}

static void run_functions(char *code)
{
    char *last_page = code + CODE_BYTES - PAGE;
    const pthread_t thread = start_thread(make_writable, last_page);
    for (int i = 0; i < FUNCTIONS; i++, code += PAGE) {
        CHECK(sem_post(&asked) == 0);
        for (int round = 0; round < ROUNDS; round++)
            ((void (*)(volatile int *))code)(&counter);
        CHECK(sem_wait(&answered) == 0);
        *(volatile char *)last_page = 1;
        CHECK(mprotect(last_page, PAGE, PROT_READ | PROT_EXEC) == 0);
        /* The next function is then the first to be patched in its mapping. */
        CHECK(mprotect(code, PAGE, PROT_READ) == 0);
    }
    join_thread(thread);
}

int main(void)
{
    const int file = memfd_create("code", 0);
    CHECK(write(file, module_code, CODE_BYTES) == CODE_BYTES);
    char *room = map_pages(2L * CODE_PAGES);
    char *mapped_code = room + -(uintptr_t)room % CODE_BYTES;
    CHECK(mmap(mapped_code, CODE_BYTES, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED, file, 0) == mapped_code);
    CHECK(sem_init(&asked, 0, 0) == 0 && sem_init(&answered, 0, 0) == 0);
    run_functions(mapped_code);
    run_functions(module_code);
    EXPECT_TOTAL(2 * FUNCTIONS * ROUNDS, "write counter new=1");
    return 0;
}
