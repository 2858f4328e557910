/*
 * Uses up its "mappings" or its "space", and then needs a watched page at its own address: to "protect" it, to
 * "advise" on it, to "discard" it or to "push" on it.
 *
 * record: --depth 1
 */
#include "../expect.h"

#include <sys/resource.h>

enum { MOST_MAPPINGS = 1100000, NEIGHBOUR = 100, STACK_TOP = 400 };

THREAD(stay_alive)
{
    for (;;)
        pause();
    return NULL;
}

static char *reserve(size_t size)
{
    return mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

static void use_up_mappings(void)
{
    const long limit = read_number("/proc/sys/vm/max_map_count");
    skip_unless(limit > 0 && limit < MOST_MAPPINGS, "there may be too many mappings");
    char *page = reserve((size_t)(limit + 2) * PAGE);
    CHECK(page != MAP_FAILED);
    /* Each call makes two more mappings. */
    while (mprotect(page + PAGE, PAGE, PROT_READ) == 0)
        page += 2L * PAGE;
    CHECK(errno == ENOMEM);
}

/* The process ends up far past its limit, and so past the room that the tracer adds to it. */
static void use_up_space(void)
{
    const rlim_t limit = (rlim_t)1 << 20;
    CHECK(reserve((size_t)1 << 30) != MAP_FAILED);
    CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){limit, limit}) == 0);
    CHECK(reserve(PAGE) == MAP_FAILED);
}

int main(int argc, char **argv)
{
    CHECK(argc == 3);
    const char *way = argv[2];
    const bool discards = strcmp(way, "discard") == 0;
    volatile long *page = (long *)((char *)map_pages(3) + PAGE);
    watch(page, sizeof *page, "object");
    start_thread(stay_alive, NULL);
    /* The tracer maps its buffers for a system call's accesses at the first, and some kernels would refuse that later.
     */
    CHECK(madvise((void *)page, PAGE, MADV_DONTNEED) == 0);
    EXPECT("write object old=0 new=0 via=syscall:madvise");
    page[0] = 42;
    page[NEIGHBOUR] = 7;
    /* To print takes memory. */
    EXPECT("write object new=42");
    if (discards)
        EXPECT("write object old=42 new=0 via=syscall:madvise");
    EXPECT("read object value=%d", discards ? 0 : 42);
    EXPECT("write object new=43");

    (strcmp(argv[1], "mappings") == 0 ? use_up_mappings : use_up_space)();
    if (strcmp(way, "protect") == 0) {
        CHECK(mprotect((void *)page, PAGE, PROT_READ | PROT_WRITE) == 0);
    } else if (strcmp(way, "push") == 0) {
        __asm__ volatile("mov %%rsp, %%rbx; mov %0, %%rsp; push %%rsp; mov %%rbx, %%rsp"
                         :
                         : "r"(page + STACK_TOP)
                         : "rbx", "memory");
        CHECK(page[STACK_TOP - 1] == (long)(page + STACK_TOP));
    } else {
        CHECK(madvise((void *)page, PAGE, discards ? MADV_DONTNEED : MADV_WILLNEED) == 0);
    }
    CHECK(page[0] == (discards ? 0 : 42) && page[NEIGHBOUR] == (discards ? 0 : 7));
    page[0] = 43;
    return 0;
}
