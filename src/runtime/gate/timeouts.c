#include "runtime/gate/timeouts.h"

#include "format/writer.h"
#include "kernel/constants.h"
#include "runtime/guard/program_memory.h"
#include "runtime/signal/restart.h"

#include <linux/futex.h>
#include <poll.h>
#include <sys/socket.h>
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

void timeouts_shorten(struct thread *thread, struct syscall_call *call)
{
    const int position = timeout_position(call);
    if (position == 0 || thread->signals.call_began == 0 || runtime.trace == NULL) {
        return;
    }
    thread->scratch.size = 0;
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

bool timeouts_may_apply(const struct syscall_call *call)
{
    return timeout_position(call) != 0 || socket_event(call) != 0;
}

/* A socket's timeout would start again, so what is left of it is spent in ppoll. That also finds an error which the
 * rest of a transfer would consume, and which natively is left for the next call. */
bool timeouts_end_on_socket(struct thread *thread, const struct syscall_call *call, int64_t *result)
{
    const struct thread_signals *signals = &thread->signals;
    struct pollfd socket = {.fd = (int)call->args[0], .events = socket_event(call)};
    struct timeval timeout = {0};
    socklen_t size = sizeof timeout;
    const int option = socket.events == POLLIN ? SO_RCVTIMEO : SO_SNDTIMEO;
    if (socket.events == 0 || signals->call_began == 0 || runtime.trace == NULL ||
        SYS(getsockopt, socket.fd, SOL_SOCKET, option, &timeout, &size) != 0) {
        return false;
    }
    const bool has_timeout = (timeout.tv_sec | timeout.tv_usec) != 0;
    /* recvmmsg keeps its own interruption as the socket's error. */
    const bool is_partial = signals->call_done != 0 && call->number != SYS_recvmmsg;
    if (!has_timeout && !is_partial) {
        return false;
    }
    struct timespec left = {timeout.tv_sec, timeout.tv_usec * 1000};
    take_off(&left, ns_since(signals->call_began));
    /* The tag takes it past a filter that allows the program no ppoll. */
    const int64_t ready =
        gate_syscall(SYS_ppoll, (const uint64_t[6]){(uintptr_t)&socket, 1, has_timeout ? (uintptr_t)&left : 0, 0, 0,
                                                    (uint64_t)OWN_CALL_TAG << 32});
    const bool is_broken =
        (socket.revents & POLLERR) != 0 || (socket.events == POLLOUT && (socket.revents & POLLHUP) != 0);
    const bool goes_on = ready > 0 && !(is_partial && is_broken);
    *result = call_made(goes_on ? CALL_RESTART : ready < 0 ? ready : -EAGAIN);
    return !goes_on;
}

/* The position of a sleep's remainder, which follows its request; or 0 for any other call. */
static unsigned remainder_position(const struct syscall_call *call)
{
    return call->number == SYS_nanosleep ? 1 : call->number == SYS_clock_nanosleep ? 3 : 0;
}

int64_t timeouts_go_on_in_kernel(struct thread *thread, const struct syscall_call *call)
{
    /* The kernel would use the addresses that it was given, so a call that needs views is made anew. A sleep that has a
     * place for its remainder has just been told that. */
    uint64_t args[6];
    memcpy(args, call->args, sizeof args);
    const unsigned position = remainder_position(call);
    if (position != 0) {
        args[position - 1] = args[position];
    }
    const bool has_views = kernel_views_begin(thread, call->number, args);
    const int64_t result = gate_syscall(has_views ? call->number : SYS_restart_syscall, args);
    kernel_views_end(thread, call->number, result);
    return result;
}

/* Where pages move, a sleep may be interrupted at any time. Its remainder is then kept in the thread's block, since the
 * program must not find it changed, and may share its own among threads. */
int64_t on_sleep(struct thread *thread, const struct syscall_call *call)
{
    struct thread_signals *signals = &thread->signals;
    const unsigned position = remainder_position(call);
    if (restart_code_for(call) != RESTART_REMAINDER || !(signals->has_remainder || loans_are_needed())) {
        return signals->restart == RESTART_REMAINDER ? timeouts_go_on_in_kernel(thread, call) : call_as_given(call);
    }
    if (signals->restart == RESTART_REMAINDER && !signals->has_remainder) {
        return timeouts_go_on_in_kernel(thread, call);
    }
    uint64_t args[6];
    memcpy(args, call->args, sizeof args);
    args[position - 1] = signals->has_remainder ? (uintptr_t)&signals->remainder : args[position - 1];
    args[position] = (uintptr_t)&signals->remainder;
    const int64_t result = call_with(call->number, args);
    signals->remainder_place = call->args[position];
    signals->has_remainder |= result == -EINTR;
    return result == -EINTR && !signals->interrupted && !restart_give_remainder(thread) ? -EFAULT : result;
}
