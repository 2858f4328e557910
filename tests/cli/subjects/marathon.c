/* Logs as many events as it is told to. Orders come on standard input, or as arguments, and each is answered "done". */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 4, PIPE_SIZE = 4096 };

#define APART __attribute__((aligned(4096)))
APART volatile long counter;
APART volatile long still;
APART void (*volatile handler)(long);
APART char message[2 * PIPE_SIZE];
APART volatile char inbox[16];

static volatile long counted;
static volatile long *progress = &(long){0};
static pthread_t blocked;
static int ends[2];

static void count(long times)
{
    for (long i = 0; i < times; i++) {
        counted += 1;
        counter = counted;
        *progress = counted;
    }
}

static void *add(void *times)
{
    for (long i = 0; i < (long)times; i++) {
        __atomic_fetch_add(&counter, 1, __ATOMIC_RELAXED);
    }
    return NULL;
}

static void threads(long times)
{
    pthread_t all[THREADS];
    for (int i = 0; i < THREADS; i++) {
        pthread_create(&all[i], NULL, add, (void *)(times / THREADS));
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(all[i], NULL);
    }
}

static void child(long times, int signal)
{
    if (fork() == 0) {
        count(times);
        execl("/", "/", NULL);
        count(1);
        _exit(signal != 0 ? raise(signal) : 0);
    }
    wait(NULL);
}

static void forks(long times)
{
    child(times, 0);
}

static void kills(long times)
{
    child(times, SIGKILL);
}

/* The child shares its parent's contents, and ends when its parent does. */
static void idler(long unused)
{
    int life[2];
    if (pipe(life) == 0 && fork() == 0) {
        close(life[1]);
        _exit(read(life[0], &unused, 1) != 0 || still == 77);
    }
}

__attribute__((noinline, weak)) long step(long number)
{
    return number + 1;
}

__attribute__((noinline, weak)) void *make_block(void)
{
    void *block = malloc(sizeof(long));
    *(volatile long *)block = 1;
    return block;
}

static void mixed(long times)
{
    for (long i = 0; i < times; i++) {
        handler = i % 2 != 0 ? count : threads;
        count(step(0));
        free(make_block());
    }
}

static void calls(long times)
{
    for (long i = 0; i < times; i++) {
        (void)access("/", F_OK);
    }
}

static void poke(long value)
{
    const int memory = open("/proc/self/mem", O_WRONLY);
    if (pwrite(memory, &value, sizeof value, (off_t)&still) != sizeof value) {
        abort();
    }
    close(memory);
}

static void *send_message(void *unused)
{
    return write(ends[1], message, sizeof message) == sizeof message ? unused : (abort(), NULL);
}

/* Leaves a thread in a write to a full FIFO. */
static void block(long unused)
{
    (void)unused;
    mkfifo("fifo", 0600);
    ends[0] = ends[1] = open("fifo", O_RDWR);
    fcntl(ends[0], F_SETPIPE_SZ, PIPE_SIZE);
    pthread_create(&blocked, NULL, send_message, NULL);
    for (int queued = 0; queued < PIPE_SIZE; ioctl(ends[0], FIONREAD, &queued)) {
        usleep(1000);
    }
}

static void scribble(long value)
{
    *(volatile char *)message = (char)value;
}

static void unblock(long unused)
{
    (void)unused;
    char drained[PIPE_SIZE];
    if (read(ends[0], drained, sizeof drained) == PIPE_SIZE) {
        pthread_join(blocked, NULL);
    }
}

static void *receive_all(void *unused)
{
    recv(ends[0], (char *)inbox, sizeof inbox, MSG_WAITALL);
    return unused;
}

/* Sees the first half of what a thread receives, long before that call returns. */
static void half(long unused)
{
    (void)unused;
    socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
    pthread_create(&blocked, NULL, receive_all, NULL);
    send(ends[1], "abcdefgh", sizeof inbox / 2, 0);
    while (inbox[0] == 0) {
        usleep(1000);
    }
}

static void rest(long unused)
{
    (void)unused;
    send(ends[1], "ijklmnop", sizeof inbox / 2, 0);
    pthread_join(blocked, NULL);
}

/* From now on the file "progress" holds the last number that was stored. */
static void publish(long unused)
{
    const int file = open("progress", O_RDWR | O_CREAT, 0600);
    if (ftruncate(file, sizeof unused) == 0) {
        progress = mmap(NULL, sizeof unused, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    }
}

static void obey(const char *order)
{
#define ORDER(name)                                                                                                    \
    {                                                                                                                  \
#name, name                                                                                                    \
    }
    static const struct {
        const char *name;
        void (*run)(long);
    } orders[] = {ORDER(count), ORDER(threads), ORDER(forks),    ORDER(kills),  ORDER(idler),
                  ORDER(mixed), ORDER(calls),   ORDER(poke),     ORDER(block),  ORDER(half),
                  ORDER(rest),  ORDER(publish), ORDER(scribble), ORDER(unblock)};
    const size_t length = strcspn(order, " \n");
    for (size_t i = 0; i < sizeof orders / sizeof *orders; i++) {
        if (strlen(orders[i].name) == length && strncmp(orders[i].name, order, length) == 0) {
            orders[i].run(strtol(order + length, NULL, 10));
            puts("done");
        }
    }
}

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    printf("ready %d\n", getpid());
    for (int i = 1; i < argc; i++) {
        obey(argv[i]);
    }
    for (char line[64]; argc == 1 && fgets(line, sizeof line, stdin) != NULL;) {
        obey(line);
    }
    return 0;
}
