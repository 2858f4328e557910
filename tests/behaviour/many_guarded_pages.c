/*
 * Objects on more separate pages than the kernel has mappings for leave the program able to map memory.
 *
 * record: --depth 1
 */
#include "expect.h"

#ifndef OBJECTS
#define OBJECTS 35000
#endif

enum { STEP = 1000 };

int main(void)
{
    volatile char *pages = map_pages_at(NULL, 2 * OBJECTS, MAP_PRIVATE | MAP_NORESERVE);
    for (size_t i = 0; i < OBJECTS; i++)
        watch(pages + 2 * i * PAGE, 1, "object");
    for (size_t i = 0; i < 2000; i++)
        CHECK(mprotect(map_pages(2), PAGE, PROT_READ) == 0);
    for (size_t i = 0; i < OBJECTS; i += STEP) {
        pages[2 * i * PAGE] = 1;
        pages[(2 * i + 1) * PAGE] = 1;
        EXPECT("write object address=%p", (void *)(pages + 2 * i * PAGE));
    }
    return 0;
}
