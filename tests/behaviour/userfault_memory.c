/*
 * Memory under userfaultfd is left alone, so its handler gets the program's faults and no others.
 *
 * reason: stopped watching .* userfaultfd.*never watched.* userfaultfd
 * info: verified=*
 */
#include "../../src/kernel/constants.h"
#include "expect.h"

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

static int faults;
static volatile char *pages;

THREAD(supply_one_page)
{
    static char contents[PAGE] PAGE_ALIGNED = {42};
    struct uffd_msg message;
    CHECK(read(faults, &message, sizeof message) == sizeof message);
    CHECK(message.arg.pagefault.address == (uintptr_t)pages + PAGE);
    struct uffdio_copy copy = {.dst = message.arg.pagefault.address, .src = (uintptr_t)contents, .len = PAGE};
    CHECK(ioctl(faults, UFFDIO_COPY, &copy) == 0);
    return NULL;
}

int main(void)
{
    faults = (int)syscall(SYS_userfaultfd, O_CLOEXEC | KERNEL_UFFD_USER_MODE_ONLY);
    skip_unless(faults >= 0, "the kernel has no userfaultfd");
    CHECK(ioctl(faults, UFFDIO_API, &(struct uffdio_api){.api = UFFD_API}) == 0);
    pages = map_pages(4);
    watch(pages, 1, "before");
    pages[0] = 1;
    EXPECT("write before new=1");

    struct uffdio_register request = {.range = {(uintptr_t)pages, 4UL * PAGE}, .mode = UFFDIO_REGISTER_MODE_MISSING};
    CHECK(ioctl(faults, UFFDIO_REGISTER, &request) == 0);
    const int refusal = ichnaea_register_object(pages + PAGE, 2UL * PAGE, "during", NULL);
    CHECK(refusal == 0 || refusal == -EBUSY);
    const pthread_t handler = start_thread(supply_one_page, NULL);
    CHECK(pages[PAGE] == 42);
    join_thread(handler);

    CHECK(ioctl(faults, UFFDIO_UNREGISTER, &(struct uffdio_range){(uintptr_t)pages + PAGE, PAGE}) == 0);
    watch(pages + PAGE, 1, "after");
    pages[PAGE] = 43;
    EXPECT("write after old=42 new=43");

    /* A child's copy is not registered. */
    const pid_t child = fork();
    if (child == 0) {
        watch(pages + 2L * PAGE, 1, "inherited");
        pages[2L * PAGE] = 44;
        _exit(0);
    }
    CHECK(wait_for(child) == 0);
    EXPECT("write inherited new=44");

    /* New memory at the same address is not registered, which must be known even when /proc cannot be read. */
    CHECK(munmap((void *)(pages + 2L * PAGE), PAGE) == 0);
    map_pages_at(pages + 2L * PAGE, 1, MAP_PRIVATE);
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0}) == 0);
    watch(pages + 2L * PAGE, 1, "replaced");
    pages[2L * PAGE] = 45;
    EXPECT("write replaced new=45");

    /* Nobody would serve this one when the process ends. */
    ichnaea_register_object(pages + 3L * PAGE, 1, "unserved", NULL);
    return 0;
}
