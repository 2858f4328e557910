/*
 * Patches on pages that lie apart do not split the code into many mappings, each of which a fork would copy. The code
 * is not left writable.
 *
 * record: -w counter
 */
#include "expect.h"

enum { FUNCTIONS = 8 };

volatile int counter;

#define STORE_ON_OWN_PAGE(n)                                                                                           \
    static OPAQUE __attribute__((aligned(2 * PAGE))) void store_##n(void)                                              \
    {                                                                                                                  \
        counter = n;                                                                                                   \
    }

STORE_ON_OWN_PAGE(0)
STORE_ON_OWN_PAGE(1)
STORE_ON_OWN_PAGE(2)
STORE_ON_OWN_PAGE(3)
STORE_ON_OWN_PAGE(4)
STORE_ON_OWN_PAGE(5)
STORE_ON_OWN_PAGE(6)
STORE_ON_OWN_PAGE(7)

static void (*const stores[FUNCTIONS])(void) = {store_0, store_1, store_2, store_3, store_4, store_5, store_6, store_7};

/* The number of mappings that hold the code from `first` to `last`. */
static int count_mappings(uintptr_t first, uintptr_t last)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    CHECK(maps != NULL);
    int count = 0;
    for (char line[PAGE]; fgets(line, sizeof line, maps) != NULL;) {
        char *rest = line;
        const uintptr_t start = strtoul(rest, &rest, 16);
        const uintptr_t end = strtoul(rest + 1, &rest, 16);
        const bool has_code = start <= last && first < end;
        CHECK(!has_code || strncmp(rest, " r-xp", strlen(" r-xp")) == 0);
        count += has_code;
    }
    fclose(maps);
    return count;
}

static int count_mappings_of_stores(void)
{
    uintptr_t first = UINTPTR_MAX;
    uintptr_t last = 0;
    for (int i = 0; i < FUNCTIONS; i++) {
        first = (uintptr_t)stores[i] < first ? (uintptr_t)stores[i] : first;
        last = (uintptr_t)stores[i] > last ? (uintptr_t)stores[i] : last;
    }
    return count_mappings(first, last);
}

/* It does not on every file system: on 9p, a mapping that has been split stays so. A static libc may be patched by now,
 * which splits the code at the edge of a page table, so this looks at two pages that no such edge divides. */
static bool kernel_joins_mappings(void)
{
    char *padding = (char *)stores[FUNCTIONS / 2] + PAGE;
    CHECK(mprotect(padding, PAGE, PROT_READ) == 0 && mprotect(padding, PAGE, PROT_READ | PROT_EXEC) == 0);
    return count_mappings((uintptr_t)stores[FUNCTIONS / 2], (uintptr_t)padding) == 1;
}

int main(void)
{
    skip_unless(kernel_joins_mappings(), "the kernel does not join mappings on this file system");
    for (int round = 0; round < ROUNDS * FUNCTIONS; round++)
        stores[round % FUNCTIONS]();
    EXPECT_TOTAL(ROUNDS * FUNCTIONS, "write counter");
    /* They may lie across the edge of a page table. */
    CHECK(count_mappings_of_stores() <= 2);
    return 0;
}
