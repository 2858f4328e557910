/*
 * What another thread writes while a call of unknown layout blocks is not put down to that call as well.
 *
 * record: -w counter
 */
#include "expect.h"

#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <linux/userfaultfd.h>
#include <net/if.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

volatile int counter;
static int faults;

THREAD(supply_question)
{
    struct uffd_msg message;
    uint32_t *question = map_pages(1);
    *question = ETHTOOL_GLINK;
    CHECK(read(faults, &message, sizeof message) == sizeof message);
    counter = 5;
    struct uffdio_copy copy = {.dst = message.arg.pagefault.address, .src = (uintptr_t)question, .len = PAGE};
    CHECK(ioctl(faults, UFFDIO_COPY, &copy) == 0);
    return NULL;
}

int main(void)
{
    void *page = map_pages(1);
    faults = (int)syscall(SYS_userfaultfd, 0);
    skip_unless(faults >= 0, "no right to handle the kernel's faults");
    struct uffdio_register range = {.range = {(uintptr_t)page, PAGE}, .mode = UFFDIO_REGISTER_MODE_MISSING};
    CHECK(ioctl(faults, UFFDIO_API, &(struct uffdio_api){.api = UFFD_API}) == 0);
    CHECK(ioctl(faults, UFFDIO_REGISTER, &range) == 0);
    const pthread_t thread = start_thread(supply_question, NULL);
    struct ifreq request = {.ifr_name = "lo", .ifr_data = page};
    skip_unless(ioctl(socket(AF_INET, SOCK_DGRAM, 0), SIOCETHTOOL, &request) == 0, "no ethtool on the loopback");
    join_thread(thread);
    EXPECT("write counter old=0 new=5 stack=supply_question");
    return 0;
}
