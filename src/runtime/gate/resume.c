#include "runtime/gate/resume.h"

#include "format/writer.h"
#include "kernel/constants.h"
#include "runtime/base/runtime.h"
#include "runtime/gate/calls.h"
#include "runtime/guard/program_memory.h"
#include "runtime/signal/restart.h"

#include <linux/futex.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <time.h>

#define NS_PER_SECOND 1000000000U
#define NS_PER_MS 1000000U

/* Where a call has a relative timeout that the kernel does not count down: its position from 1, negative if it is in
 * milliseconds and not a timespec. */
static int timeout_position(const struct syscall_call *call)
{
    switch (call->number) {
    case SYS_poll:
        return -3;
    case SYS_epoll_wait:
    case SYS_epoll_pwait:
        return -4;
    case SYS_rt_sigtimedwait:
        return 3;
    case SYS_epoll_pwait2:
    case SYS_semtimedop:
        return 4;
    case SYS_futex:
        return ((int)call->args[1] & KERNEL_FUTEX_CMD_MASK) == FUTEX_WAIT ? 4 : 0;
    case SYS_io_getevents:
    case SYS_io_pgetevents:
        return 5;
    default:
        return 0;
    }
}

/* The trace's two clocks give the rate of the ticks. */
static uint64_t ns_since(uint64_t ticks)
{
    const struct clock_pair now = trace_host_clock();
    uint64_t all_ns = now.monotonic_ns - runtime.trace->started.monotonic_ns;
    uint64_t all_ticks = now.ticks - runtime.trace->started.ticks;
    while ((all_ns | all_ticks) >> 31 != 0) {
        all_ns >>= 1;
        all_ticks >>= 1;
    }
    const uint64_t rate = (all_ns << 32) / max_u64(all_ticks, 1);
    return (uint64_t)((unsigned __int128)(now.ticks - min_u64(ticks, now.ticks)) * rate >> 32);
}

static void take_off(struct timespec *left, uint64_t passed_ns)
{
    const long fraction = (long)(passed_ns % NS_PER_SECOND);
    left->tv_sec -= (time_t)(passed_ns / NS_PER_SECOND) + (left->tv_nsec < fraction);
    left->tv_nsec = (left->tv_nsec + NS_PER_SECOND - fraction) % NS_PER_SECOND;
    *left = left->tv_sec < 0 ? (struct timespec){0} : *left;
}

static void shorten_timeout(struct thread *thread, struct syscall_call *call, int position)
{
    const uint64_t passed = ns_since(thread->signals.call_began);
    uint64_t *argument = &call->args[(position < 0 ? -position : position) - 1];
    if (position < 0) {
        const int32_t ms = (int32_t)*argument;
        *argument = ms > 0 ? (uint64_t)ms - min_u64((uint64_t)ms, passed / NS_PER_MS) : *argument;
        return;
    }
    struct timespec *left = buffer_extend(&thread->scratch, sizeof *left);
    if (left == NULL || *argument == 0 || program_read(left, *argument, sizeof *left) != sizeof *left) {
        return;
    }
    take_off(left, passed);
    *argument = (uintptr_t)left;
}

static bool is_stream(uint64_t descriptor)
{
    int type = 0;
    socklen_t size = sizeof type;
    return SYS(getsockopt, descriptor, SOL_SOCKET, SO_TYPE, &type, &size) == 0 && type == SOCK_STREAM;
}

/* Whether only a signal makes the call return before it has transferred all that it was given, errors aside. */
static bool transfers_all(const struct syscall_call *call)
{
    const uint64_t *args = call->args;
    switch (call->number) {
    case SYS_write:
    case SYS_writev:
    case SYS_sendto:
    case SYS_sendmsg:
    case SYS_getrandom:
        return true;
    case SYS_recvfrom:
    case SYS_recvmsg:
        return (args[call->number == SYS_recvmsg ? 2 : 3] & (MSG_WAITALL | MSG_PEEK | MSG_DONTWAIT)) == MSG_WAITALL &&
               is_stream(args[0]);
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

/* Takes `done` bytes off the front of the call's buffers, and says whether any are left. A message's address and
 * control data have gone with its first part. */
static bool skip_bytes(struct thread *thread, uint64_t number, uint64_t args[6], uint64_t done)
{
    if (number != SYS_writev && number != SYS_sendmsg && number != SYS_recvmsg) {
        uint64_t *buffer = &args[number != SYS_getrandom];
        buffer[0] += done;
        buffer[1] -= min_u64(done, buffer[1]);
        return buffer[1] != 0;
    }
    struct msghdr given = {.msg_iov = (struct iovec *)args[1], .msg_iovlen = args[2]};
    if (number != SYS_writev) {
        given = PROGRAM_VALUE(*(const struct msghdr *)args[1]);
    }
    const struct msghdr *rest = skip_in_vector(thread, (uintptr_t)given.msg_iov, given.msg_iovlen, done);
    if (rest != NULL) {
        args[1] = number == SYS_writev ? (uintptr_t)rest->msg_iov : (uintptr_t)rest;
        args[2] = number == SYS_writev ? rest->msg_iovlen : args[2];
    }
    return rest != NULL && rest->msg_iovlen != 0;
}

void resume_begin(struct thread *thread, struct syscall_call *call)
{
    struct thread_signals *signals = &thread->signals;
    signals->interrupted = signals->was_rewound = false;
    thread->kernel_views.has_changed = false;
    if (likely(signals->restart == 0)) {
        signals->call_began = cpu_ticks();
        signals->call_done = 0;
    } else if (signals->call_done != 0) {
        skip_bytes(thread, call->number, call->args, signals->call_done);
    } else if (signals->call_began != 0 && timeout_position(call) != 0 && runtime.trace != NULL) {
        thread->scratch.size = 0;
        shorten_timeout(thread, call, timeout_position(call));
    }
}

/* The position of a relative sleep's request, which its remainder follows; or 0 for any other call. */
static unsigned sleep_position(const struct syscall_call *call)
{
    return call->number == SYS_nanosleep ? 1 : call->number == SYS_clock_nanosleep ? 3 : 0;
}

/* What a call that blocks on a socket waits for, or 0. */
static short socket_event(const struct syscall_call *call)
{
    switch (call->number) {
    case SYS_read:
    case SYS_readv:
    case SYS_recvfrom:
    case SYS_recvmsg:
    case SYS_recvmmsg:
    case SYS_accept:
    case SYS_accept4:
        return POLLIN;
    case SYS_write:
    case SYS_writev:
    case SYS_sendto:
    case SYS_sendmsg:
    case SYS_sendmmsg:
        return POLLOUT;
    default:
        return 0;
    }
}

/* A socket's timeout would start again, so what is left of it is spent in ppoll. False if the call can now be made. */
static bool runs_out_on_socket(struct thread *thread, const struct syscall_call *call, int64_t *result)
{
    struct pollfd socket = {.fd = (int)call->args[0], .events = socket_event(call)};
    struct timeval timeout = {0};
    socklen_t size = sizeof timeout;
    if (socket.events == 0 ||
        SYS(getsockopt, socket.fd, SOL_SOCKET, socket.events == POLLIN ? SO_RCVTIMEO : SO_SNDTIMEO, &timeout, &size) !=
            0 ||
        (timeout.tv_sec | timeout.tv_usec) == 0) {
        return false;
    }
    struct timespec left = {timeout.tv_sec, timeout.tv_usec * 1000};
    take_off(&left, ns_since(thread->signals.call_began));
    /* The tag takes it past a filter that allows the program no ppoll. */
    const int64_t ready = gate_syscall(
        SYS_ppoll, (const uint64_t[6]){(uintptr_t)&socket, 1, (uintptr_t)&left, 0, 0, (uint64_t)OWN_CALL_TAG << 32});
    *result = call_made(ready == 0 ? -EAGAIN : ready > 0 ? CALL_RESTART : ready);
    return ready <= 0;
}

bool resume_specially(struct thread *thread, const struct syscall_call *call, int64_t *result)
{
    if (unlikely(thread->signals.restart == RESTART_IF_UNHANDLED) && thread->signals.call_began != 0 &&
        runtime.trace != NULL) {
        return runs_out_on_socket(thread, call, result);
    }
    if (likely(thread->signals.restart != RESTART_REMAINDER) ||
        (thread->signals.call_began != 0 && sleep_position(call) == 0)) {
        return false;
    }
    /* The kernel would use the addresses that it was given, which may no longer be those of the views. A sleep that has
     * a place for its remainder has just been told that. */
    uint64_t args[6];
    memcpy(args, call->args, sizeof args);
    const unsigned position = sleep_position(call);
    const bool knows_remainder = position != 0 && args[position] != 0;
    if (position != 0) {
        args[position - 1] = args[position];
    }
    const bool has_views = kernel_views_begin(thread, call->number, args);
    *result = gate_syscall(knows_remainder || has_views ? call->number : SYS_restart_syscall, args);
    kernel_views_end(thread, call->number, *result);
    return true;
}

/* A wait for a lock with priority inheritance is never cut short by a handler. */
static bool can_fail_with_eintr(const struct syscall_call *call)
{
    const int command = (int)call->args[1] & KERNEL_FUTEX_CMD_MASK;
    return call->number != SYS_futex || command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET;
}

int64_t resume_end(struct thread *thread, const struct syscall_call *call, int restart)
{
    struct thread_signals *signals = &thread->signals;
    if (call->result == CALL_RESTART) {
        const bool was_waiting = signals->interrupted && signals->was_rewound && can_fail_with_eintr(call);
        signals->restart = restart == 0 && was_waiting ? RESTART_IF_ASKED : restart;
        return CALL_RESTART;
    }
    if (unlikely(resume_was_interrupted(thread, call))) {
        /* After a detach, the kernel must not go on with the address of a view. */
        const bool is_stale = thread->kernel_views.has_changed && sleep_position(call) == 0;
        signals->restart = is_stale ? RESTART_IF_UNHANDLED : restart_code_for(call);
        return CALL_RESTART;
    }
    signals->restart = 0;
    if (unlikely(signals->interrupted) && call->result > 0 && transfers_all(call)) {
        uint64_t args[6];
        const uint64_t *gpr = thread->regs.gpr;
        memcpy(args, (const uint64_t[]){gpr[RDI], gpr[RSI], gpr[RDX], 0, 0, 0}, sizeof args);
        if (skip_bytes(thread, call->number, args, signals->call_done + (uint64_t)call->result)) {
            signals->call_done += (uint64_t)call->result;
            signals->restart = RESTART_IF_UNHANDLED;
            return CALL_RESTART;
        }
    }
    return signals->call_done != 0 ? (int64_t)signals->call_done + (call->result > 0 ? call->result : 0) : call->result;
}
