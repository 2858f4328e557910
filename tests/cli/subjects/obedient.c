/* A server for the tests of live recordings: it does what each line of its input says, and answers with a line. */
#include <asm/prctl.h>
#include <ichnaea.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/rseq.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

struct session {
    int user;
    int visits;
    char name[32];
};

volatile int counter ICHNAEA_ISOLATE_GLOBAL;
volatile struct session *volatile current;
__thread volatile int local;

static __attribute__((noinline)) void store(int value)
{
    counter = value;
    __asm__ volatile("nop");
}

static void count(int times)
{
    for (int i = 0; i < times; i++) {
        store(counter + 1);
    }
}

static void *count_in_thread(void *times)
{
    count(*(const int *)times);
    return NULL;
}

static void on_signal(int number)
{
    counter = -number;
}

/* All that a detach must put back, as the kernel has it. */
static void print_state(void)
{
    for (int number = 1; number < SIGRTMIN; number++) {
        struct sigaction action = {0};
        sigaction(number, NULL, &action);
        printf("%p/%x ", (void *)action.sa_handler, (unsigned)action.sa_flags);
    }
    stack_t stack;
    unsigned long mask = 0;
    unsigned long gs = 1;
    sigaltstack(NULL, &stack);
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, NULL, &mask, sizeof mask);
    syscall(SYS_arch_prctl, ARCH_GET_GS, &gs);
    const struct rseq *area = (const struct rseq *)((char *)__builtin_thread_pointer() + __rseq_offset);
    const int key = pkey_alloc(0, PKEY_DISABLE_ACCESS);
    pkey_free(key);
    printf("stack=%p+%zu mask=%lx gs=%lx rseq=%d key=%d ", stack.ss_sp, stack.ss_size, mask, gs, (int)area->cpu_id >= 0,
           key > 0 ? key : 0);
}

static void run_child(const char *program, int times)
{
    if (fork() == 0) {
        count(times);
        execl(program, program, "once", (char *)NULL);
        _exit(1);
    }
    wait(NULL);
}

static __attribute__((noinline)) void renew(int user)
{
    free((void *)current);
    current = calloc(1, sizeof *current);
    current->user = user;
}

static void obey(const char *program, const char *order, int number)
{
    pthread_t thread;
    if (strcmp(order, "count") == 0) {
        count(number);
    } else if (strcmp(order, "store") == 0) {
        store(number);
    } else if (strcmp(order, "thread") == 0) {
        pthread_create(&thread, NULL, count_in_thread, &number);
        pthread_join(thread, NULL);
    } else if (strcmp(order, "child") == 0) {
        run_child(program, number);
    } else if (strcmp(order, "visit") == 0) {
        current->visits = number; // NOLINT(clang-analyzer-core.NullDereference): the crash that follows "lose"
    } else if (strcmp(order, "renew") == 0) {
        renew(number);
    } else if (strcmp(order, "lose") == 0) {
        current = NULL;
    } else if (strcmp(order, "local") == 0) {
        local = number;
    } else if (strcmp(order, "receive") == 0) {
        int ends[2];
        if (pipe(ends) != 0 || write(ends[1], &number, sizeof number) < 0 ||
            read(ends[0], (void *)&counter, sizeof counter) < 0) {
            abort();
        }
    } else if (strcmp(order, "signal") == 0) {
        raise(number);
    } else if (strcmp(order, "pause") == 0) {
        ichnaea_pause();
    } else if (strcmp(order, "resume") == 0) {
        ichnaea_resume();
    } else if (strcmp(order, "state") == 0) {
        print_state();
    }
}

int main(int argc, char **argv)
{
    static char stack[1 << 16];
    if (argc > 1) {
        store(argc);
        return 0;
    }
    current = calloc(1, sizeof *current);
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK}, NULL);
    sigaction(SIGFPE, &(struct sigaction){.sa_handler = on_signal}, NULL);
    signal(SIGPIPE, SIG_IGN);
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGUSR2);
    sigaddset(&blocked, SIGSYS);
    sigaddset(&blocked, SIGSEGV);
    sigprocmask(SIG_BLOCK, &blocked, NULL);

    char line[64];
    printf("ready %d\n", getpid());
    while (fflush(stdout) == 0 && fgets(line, sizeof line, stdin) != NULL) {
        char *end = line + strcspn(line, " \n");
        const int number = (int)strtol(end, NULL, 0);
        *end = '\0';
        obey(argv[0], line, number);
        puts("done");
    }
    return 0;
}
