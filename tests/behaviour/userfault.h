/* A watched page, and after it one that is missing until the program's userfaultfd handler supplies it. */
#ifndef ICHNAEA_TESTS_USERFAULT_H
#define ICHNAEA_TESTS_USERFAULT_H

#include "../../src/kernel/constants.h"
#include "expect.h"

#include <linux/userfaultfd.h>
#include <sys/ioctl.h>

static int faults;

/* Returns the first page, whose first byte is watched as "object". */
static inline char *map_beside_userfault(uint64_t features)
{
    faults = (int)syscall(SYS_userfaultfd, KERNEL_UFFD_USER_MODE_ONLY);
    skip_unless(faults >= 0, "the kernel has no userfaultfd");
    CHECK(ioctl(faults, UFFDIO_API, &(struct uffdio_api){.api = UFFD_API, .features = features}) == 0);
    char *pages = map_pages(2);
    struct uffdio_register request = {.range = {(uintptr_t)pages + PAGE, PAGE}, .mode = UFFDIO_REGISTER_MODE_MISSING};
    CHECK(ioctl(faults, UFFDIO_REGISTER, &request) == 0);
    watch(pages, 1, "object");
    return pages;
}

static inline struct uffd_msg await_message(uint8_t event)
{
    struct uffd_msg message;
    CHECK(read(faults, &message, sizeof message) == sizeof message && message.event == event);
    return message;
}

#endif
