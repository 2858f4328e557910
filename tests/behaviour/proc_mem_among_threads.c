/*
 * /proc/self/mem shows and changes the true bytes of a page that other threads are using, also across its edges.
 *
 * record: --depth 1
 * varies: count
 */
#include "company.h"

#include <fcntl.h>

int main(void)
{
    const int memory = open("/proc/self/mem", O_RDWR);
    char *page = (char *)map_pages(3) + PAGE;
    skip_unless(pwrite(memory, "", 1, (off_t)page) == 1, "/proc/self/mem is not writable");
    volatile long *object = (long *)(page + 512);
    watch(object, sizeof *object, "object");
    company_start((struct counters *)(page + PAGE / 2));
    for (long i = 1; i <= ROUNDS; i++) {
        const long value = i * 0x0101010101010101;
        long found = 0;
        *object = value;
        EXPECT("write object new=%ld", value);
        CHECK(pread(memory, &found, sizeof found, (off_t)object) == sizeof found && found == value);

        char *const neighbours[] = {page - 3, page + 1024, page + PAGE - 5};
        for (size_t j = 0; j < LENGTH(neighbours); j++) {
            const long other = ~value;
            copy_aside(neighbours[j], &other, sizeof other);
            CHECK(pread(memory, &found, sizeof found, (off_t)neighbours[j]) == sizeof found && found == other);
            CHECK(pwrite(memory, &value, sizeof value, (off_t)neighbours[j]) == sizeof value);
            CHECK(holds(neighbours[j], &value, sizeof value));
        }
        company_await();
    }
    company_stop();
    return 0;
}
