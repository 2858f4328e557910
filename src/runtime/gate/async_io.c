/* io_uring and kernel AIO touch memory outside any system call, where the gate cannot see it. */
#include "runtime/base/runtime.h"
#include "runtime/gate/calls.h"
#include "runtime/guard/guard.h"
#include "runtime/guard/program_memory.h"
#include "runtime/objects/index.h"
#include "runtime/objects/registry.h"

#include <linux/aio_abi.h>
#include <sys/uio.h>

int64_t on_io_uring_setup(struct thread *thread, const struct syscall_call *call)
{
    (void)thread;
    const bool watches = registry_count() != 0 || runtime_has(OPTION_ALLOC | OPTION_POINTERS | OPTION_MISUSE);
    if (watches && !runtime.ended && !runtime_has(OPTION_ALLOW_IO_URING)) {
        report(NOTICE_IO_URING_REFUSED,
               "The program was told that the kernel lacks io_uring, because Ichnaea cannot see the accesses that "
               "io_uring makes; `--io-uring allow` lets the program use it.");
        return -ENOSYS;
    }
    guard_void_offers();
    const int64_t result = call_as_given(call);
    if (result >= 0) {
        registry_note_io_uring();
    }
    return result;
}

static bool reaches_object(const struct iocb *request)
{
    if (request->aio_lio_opcode == IOCB_CMD_PREAD || request->aio_lio_opcode == IOCB_CMD_PWRITE) {
        return index_may_overlap(request->aio_buf, request->aio_nbytes);
    }
    const bool is_vector = request->aio_lio_opcode == IOCB_CMD_PREADV || request->aio_lio_opcode == IOCB_CMD_PWRITEV;
    struct iovec piece;
    for (size_t i = 0; is_vector && i < request->aio_nbytes; i++) {
        if (program_read(&piece, request->aio_buf + i * sizeof piece, sizeof piece) == sizeof piece &&
            index_may_overlap((uintptr_t)piece.iov_base, piece.iov_len)) {
            return true;
        }
    }
    return false;
}

int64_t on_io_submit(struct thread *thread, const struct syscall_call *call)
{
    (void)thread;
    guard_void_offers();
    const int64_t result = call_as_given(call);
    for (int64_t i = 0; i < result; i++) {
        uint64_t address;
        struct iocb request;
        if (program_load(call->args[2] + (uint64_t)i * sizeof address, &address) &&
            program_read(&request, address, sizeof request) == sizeof request && reaches_object(&request)) {
            report(GAP_ASYNC_IO, "io_submit was given a watched buffer. The kernel may use that buffer after the call "
                                 "returns, and those accesses are not recorded.");
        }
    }
    return result;
}
