/* With no argument, an empty process. With one, times such processes, which get that argument as their environment. */
#include "timing.h"

#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>

enum { PROCESSES = 200 };

int main(int argc, char **argv)
{
    if (argc < 2) {
        return 0;
    }
    for (int i = 0; i < PROCESSES; i++) {
        pid_t child;
        int status;
        require(posix_spawn(&child, argv[0], NULL, NULL, (char *[]){argv[0], NULL}, argv + 1) == 0, "start a process");
        require(waitpid(child, &status, 0) == child && status == 0, "run an empty process");
    }
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    const double seconds = (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
                           (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
    printf("ns=%f\n", seconds * 1e9 / PROCESSES);
    return 0;
}
