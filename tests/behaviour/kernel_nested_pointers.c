/*
 * The kernel follows a pointer in an argument to an object: a map's value, and the source of a page.
 *
 * record: -w secret
 */
#include "expect.h"

#include <linux/bpf.h>
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>

PAGE_ALIGNED char secret[PAGE] = "hunter2";

static void through_a_map(void)
{
    static union bpf_attr map = {.map_type = BPF_MAP_TYPE_ARRAY, .key_size = 4, .value_size = 7, .max_entries = 1};
    static union bpf_attr element;
    const int key = 0;
    element.map_fd = (uint32_t)syscall(SYS_bpf, BPF_MAP_CREATE, &map, sizeof map);
    skip_unless((int)element.map_fd >= 0, "no right to make a map");
    element.key = (uintptr_t)&key;
    element.value = (uintptr_t)secret;
    CHECK(syscall(SYS_bpf, BPF_MAP_UPDATE_ELEM, &element, sizeof element) == 0);
    EXPECT("read secret value=text:hunter2 via=syscall:bpf");
    element.value += 100;
    CHECK(syscall(SYS_bpf, BPF_MAP_LOOKUP_ELEM, &element, sizeof element) == 0);
    EXPECT("write secret offset=100 new=text:hunter2 via=syscall:bpf");
}

static void through_a_userfault_handler(void)
{
    const char *page = map_pages(1);
    const int handler = (int)syscall(SYS_userfaultfd, 0);
    skip_unless(handler >= 0, "no userfaultfd");
    CHECK(ioctl(handler, UFFDIO_API, &(struct uffdio_api){.api = UFFD_API}) == 0);
    CHECK(ioctl(handler, UFFDIO_REGISTER,
                &(struct uffdio_register){.range = {(uintptr_t)page, PAGE}, .mode = UFFDIO_REGISTER_MODE_MISSING}) ==
          0);
    CHECK(ioctl(handler, UFFDIO_COPY,
                &(struct uffdio_copy){.dst = (uintptr_t)page, .src = (uintptr_t)secret, .len = PAGE}) == 0);
    EXPECT("read secret size=%d via=syscall:ioctl", PAGE);
    CHECK(strcmp(page, "hunter2") == 0);
}

int main(void)
{
    through_a_map();
    through_a_userfault_handler();
    return 0;
}
