/*
 * Protecting, advising, growing, discarding and moving watched pages work as natively while threads use one of them.
 *
 * record: --depth 1
 * varies: count
 */
#include "company.h"

enum { FIRST_SIZE = 3 };

/* The second page holds the object, and the threads use the first. */
static char *pages;
static volatile long *object;
static volatile long *neighbour;

static void protect(long value)
{
    CHECK(mprotect(pages, 2 * PAGE, PROT_READ | PROT_WRITE) == 0 && mprotect(pages + PAGE, PAGE, PROT_READ) == 0);
    CHECK(*object == value && *neighbour == value);
    EXPECT("read object value=%ld", value);
    CHECK(syscall(SYS_getcpu, neighbour, NULL, NULL) == -1 && errno == EFAULT);
    CHECK(mprotect(pages, FIRST_SIZE * PAGE, PROT_READ | PROT_WRITE) == 0);
}

static void discard(long value)
{
    CHECK(madvise(pages, FIRST_SIZE * PAGE, MADV_WILLNEED) == 0);
    CHECK(madvise(pages + PAGE, 2 * PAGE, MADV_DONTNEED) == 0);
    EXPECT("write object old=%ld new=0 via=syscall:madvise", value);
    CHECK(*object == 0 && *neighbour == 0 && pages[2 * PAGE] == 0);
    EXPECT("read object value=0");
}

int main(void)
{
    pages = map_pages(FIRST_SIZE + ROUNDS);
    object = (long *)(pages + PAGE);
    neighbour = object + 100;
    watch(object, sizeof *object, "object");
    company_start((struct counters *)pages);
    for (long i = 1; i <= ROUNDS; i++) {
        const long value = i * 0x0101010101010101;
        const size_t size = (size_t)(FIRST_SIZE + i - 1) * PAGE;
        *object = value;
        EXPECT("write object old=0 new=%ld", value);
        *neighbour = value;
        pages[2 * PAGE] = 1;
        protect(value);
        company_await();
        CHECK(mremap(pages, size + PAGE, size, 0) == pages && mremap(pages, size, size + PAGE, 0) == pages);
        company_await();
        discard(value);
    }

    /* The watch ends with the move, and the bytes go along. */
    *object = 7;
    *neighbour = 7;
    EXPECT("write object new=7");
    long *moved = map_pages(2);
    CHECK(mremap(pages + PAGE, PAGE, 2 * PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, moved) == moved);
    CHECK(moved[0] == 7 && moved[100] == 7);
    company_stop();
    return 0;
}
