/* Watches the start of a shared file and runs a program, which writes 7 there if it is this one without arguments. */
#include "../expect.h"

int main(int argc, char **argv)
{
    if (argc > 1)
        CHECK(dup2(memfd_create("shared", 0), STDIN_FILENO) == STDIN_FILENO && ftruncate(STDIN_FILENO, PAGE) == 0);
    volatile char *shared = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, STDIN_FILENO, 0);
    if (argc == 1) {
        *shared = 7;
        return 0;
    }
    watch(shared, 1, "shared");
    pid_t child = fork();
    if (child == 0)
        _exit(execl(argv[1], argv[1], NULL));
    CHECK(wait_for(child) == 0 && *shared == 7);
    return 0;
}
