/*
 * lingering signals [daemon]: says "ready", waits for SIGINT or SIGTERM, and prints how many came.
 * lingering deaf: leaves a daemon that ignores SIGINT, and ends when its input does.
 * lingering steps: stores each input line's number in `step`, and echoes the line.
 */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

volatile int step;
static volatile sig_atomic_t received;

static void count(int number)
{
    (void)number;
    received++;
}

static void become_daemon(void)
{
    const pid_t parent = getpid();
    if (fork() != 0) {
        _exit(3);
    }
    setsid();
    while (getppid() == parent) {
        usleep(1000);
    }
}

static void nap(long milliseconds)
{
    struct timespec left = {.tv_nsec = milliseconds * 1000000};
    while (nanosleep(&left, &left) != 0) {
    }
}

int main(int argc, char **argv)
{
    char line[32];
    setvbuf(stdout, NULL, _IONBF, 0);
    if (strcmp(argv[1], "signals") == 0) {
        if (argc > 2) {
            become_daemon();
        }
        signal(SIGINT, count);
        signal(SIGTERM, count);
        puts("ready");
        while (received == 0) {
            nap(2);
        }
        nap(150);
        step = received;
        printf("%d\n", received);
        return 0;
    }
    if (strcmp(argv[1], "deaf") == 0) {
        signal(SIGINT, SIG_IGN);
        become_daemon();
    }
    for (int number = 1; fgets(line, sizeof line, stdin) != NULL; number++) {
        step = number;
        fputs(line, stdout);
    }
    return 0;
}
