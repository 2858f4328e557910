/*
 * Each of many objects is armed with its page's present protection, while the program maps, protects and unmaps the
 * pages around it.
 *
 * record: --depth 1
 */
#include "expect.h"

#include <fcntl.h>

enum { SLOTS = 48, STEPS = 600, LONGEST_RUN = 4, WRITABLE = PROT_READ | PROT_WRITE };

static struct slot {
    int protection;
    bool is_watched;
    long value;
} slots[SLOTS];
static char *pages;
static int zeros;

static size_t random_below(size_t limit)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (state >> 33) % limit;
}

static volatile long *object_in(size_t slot)
{
    return (volatile long *)(pages + slot * PAGE);
}

static void check_protection(size_t slot)
{
    CHECK((read(zeros, pages + slot * PAGE + PAGE / 2, 1) == 1) == (slots[slot].protection == WRITABLE));
}

static void unwatch(size_t slot)
{
    CHECK(!slots[slot].is_watched || ichnaea_unregister_object(object_in(slot)) == 0);
    slots[slot].is_watched = false;
    check_protection(slot);
}

static void use(size_t slot)
{
    if (!slots[slot].is_watched)
        watch(object_in(slot), sizeof(long), "object");
    slots[slot].is_watched = true;
    check_protection(slot);
    CHECK(*object_in(slot) == slots[slot].value);
    EXPECT("read object value=%ld", slots[slot].value);
    if (slots[slot].protection == WRITABLE) {
        *object_in(slot) = ++slots[slot].value;
        EXPECT("write object new=%ld", slots[slot].value);
    }
}

/* The hole is filled again at once, before the tracer can map memory of its own there. */
static void replace(size_t first, size_t count, int protection)
{
    for (size_t slot = first; slot < first + count; slot++) {
        unwatch(slot);
        slots[slot] = (struct slot){.protection = protection};
    }
    char *start = pages + first * PAGE;
    const int flags = (random_below(3) == 0 ? MAP_SHARED : MAP_PRIVATE) | MAP_ANONYMOUS | MAP_FIXED;
    CHECK(random_below(2) == 0 || munmap(start, count * PAGE) == 0);
    CHECK(mmap(start, count * PAGE, protection, flags, -1, 0) == start);
}

static void protect(size_t first, size_t count, int protection)
{
    CHECK(mprotect(pages + first * PAGE, count * PAGE, protection) == 0);
    for (size_t slot = first; slot < first + count; slot++)
        slots[slot].protection = protection;
}

int main(void)
{
    zeros = open("/dev/zero", O_RDONLY);
    pages = map_pages(SLOTS);
    protect(0, SLOTS, WRITABLE);
    for (int step = 0; step < STEPS; step++) {
        const size_t count = 1 + random_below(LONGEST_RUN);
        const size_t first = random_below(SLOTS - count + 1);
        const int protection = random_below(2) == 0 ? PROT_READ : WRITABLE;
        (random_below(2) == 0 ? replace : protect)(first, count, protection);
        use(random_below(SLOTS));
        unwatch(random_below(SLOTS));
    }
    return 0;
}
