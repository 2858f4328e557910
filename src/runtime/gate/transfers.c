#include "runtime/gate/transfers.h"

#include "runtime/base/runtime.h"
#include "runtime/guard/program_memory.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>

/* That of /dev/zero and /dev/urandom, in the place where st_rdev has it. */
#define MEMORY_DEVICES 0x100U

static bool is_stream(uint64_t descriptor)
{
    int type = 0;
    socklen_t size = sizeof type;
    return SYS(getsockopt, descriptor, SOL_SOCKET, SO_TYPE, &type, &size) == 0 && type == SOCK_STREAM;
}

static bool may_block(uint64_t descriptor, uint64_t flags)
{
    struct stat status = {0};
    return (flags & MSG_DONTWAIT) == 0 && (SYS(fcntl, descriptor, F_GETFL) & O_NONBLOCK) == 0 &&
           SYS(fstat, descriptor, &status) == 0 && !S_ISREG(status.st_mode);
}

static bool is_endless(uint64_t descriptor)
{
    struct stat status = {0};
    return SYS(fstat, descriptor, &status) == 0 && S_ISCHR(status.st_mode) &&
           (status.st_rdev & ~(dev_t)UINT8_MAX) == MEMORY_DEVICES;
}

static bool waits_for_all(uint64_t descriptor, uint64_t flags)
{
    return (flags & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL && is_stream(descriptor) && may_block(descriptor, flags);
}

static uint64_t vector_size(const struct iovec *vector, size_t count)
{
    uint64_t size = 0;
    for (size_t i = 0; i < min_u64(count, UIO_MAXIOV); i++) {
        size += PROGRAM_VALUE(vector[i].iov_len);
    }
    return size;
}

static uint64_t message_size(uintptr_t message)
{
    const struct msghdr header = PROGRAM_VALUE(*(const struct msghdr *)message);
    return vector_size(header.msg_iov, header.msg_iovlen);
}

static bool report_if(bool is_short)
{
    if (is_short) {
        report(NOTICE_BEHAVIOUR,
               "A system call that Ichnaea interrupted returned a short count, as it would after a signal.");
    }
    return false;
}

bool transfer_can_go_on(const struct syscall_call *call)
{
    const uint64_t *args = call->args;
    const uint64_t done = (uint64_t)call->result;
    switch (call->number) {
    case SYS_getrandom:
        return done < args[1];
    case SYS_read:
        return done < args[2] && is_endless(args[0]);
    case SYS_write:
        return done < args[2] && may_block(args[0], 0);
    case SYS_sendto:
    case SYS_sendmmsg:
        return done < args[2] && may_block(args[0], args[3]);
    case SYS_writev:
        return done < vector_size((const struct iovec *)args[1], args[2]) && may_block(args[0], 0);
    case SYS_sendmsg:
        return done < message_size(args[1]) && may_block(args[0], args[2]);
    case SYS_recvfrom:
        return done < args[2] && waits_for_all(args[0], args[3]);
    case SYS_recvmmsg:
        return done < (uint32_t)args[2] && (args[3] & MSG_WAITFORONE) == 0 && may_block(args[0], args[3]) &&
               (args[4] == 0 || report_if(true));
    case SYS_recvmsg:
        /* The first part has overwritten the room for control data. */
        return done < message_size(args[1]) && waits_for_all(args[0], args[2]) &&
               (PROGRAM_VALUE(((const struct msghdr *)args[1])->msg_control) == NULL || report_if(true));
    case SYS_sendfile:
        return report_if(done < args[3] && may_block(args[0], 0));
    case SYS_pwritev2:
        return report_if(done < vector_size((const struct iovec *)args[1], args[2]) && may_block(args[0], 0));
    case SYS_io_getevents:
    case SYS_io_pgetevents:
        return report_if(done < args[1]);
    default:
        return false;
    }
}

/* Takes `done` bytes off the front of a vector, which it copies. The header in front of the copy leads to the rest. */
static struct msghdr *skip_in_vector(struct thread *thread, uintptr_t vector, size_t count, uint64_t done)
{
    thread->scratch.size = 0;
    const size_t size = min_u64(count, UIO_MAXIOV) * sizeof(struct iovec);
    struct msghdr *header = buffer_extend(&thread->scratch, sizeof *header + size);
    if (header == NULL) {
        return NULL;
    }
    struct iovec *next = (struct iovec *)(header + 1);
    const struct iovec *end = next + program_read(next, vector, size) / sizeof *next;
    for (; next != end && next->iov_len <= done; next++) {
        done -= next->iov_len;
    }
    if (next != end) {
        *next = (struct iovec){(char *)next->iov_base + done, next->iov_len - done};
    }
    *header = (struct msghdr){.msg_iov = next, .msg_iovlen = (size_t)(end - next)};
    return header;
}

/* A message's address and control data have gone with its first part. */
static void skip_in_message(struct thread *thread, struct syscall_call *call, uint64_t done)
{
    uint64_t *args = call->args;
    const bool is_bare = call->number == SYS_writev;
    const struct msghdr given = is_bare ? (struct msghdr){.msg_iov = (struct iovec *)args[1], .msg_iovlen = args[2]}
                                        : PROGRAM_VALUE(*(const struct msghdr *)args[1]);
    const struct msghdr *rest = skip_in_vector(thread, (uintptr_t)given.msg_iov, given.msg_iovlen, done);
    /* With no memory for the copy, the call fails, and the program gets the count so far. */
    args[1] = rest == NULL ? 0 : is_bare ? (uintptr_t)rest->msg_iov : (uintptr_t)rest;
    args[2] = is_bare && rest != NULL ? rest->msg_iovlen : args[2];
}

void transfer_skip(struct thread *thread, struct syscall_call *call, uint64_t done)
{
    if (call->number == SYS_writev || call->number == SYS_sendmsg || call->number == SYS_recvmsg) {
        skip_in_message(thread, call, done);
        return;
    }
    const bool is_batch = call->number == SYS_sendmmsg || call->number == SYS_recvmmsg;
    uint64_t *buffer = &call->args[call->number != SYS_getrandom];
    buffer[0] += done * (is_batch ? sizeof(struct mmsghdr) : 1);
    buffer[1] -= done;
}
