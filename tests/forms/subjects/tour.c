/* Does one thing, which its argument names, in a way that depends on the C library. */
#include <dlfcn.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef __clang__
#define APART __attribute__((noinline))
#else
#define APART __attribute__((noipa))
#endif

volatile long counter;
char text[64];
/* Both libraries have private variables of this name. */
static volatile int lock;
static __thread volatile long visits;
static jmp_buf way_back;

struct account {
    long number;
    long balance;
};
struct account *volatile account;
char *volatile older;

static APART int compare(const void *left, const void *right)
{
    counter = 1;
    return *(const int *)left - *(const int *)right;
}

static APART void on_signal(int number)
{
    counter = number;
}

static APART void *in_thread(void *unused)
{
    counter = 3;
    return unused;
}

static APART void stacks(void)
{
    int numbers[] = {2, 1};
    pthread_t thread;
    qsort(numbers, 2, sizeof *numbers, compare);
    signal(SIGUSR1, on_signal);
    raise(SIGUSR1);
    pthread_create(&thread, NULL, in_thread, NULL);
    pthread_join(thread, NULL);
    snprintf(text, sizeof text, "%ld and %.1f", counter, 0.5);
    memcpy(text, numbers, (size_t)counter);
    lock = 1;
}

static APART void leap(void)
{
    longjmp(way_back, 1);
}

static APART void jump(void)
{
    if (setjmp(way_back) == 0)
        leap();
}

static APART void open_account(void)
{
    account = calloc(1, sizeof *account);
    account->balance = 5;
}

static APART void heap(void)
{
    open_account();
    free(account);
}

static APART void free_twice(void)
{
    void *volatile kept = malloc(sizeof *account);
    heap();
    free(account); /* NOLINT(clang-analyzer-unix.Malloc): the second free */
    free(kept);
}

static APART void forget(struct account *volatile *pointer)
{
    *pointer = NULL; /* the bad store */
}

static APART void crash(void)
{
    open_account();
    forget(&account);
    counter = account->balance; /* NOLINT(clang-analyzer-core.NullDereference) */
}

static APART void count(void)
{
    for (int i = 1; i <= 200000; i++)
        counter = i;
}

static APART void load(void)
{
    void (*work)(void) = (void (*)(void))dlsym(dlopen(getenv("PLUGIN"), RTLD_NOW), "plugin_work");
    work();
}

static void *visit_when_told(void *unused)
{
    printf("ready %d\n", getpid());
    fflush(stdout);
    for (char line[16]; fgets(line, sizeof line, stdin) != NULL; fflush(stdout)) {
        visits++;
        free(older);
        older = malloc(1000);
        free(realloc(account, 100));
        open_account();
        puts("done");
    }
    return unused;
}

static void serve(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, visit_when_told, NULL);
    pthread_join(thread, NULL);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*act)(void);
    } ways[] = {{"stacks", stacks}, {"jump", jump},   {"heap", heap}, {"free_twice", free_twice},
                {"crash", crash},   {"count", count}, {"load", load}, {"serve", serve}};
    for (size_t i = 0; argc > 1 && i < sizeof ways / sizeof *ways; i++) {
        if (strcmp(argv[1], ways[i].name) == 0)
            ways[i].act();
    }
    return 0;
}
