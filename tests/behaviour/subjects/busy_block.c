/*
 * A block has been busy when the program does what its argument names, after which the block is as private as ever.
 * It says on stderr whether the block was in shared memory before and after.
 *
 * record: --alloc make_block
 * varies: order
 */
#include "../expect.h"

#include <linux/aio_abi.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

enum { BUSY = 10000 };

static volatile long *block;

static OPAQUE void *make_block(void)
{
    void *made = aligned_alloc(PAGE, PAGE);
    CHECK(made != NULL);
    return made;
}

static void use_block(const char *when)
{
    for (long i = 1; i <= BUSY; i++)
        block[1] = i;
    char line[512];
    FILE *maps = fopen("/proc/self/maps", "r");
    while (maps != NULL && fgets(line, sizeof line, maps) != NULL) {
        char *rest = line;
        const uintptr_t start = strtoul(rest, &rest, 16);
        if (start <= (uintptr_t)block && (uintptr_t)block < strtoul(rest + 1, &rest, 16))
            dprintf(STDERR_FILENO, "%s: %s\n", when, rest[4] == 's' ? "shared" : "private");
    }
    CHECK(maps != NULL && fclose(maps) == 0);
}

THREAD(store_two)
{
    block[2] = 2;
    return NULL;
}

static void act(const char *what)
{
    if (strcmp(what, "fork") == 0) {
        const pid_t child = fork();
        if (child == 0) {
            block[0] = 2;
            _exit(block[1] != BUSY);
        }
        CHECK(wait_for(child) == 0);
    } else if (strcmp(what, "discard") == 0) {
        CHECK(madvise((void *)block, PAGE, MADV_DONTNEED) == 0 && block[0] == 0);
        block[0] = 1;
    } else if (strcmp(what, "thread") == 0) {
        join_thread(start_thread(store_two, NULL));
        CHECK(block[2] == 2);
    } else if (strcmp(what, "submit") == 0) {
        CHECK(syscall(SYS_io_submit, (aio_context_t)0, 0, NULL) < 0);
    } else if (strcmp(what, "splice") == 0) {
        CHECK(syscall(SYS_vmsplice, -1, NULL, 0, 0) < 0);
    } else if (strcmp(what, "zero copy") == 0) {
        CHECK(setsockopt(-1, SOL_SOCKET, SO_ZEROCOPY, &(int){1}, sizeof(int)) < 0);
    } else if (strcmp(what, "unknown while paused") == 0) {
        ichnaea_pause();
        CHECK(ioctl(STDERR_FILENO, _IO(0xee, 0xee), 0) < 0);
        ichnaea_resume();
    } else {
        CHECK(ioctl(STDERR_FILENO, _IO(0xee, 0xee), 0) < 0);
    }
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    block = make_block();
    block[0] = 1;
    use_block("before");
    act(argv[1]);
    use_block("after");
    CHECK(block[0] == 1);
    EXPECT_TOTAL(2 * BUSY, "write * offset=8 stack=use_block,...");
    ALLOW("access *");
    return 0;
}
