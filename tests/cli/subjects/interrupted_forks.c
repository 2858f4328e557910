/* Forks argv[1] children one after another. A signal comes during each fork, at a moment that varies. */
#include <errno.h>
#include <ichnaea.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile long children;

static void ignore(int number)
{
    (void)number;
}

int main(int argc, char **argv)
{
    const long wanted = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    ichnaea_register_object(&children, sizeof children, "children", "long");
    signal(SIGALRM, ignore);
    for (; children < wanted; children++) {
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 1 + children % 50}}, NULL);
        if (fork() == 0) {
            _exit(0);
        }
        while (wait(NULL) < 0 && errno == EINTR) {
        }
    }
    return 0;
}
