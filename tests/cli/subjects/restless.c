/* Does the work named by argv[1] in argv[2] threads, without a break and checking the results, until SIGTERM. */
#include <dlfcn.h>
#include <errno.h>
#include <ichnaea.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define MOST_THREADS 256

atomic_long rounds ICHNAEA_ISOLATE_GLOBAL;
static atomic_int ending;
static const char *work;

static void require(int condition, const char *what)
{
    if (!condition) {
        fprintf(stderr, "%s went wrong: %s\n", what, strerror(errno));
        _exit(3);
    }
}

static void on_signal(int number)
{
    ending |= number == SIGTERM;
    rounds++;
}

static void allocate(void)
{
    enum { BLOCKS = 64 };
    unsigned char *blocks[BLOCKS];
    for (size_t i = 0; i < BLOCKS; i++) {
        blocks[i] = malloc(1100 + i * 97);
        blocks[i][1000] = (unsigned char)i;
    }
    for (size_t i = 0; i < BLOCKS; i++) {
        require(blocks[i * 7 % BLOCKS][1000] == i * 7 % BLOCKS, "malloc");
        free(blocks[i * 7 % BLOCKS]);
    }
}

static void load(void)
{
    void *library = dlopen("libm.so.6", RTLD_NOW);
    require(library != NULL && dlsym(library, "cbrt") != NULL && dlclose(library) == 0, "dlopen");
}

static void annotate(void)
{
    for (int i = 0; i < 1000; i++) {
        require(ichnaea_unregister_object(&work) <= 0, "an annotation");
    }
}

static void *count_round(void *unused)
{
    rounds++;
    return unused;
}

static void create_threads(void)
{
    pthread_t threads[4];
    for (size_t i = 0; i < 4; i++) {
        require(pthread_create(&threads[i], NULL, count_round, NULL) == 0, "pthread_create");
    }
    for (size_t i = 0; i < 4; i++) {
        require(pthread_join(threads[i], NULL) == 0, "pthread_join");
    }
}

static void create_processes(void)
{
    int status = 1;
    pid_t child = fork();
    if (child == 0) {
        rounds++;
        _exit(0);
    }
    require(waitpid(child, &status, 0) == child && status == 0, "fork");
    require(posix_spawn(&child, "/bin/true", NULL, NULL, (char *[]){"true", NULL}, environ) == 0, "posix_spawn");
    require(waitpid(child, &status, 0) == child && status == 0, "exec");
}

/* Keeps values in errno, the vector registers and the flags. */
static void compute(void)
{
    double sum = 0;
    double half = 0.5;
    errno = EDOM;
    for (int i = 0; i < 200000; i++) {
        __asm__ volatile("" : "+x"(sum), "+x"(half) : : "memory");
        sum += half;
    }
    require(sum == 100000 && errno == EDOM, "arithmetic");
}

static void *run(void *unused)
{
    static const struct {
        const char *name;
        void (*step)(void);
    } works[] = {{"malloc", allocate},        {"signals", allocate},           {"dlopen", load},
                 {"threads", create_threads}, {"processes", create_processes}, {"compute", compute},
                 {"annotate", annotate}};
    size_t chosen = 0;
    while (strcmp(works[chosen].name, work) != 0) {
        require(++chosen < sizeof works / sizeof *works, work);
    }
    while (!ending) {
        works[chosen].step();
        rounds++;
    }
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t threads[MOST_THREADS];
    const long count = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
    require(count > 0 && count <= MOST_THREADS, "the command line");
    work = argv[1];
    signal(SIGTERM, on_signal);
    signal(SIGALRM, on_signal);
    if (strcmp(work, "signals") == 0) {
        setitimer(ITIMER_REAL, &(struct itimerval){.it_interval.tv_usec = 200, .it_value.tv_usec = 200}, NULL);
    }
    for (long i = 1; i < count; i++) {
        pthread_create(&threads[i], NULL, run, NULL);
    }
    printf("ready %d\n", getpid());
    fflush(stdout);
    run(NULL);
    for (long i = 1; i < count; i++) {
        pthread_join(threads[i], NULL);
    }
    return 0;
}
