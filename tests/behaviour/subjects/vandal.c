/*
 * Damages the tracer, as a program with a wild pointer might, and checks that each thing that it does afterwards
 * happens exactly once.
 *
 *     vandal pointers THREADS     overwrites each pointer in 2 KiB of the thread's block in turn, in children
 *     vandal unmap THREADS
 *     vandal truncate THREADS SIZE
 *     vandal erase THREADS        leaves the trace as it is when the recorder has undone a cut
 *     vandal command 1 COMMAND    cuts the trace short, and then has a shell run the command
 *     vandal crash 1              cuts the trace short, and then faults
 *     vandal wait 1               the same, and then waits for a signal whose frame is watched
 *     vandal remap 1              the same, and then moves a watched page
 */
#include "../expect.h"

#include <fcntl.h>
#include <stdatomic.h>

enum { TEXT_SIZE = 300, HEADER_SIZE = 16 * PAGE, BLOCK_WORDS = 256, CROSSING_WORDS = 32 };

volatile long counter;
char text[TEXT_SIZE];
void (*volatile action)(void);

static int channel[2];
static atomic_bool stopping;
static volatile long calls;

static void count_call(void)
{
    calls++;
}

HANDLER(count_signal)
{
    calls++;
}

static void add(void)
{
    static long expected;
    long exchanged = 1;
    __asm__ volatile("xadd %0, %1" : "+r"(exchanged), "+m"(counter));
    CHECK(exchanged == expected++ && counter == expected);
}

static void fill(void)
{
    static char letter;
    char *end = text;
    size_t left = 200;
    __asm__ volatile("rep stosb" : "+D"(end), "+c"(left) : "a"(++letter) : "memory");
    CHECK(end == text + 200 && left == 0 && text[0] == letter && text[199] == letter && text[200] == 0);
}

static void call(void)
{
    const long before = calls;
    __asm__ volatile("sub $128, %%rsp; call *%0; add $128, %%rsp" : : "m"(action) : "rax", "cc", "memory");
    CHECK(calls == before + 1);
}

static void pass_through_kernel(void)
{
    CHECK(write(channel[1], text, 10) == 10 && read(channel[0], text + 100, 20) == 10);
}

static void take_signal(void)
{
    const long before = calls;
    CHECK(raise(SIGUSR1) == 0 && calls == before + 1);
}

static NOINLINE void allocate(void)
{
    volatile char *block = calloc(1, 40);
    block[3]++;
    block = realloc((void *)block, 80);
    CHECK(block[3] == 1);
    free((void *)block);
}

static void have_child(void)
{
    const pid_t child = fork();
    if (child == 0)
        _exit(7);
    CHECK(wait_for(child) == 7 && wait(NULL) == -1);
}

static void (*const tasks[])(void) = {add, fill, call, pass_through_kernel, take_signal, allocate, have_child};

static void work(size_t first, int rounds)
{
    for (size_t i = 0; i < rounds * LENGTH(tasks); i++)
        tasks[(first + i) % LENGTH(tasks)]();
}

THREAD(keep_busy)
{
    while (!stopping) {
        CHECK(action == count_call);
        usleep(100);
    }
    return NULL;
}

/* The mapping that has the address, or the span of those that have the name. */
static bool find_mapping(uintptr_t address, const char *name, uintptr_t range[2])
{
    char line[PAGE];
    bool found = false;
    FILE *maps = fopen("/proc/self/maps", "r");
    range[0] = range[1] = 0;
    while (fgets(line, sizeof line, maps)) {
        char *rest = line;
        const uintptr_t start = strtoul(line, &rest, 16);
        const uintptr_t end = strtoul(rest + 1, NULL, 16);
        if (name != NULL ? strstr(line, name) != NULL : address >= start && address < end) {
            range[0] = found ? range[0] : start;
            range[1] = end;
            found = true;
        }
    }
    fclose(maps);
    return found;
}

static uintptr_t *thread_block(void)
{
    uintptr_t *block = NULL;
    __asm__ volatile("rdgsbase %0" : "=r"(block));
    return block;
}

static uintptr_t trace[2];
static size_t word_or_size = HEADER_SIZE;

static void overwrite_pointer(void)
{
    thread_block()[word_or_size] = 0x4141414141414141;
}

static void unmap_trace(void)
{
    CHECK(munmap((void *)trace[0], trace[1] - trace[0]) == 0);
}

static void truncate_trace(void)
{
    CHECK(truncate("ichnaea.trace", (off_t)word_or_size) == 0);
}

static void erase_trace(void)
{
    const int file = open("ichnaea.trace", O_WRONLY);
    CHECK(fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, HEADER_SIZE, (off_t)(trace[1] - trace[0])) == 0);
}

static void survive(void (*damage)(void), size_t first_task, int threads)
{
    const pthread_t other = threads > 1 ? start_thread(keep_busy, NULL) : 0;
    CHECK(pipe(channel) == 0);
    work(0, 1);
    damage();
    work(first_task, 3);
    stopping = true;
    if (threads > 1)
        join_thread(other);
}

static void survive_in_children(void (*damage)(void), int threads)
{
    for (size_t task = 0; task < LENGTH(tasks); task++) {
        const pid_t child = fork();
        if (child == 0) {
            survive(damage, task, threads);
            _exit(0);
        }
        const int status = wait_for(child);
        if (status != 0)
            printf("status %d for word %zu and task %zu\n", status, word_or_size, task);
    }
}

/* Without its registers and what it knows of the process, which lies in the library, the tracer has nothing. */
static void overwrite_each_pointer(int threads)
{
    uintptr_t library[2];
    uintptr_t unused[2];
    CHECK(find_mapping(0, "libichnaea", library));
    for (word_or_size = CROSSING_WORDS; word_or_size < BLOCK_WORDS; word_or_size++) {
        const uintptr_t value = thread_block()[word_or_size];
        if (value >= PAGE && value - library[0] > library[1] - library[0] + (1 << 20) &&
            find_mapping(value, NULL, unused))
            survive_in_children(overwrite_pointer, threads);
    }
}

/* The rounds before the damage get the calls patched, so that the first fault comes with the first record. */
static void wait_on_watched_stack(void)
{
    const stack_t stack = {.ss_sp = map_pages(16), .ss_size = 16UL * PAGE};
    sigset_t none;
    sigset_t one;
    sigemptyset(&none);
    one = none;
    sigaddset(&one, SIGUSR2);
    watch(stack.ss_sp, stack.ss_size, "stack");
    CHECK(sigaltstack(&stack, NULL) == 0 && sigprocmask(SIG_BLOCK, &one, NULL) == 0);
    for (int left = 2 * ROUNDS; left-- > 0;) {
        const long before = calls;
        handle(SIGUSR2, count_signal, SA_ONSTACK | SA_RESETHAND);
        CHECK(raise(SIGUSR2) == 0 && truncate(left == 0 ? "ichnaea.trace" : "", HEADER_SIZE) == (left == 0 ? 0 : -1));
        CHECK(sigsuspend(&none) == -1 && calls == before + 1);
    }
}

static void move_watched_page(void)
{
    for (int left = 2 * ROUNDS; left-- > 0;) {
        char *pages = map_pages(2);
        watch(pages, 1, "page");
        CHECK(mprotect(pages + PAGE, PAGE, PROT_NONE) == 0);
        CHECK(truncate(left == 0 ? "ichnaea.trace" : "", HEADER_SIZE) == (left == 0 ? 0 : -1));
        CHECK(mremap(pages, PAGE, 2UL * PAGE, MREMAP_MAYMOVE) != MAP_FAILED);
    }
}

int main(int count, char **arguments)
{
    CHECK(count >= 3 && pipe(channel) == 0 && find_mapping(0, "ichnaea.trace", trace));
    const int threads = (int)strtol(arguments[2], NULL, 10);
    setvbuf(stdout, NULL, _IONBF, 0);
    action = count_call;
    handle(SIGUSR1, count_signal, 0);
    work(0, ROUNDS);
    if (strcmp(arguments[1], "pointers") == 0) {
        overwrite_each_pointer(threads);
    } else if (strcmp(arguments[1], "unmap") == 0) {
        survive_in_children(unmap_trace, threads);
    } else if (strcmp(arguments[1], "truncate") == 0) {
        word_or_size = strtoul(arguments[3], NULL, 10);
        survive(truncate_trace, 0, threads);
    } else if (strcmp(arguments[1], "erase") == 0) {
        survive(erase_trace, 0, threads);
    } else if (strcmp(arguments[1], "command") == 0) {
        survive(truncate_trace, 0, threads);
        CHECK(system(arguments[3]) == 0); /* NOLINT(cert-env33-c) */
    } else if (strcmp(arguments[1], "wait") == 0) {
        wait_on_watched_stack();
    } else if (strcmp(arguments[1], "remap") == 0) {
        move_watched_page();
    } else {
        truncate_trace();
        __builtin_trap();
    }
    puts("finished");
    return 3;
}
