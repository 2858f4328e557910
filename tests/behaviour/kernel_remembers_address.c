/*
 * io_cancel finds a request by its address, also on a page that other threads are using.
 *
 * record: --depth 1
 * varies: count
 */
#include "company.h"

#include <linux/aio_abi.h>
#include <poll.h>

int main(void)
{
    aio_context_t context = 0;
    skip_unless(syscall(SYS_io_setup, 1, &context) == 0, "the kernel has no asynchronous I/O");
    int ends[2];
    CHECK(pipe(ends) == 0);
    struct {
        struct counters counters;
        struct iocb request;
    } *page = map_pages(1);
    company_start(&page->counters);

    struct iocb *request = &page->request;
    struct io_event event;
    *request = (struct iocb){.aio_lio_opcode = IOCB_CMD_POLL, .aio_fildes = (uint32_t)ends[0], .aio_buf = POLLIN};
    CHECK(syscall(SYS_io_submit, context, 1, &request) == 1);
    CHECK(syscall(SYS_io_cancel, context, request, &event) == -1 && errno == EINPROGRESS);
    CHECK(syscall(SYS_io_getevents, context, 1, 1, &event, NULL) == 1 && event.obj == (uintptr_t)request);
    company_stop();
    return 0;
}
