/* Plays the scene that its argument names. */
#include "ichnaea.h"

#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct {
    int retries;
    int timeout;
    long limits[40];
} server;

struct job {
    long id;
    long progress;
};

struct {
    int level;
    unsigned ticket;
    long clock;
} gauge;

static void set_both(int retries, int timeout)
{
    *(volatile uint64_t *)&server = (uint64_t)timeout << 32 | (uint32_t)retries;
}

static void set_timeout(int timeout)
{
    server.timeout = timeout;
}

static void reload(void)
{
    set_timeout(150);
}

/* One instruction writes every limit. */
static void clear_limits(void)
{
    void *to = server.limits;
    size_t count = sizeof server.limits;
    __asm__ volatile("rep stosb" : "+D"(to), "+c"(count) : "a"(1) : "memory");
}

static int configure(void)
{
    set_both(3, 15);
    set_timeout(-15);
    reload();
    clear_limits();
    return server.timeout != 150;
}

static struct job *start_job(long id)
{
    struct job *job = malloc(sizeof *job);
    job->id = id;
    return job;
}

static void run_jobs(long count)
{
    for (long id = 0; id < count; id++) {
        struct job *job = start_job(id);
        for (long i = 1; i <= 20; i++) {
            job->progress = 100 * id + i;
        }
        free(job);
    }
}

/* Each field goes wrong once, by the line that always writes it, and to a value that is no new extreme. */
static void measure(void)
{
    uint32_t noise = 1;
    for (long i = 0; i < 266667; i++) {
        noise = noise * 1664525 + 1013904223;
        gauge.level = i == 123456 ? -1 : i % 2 != 0 ? 1000 + (int)(i % 7) : -1000;
        gauge.ticket = i == 200001 ? UINT_MAX : noise;
        gauge.clock = i == 222222 ? 5000 : i;
    }
}

struct {
    void (*action)(void);
    unsigned is_open : 1;
    unsigned slot : 12;
    float ratio;
    enum { IDLE, BUSY, BROKEN } mode;
} valve;

/* Each field is odd once, and is put right at once. */
static void operate(void)
{
    for (int i = 0; i < 9000; i++) {
        valve.action = i == 2000 ? NULL : reload;
        valve.is_open = i == 3000;
        valve.slot = i == 4000 ? 4000 : i % 7;
        valve.ratio = i == 5000 ? NAN : (float)(i % 4);
        valve.mode = i == 6000 ? BROKEN : i % 2;
    }
}

/* The kernel writes through /proc without a fault. */
static int write_unseen(void)
{
    const int memory = open("/proc/self/mem", O_RDWR);
    set_timeout(1);
    const ssize_t written = pwrite(memory, "\7", 1, (off_t)&server.timeout);
    set_timeout(2);
    return written != 1;
}

static int use_stale_job(long jobs_around)
{
    run_jobs(jobs_around);
    struct job *volatile job = start_job(7);
    free(job);
    long sum = 0;
    for (int i = 0; i < 3; i++) {
        sum += job->id; /* NOLINT(clang-analyzer-unix.Malloc): this is the bug to find */
    }
    run_jobs(jobs_around);
    return sum == 1;
}

static void *reload_in_thread(void *unused)
{
    reload();
    return unused;
}

static int race(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, reload_in_thread, NULL);
    set_timeout(5);
    return pthread_join(thread, NULL);
}

/* The update is lost, though creating and joining the thread order every access. */
static void lose_update(void)
{
    pthread_t thread;
    const int timeout = server.timeout;
    pthread_create(&thread, NULL, reload_in_thread, NULL);
    pthread_join(thread, NULL);
    server.timeout = timeout + 1;
}

void (*handler)(void) = reload;

static void crash(void)
{
    handler = (void (*)(void))0x1234;
    set_timeout(1);
    handler();
}

int main(int argc, char **argv)
{
    const char *scene = argc > 1 ? argv[1] : "";
    const long count = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    if (strcmp(scene, "jobs") == 0) {
        run_jobs(count);
    } else if (strcmp(scene, "measure") == 0) {
        measure();
    } else if (strcmp(scene, "operate") == 0) {
        operate();
    } else if (strcmp(scene, "unseen") == 0) {
        return write_unseen();
    } else if (strcmp(scene, "lose") == 0) {
        lose_update();
    } else if (strcmp(scene, "crash") == 0) {
        crash();
    } else if (strcmp(scene, "race") == 0) {
        return race();
    } else if (strcmp(scene, "announced race") == 0) {
        ichnaea_register_object(&server.timeout, sizeof server.timeout, "timeout", "int");
        return race();
    } else {
        return strcmp(scene, "stale") == 0 ? use_stale_job(count) : configure();
    }
    return 0;
}
