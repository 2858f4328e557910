/*
 * With every descriptor in use, shared memory is still known as shared, and code stays executable.
 *
 * record: --writes
 * history: shared
 */
#include "expect.h"

#include <sys/resource.h>

int main(void)
{
    volatile int *shared = map_pages_at(NULL, 1, MAP_SHARED);
    uint8_t *code = mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    skip_unless(code != MAP_FAILED, "memory cannot be writable and executable");
    code[0] = 0xc3; /* ret */
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){16, 16}) == 0);
    while (dup(STDERR_FILENO) >= 0) {
    }

    watch(code + 64, 1, "constant");
    ((void (*)(void))code)();
    *(volatile uint8_t *)(code + 64) = 7;
    EXPECT("write constant old=0 new=7");

    watch(shared, sizeof *shared, "shared");
    pid_t child = fork();
    if (child == 0) {
        *shared = 1;
        _exit(0);
    }
    CHECK(wait_for(child) == 0);
    *shared = 2;
    EXPECT("write shared old=0 new=1");
    EXPECT("write shared old=1 new=2");
    CHECK(dup(STDERR_FILENO) == -1 && errno == EMFILE);
    return 0;
}
