/*
 * Makes a call that the system call table does not describe, on a page that other threads are using. The call's
 * arguments lie above the object, so it cannot read that. With an argument, it blocks until another thread helps it.
 *
 * record: --depth 1
 */
#include "../company.h"

#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <linux/userfaultfd.h>
#include <net/if.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

static struct {
    struct counters counters;
    struct ethtool_value question;
    struct ifreq request;
} * page;
static int faults;

static void ask_for_link(struct ethtool_value *question)
{
    const int socket_fd = socket(AF_INET, SOCK_DGRAM, 0);
    strcpy(page->request.ifr_name, "lo");
    page->request.ifr_data = (void *)question;
    skip_unless(ioctl(socket_fd, SIOCETHTOOL, &page->request) == 0, "no ethtool on the loopback");
    CHECK(close(socket_fd) == 0);
}

THREAD(supply_question)
{
    struct uffd_msg message;
    struct ethtool_value *question = argument;
    question->cmd = ETHTOOL_GLINK;
    CHECK(read(faults, &message, sizeof message) == sizeof message);
    company_await();
    struct uffdio_copy copy = {.dst = message.arg.pagefault.address, .src = (uintptr_t)question, .len = PAGE};
    CHECK(ioctl(faults, UFFDIO_COPY, &copy) == 0);
    return NULL;
}

static void ask_and_block(void *absent)
{
    faults = (int)syscall(SYS_userfaultfd, 0);
    skip_unless(faults >= 0, "no right to handle the kernel's faults");
    struct uffdio_register range = {.range = {(uintptr_t)absent, PAGE}, .mode = UFFDIO_REGISTER_MODE_MISSING};
    CHECK(ioctl(faults, UFFDIO_API, &(struct uffdio_api){.api = UFFD_API}) == 0);
    CHECK(ioctl(faults, UFFDIO_REGISTER, &range) == 0);
    const pthread_t thread = start_thread(supply_question, map_pages(1));
    ask_for_link(absent);
    join_thread(thread);
}

int main(int argc, char **argv)
{
    (void)argv;
    page = map_pages(4);
    company_start(&page->counters);
    ichnaea_mark("before");
    if (argc > 1)
        ask_and_block((char *)page + 3 * PAGE);
    for (int i = 0; argc == 1 && i < ROUNDS; i++) {
        page->question = (struct ethtool_value){.cmd = ETHTOOL_GLINK, .data = 99};
        ask_for_link(&page->question);
        CHECK(page->question.data <= 1);
        company_await();
    }
    ichnaea_mark("after");
    company_stop();
    return 0;
}
