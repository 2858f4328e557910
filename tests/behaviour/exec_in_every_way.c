/*
 * -w applies after posix_spawn, a shell, fexecve and an exec with a cleared environment, which stays cleared. A
 * failed exec changes nothing.
 *
 * record: -w counter
 */
#include "expect.h"

#include <fcntl.h>
#include <spawn.h>

volatile int counter;

static void spawn(const char *path, char **arguments)
{
    pid_t child = 0;
    CHECK(posix_spawn(&child, path, NULL, NULL, arguments, environ) == 0 && wait_for(child) == 0);
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        counter = (int)strlen(argv[1]);
        CHECK(strcmp(argv[1], "cleared") != 0 || environ[0] == NULL);
        return 0;
    }
    spawn(argv[0], (char *[]){argv[0], "spawn", NULL});
    EXPECT("write counter old=0 new=5 stack=main");
    spawn("/bin/sh", (char *[]){"sh", "-c", "\"$0\" sh; exit", argv[0], NULL});
    EXPECT("write counter old=0 new=2");
    pid_t child = fork();
    if (child == 0)
        _exit(fexecve(open(argv[0], O_RDONLY | O_CLOEXEC), (char *[]){argv[0], "fex", NULL}, environ));
    CHECK(wait_for(child) == 0);
    EXPECT("write counter old=0 new=3 pid=%d", child);

    CHECK(execl("/no/such/program", "program", NULL) == -1 && errno == ENOENT);
    CHECK(posix_spawn(&child, "/no/such/program", NULL, NULL, argv, environ) == ENOENT);
    counter = 100;
    EXPECT("write counter old=0 new=100 pid=%d", getpid());
    EXPECT("write counter old=0 new=7 pid=%d", getpid());
    return execle(argv[0], argv[0], "cleared", NULL, (char *[]){NULL});
}
