/* For each line of input, runs the command and says "done". With -n, it does so in a new PID namespace. */
#include "../expect.h"

#include <sched.h>

volatile int runs;

int main(int count, char **arguments)
{
    const bool apart = count > 2 && strcmp(arguments[1], "-n") == 0;
    printf("ready %d\n", getpid());
    fflush(stdout);
    for (char line[16]; fgets(line, sizeof line, stdin); runs = runs + 1) {
        pid_t child = (pid_t)syscall(SYS_clone, (apart ? CLONE_NEWUSER | CLONE_NEWPID : 0) | SIGCHLD, 0, 0, 0, 0);
        if (child == 0)
            _exit(execvp(arguments[1 + apart], arguments + 1 + apart));
        printf("%d done\n", wait_for(child));
        fflush(stdout);
    }
    return 0;
}
