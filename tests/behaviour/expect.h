/* How a behaviour test states the events that it expects. docs/testing.md gives the pattern language. */
#ifndef ICHNAEA_TESTS_EXPECT_H
#define ICHNAEA_TESTS_EXPECT_H

#include <errno.h>
#include <ichnaea.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* ROUNDS is enough for a site to be patched, and then to run patched. */
enum { ROUNDS = 12, PAGE = 4096, EXIT_SKIP = 77, EXIT_CHECK = 99 };

/* A pattern for the module that has libc's code. */
#ifdef STATIC_PROGRAM
#define LIBC "*"
#elif defined __GLIBC__
#define LIBC "libc.so.6"
#else
#define LIBC "ld-musl-*"
#endif

#define NOINLINE __attribute__((noinline))
/* Also keeps gcc from cloning the function, and its callers from relying on what it does. */
#ifdef __clang__
#define OPAQUE NOINLINE
#else
#define OPAQUE __attribute__((noipa))
#endif
#define PAGE_ALIGNED __attribute__((aligned(PAGE)))
#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

/* One write for each line, so that lines survive a crash and do not mix. */
#define STATE(format, ...) dprintf(STDOUT_FILENO, "@" format "\n", ##__VA_ARGS__)

/* The next event, in order. */
#define EXPECT(pattern, ...) STATE("next " pattern, ##__VA_ARGS__)
/* Exactly that many events, at least one, or any number, anywhere in the trace. */
#define EXPECT_TOTAL(count, pattern, ...) STATE("total %ld " pattern, (long)(count), ##__VA_ARGS__)
#define EXPECT_SOME(pattern, ...) STATE("some " pattern, ##__VA_ARGS__)
#define ALLOW(pattern, ...) STATE("any " pattern, ##__VA_ARGS__)

static inline void check_that(bool holds, const char *text, int line)
{
    if (holds)
        return;
    dprintf(STDERR_FILENO, "line %d: %s does not hold (errno %d)\n", line, text, errno);
    _exit(EXIT_CHECK);
}

/* What must hold with and without the tracer. */
#define CHECK(condition) check_that(condition, #condition, __LINE__)

static inline void skip_unless(bool possible, const char *reason)
{
    if (possible)
        return;
    dprintf(STDERR_FILENO, "%s\n", reason);
    _exit(EXIT_SKIP);
}

static inline void watch(const volatile void *address, size_t size, const char *name)
{
    CHECK(ichnaea_register_object(address, size, name, NULL) == 0);
}

/* `sharing` is MAP_PRIVATE or MAP_SHARED, with further flags. */
static inline void *map_pages_at(volatile void *address, size_t count, int sharing)
{
    void *pages = mmap((void *)address, count * PAGE, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED);
    return pages;
}

static inline void *map_pages(size_t count)
{
    return map_pages_at(NULL, count, MAP_PRIVATE);
}

static inline pthread_t start_thread(void *(*body)(void *), void *argument)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, body, argument) == 0);
    return thread;
}

static inline void *join_thread(pthread_t thread)
{
    void *result = NULL;
    CHECK(pthread_join(thread, &result) == 0);
    return result;
}

/* Runs `count` threads at once, each given its index, and waits for them. */
static inline void run_threads(size_t count, void *(*body)(void *))
{
    pthread_t threads[count];
    for (size_t i = 0; i < count; i++)
        threads[i] = start_thread(body, (void *)i);
    for (size_t i = 0; i < count; i++)
        join_thread(threads[i]);
}

/* The child's exit status, or 128 and its signal. */
static inline int wait_for(pid_t child)
{
    int status = 0;
    CHECK(child > 0 && waitpid(child, &status, 0) == child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static inline void handle(int number, void (*handler)(int, siginfo_t *, void *), int flags)
{
    struct sigaction action;
    memset(&action, 0, sizeof action);
    action.sa_sigaction = handler;
    action.sa_flags = SA_SIGINFO | flags;
    CHECK(sigaction(number, &action, NULL) == 0);
}

/* Declares a handler that may leave its parameters unused. */
#define HANDLER(name)                                                                                                  \
    static void name(int number __attribute__((unused)), siginfo_t *info __attribute__((unused)),                      \
                     void *context __attribute__((unused)))
#define REGISTER(context, name) (((ucontext_t *)(context))->uc_mcontext.gregs[REG_##name])

/* Likewise, a thread's body. */
#define THREAD(name) static void *name(void *argument __attribute__((unused)))

/* The number that a file of /proc or /sys starts with, or -1. */
static inline long read_number(const char *path)
{
    char text[32];
    FILE *file = fopen(path, "r");
    const long number = file != NULL && fgets(text, sizeof text, file) != NULL ? strtol(text, NULL, 10) : -1;
    if (file != NULL)
        fclose(file);
    return number;
}

static inline long now_ns(void)
{
    struct timespec now;
    CHECK(clock_gettime(CLOCK_MONOTONIC, &now) == 0);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

/* Waits until that thread or process sleeps in the kernel. */
static inline void await_sleep(pid_t thread)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/stat", thread);
    for (int sightings = 0; sightings < 3; usleep(1000)) {
        char state = 0;
        FILE *file = fopen(path, "r");
        CHECK(file && fscanf(file, "%*s %*s %c", &state) == 1);
        fclose(file);
        sightings = state == 'S' ? sightings + 1 : 0;
    }
}

#endif
