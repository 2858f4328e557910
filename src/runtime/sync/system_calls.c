#include "runtime/sync/system_calls.h"

#include "kernel/constants.h"
#include "kernel/structs.h"
#include "runtime/base/runtime.h"
#include "runtime/guard/program_memory.h"
#include "runtime/sync/channels.h"
#include "runtime/sync/libraries.h"
#include "runtime/sync/threads.h"
#include "runtime/sync/words.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>

/* What the functions below have in hand. */
struct caller {
    struct thread *thread;
    const uint64_t *args;
    int64_t result;
    uintptr_t pc;
};

static void log_operand(const struct caller *caller, struct sync_operand operand, enum sync_operation operation)
{
    if (operand.primitive != PRIMITIVE_NONE) {
        order_log(caller->thread, operand, operation, order_stack(caller->thread, caller->pc));
    }
}

static struct sync_operand numbered(enum sync_primitive primitive, uint32_t number)
{
    return (struct sync_operand){.key = key_hashed(primitive, number, 0), .address = number, .primitive = primitive};
}

static struct sync_operand signal_operand(uint64_t number)
{
    return (struct sync_operand){
        .key = key_of_signals(), .address = (uint32_t)number, .primitive = (int)number != 0 ? PRIMITIVE_SIGNAL : 0};
}

static struct sync_operand file_operand(enum sync_primitive primitive, uint64_t descriptor)
{
    struct stat status = {0};
    const bool exists = SYS(fstat, descriptor, &status) == 0;
    return (struct sync_operand){.key = key_hashed(primitive, status.st_dev, status.st_ino),
                                 .address = (uint32_t)descriptor,
                                 .primitive = exists ? primitive : PRIMITIVE_NONE};
}

static struct sync_operand epoll_operand(const struct caller *caller)
{
    const uint32_t descriptor = (uint32_t)caller->args[0];
    return (struct sync_operand){.key = key_hashed(PRIMITIVE_EPOLL, runtime.space, descriptor),
                                 .address = descriptor,
                                 .primitive = PRIMITIVE_EPOLL};
}

static void send_on(const struct caller *caller, uint64_t descriptor)
{
    log_operand(caller, channel_of(caller->thread, (uint32_t)descriptor, SENDING).operand, SYNC_RELEASE);
}

static void receive_on(const struct caller *caller, uint64_t descriptor, bool is_at_end)
{
    struct sync_operand operand = channel_of(caller->thread, (uint32_t)descriptor, RECEIVING).operand;
    log_operand(caller, operand, SYNC_ACQUIRE);
    if (is_at_end && operand.primitive != PRIMITIVE_NONE) {
        log_operand(caller, (struct sync_operand){.key = key_of_closing(), .primitive = PRIMITIVE_PROCESS},
                    SYNC_ACQUIRE);
    }
}

/* A program may take readiness alone for its signal. From the network it goes on to read. */
static void found_ready(const struct caller *caller, uint32_t descriptor, uint32_t events)
{
    if ((events & (POLLIN | POLLHUP)) != 0 && !channel_of(caller->thread, descriptor, RECEIVING).is_network) {
        receive_on(caller, descriptor, (events & POLLHUP) != 0);
    }
}

static void end_poll(const struct caller *caller)
{
    const struct pollfd *entries = (const struct pollfd *)caller->args[0];
    for (int64_t i = 0, left = caller->result; left > 0 && i < (uint32_t)caller->args[1]; i++) {
        const struct pollfd entry = PROGRAM_VALUE(entries[i]);
        left -= entry.revents != 0;
        found_ready(caller, (uint32_t)entry.fd, (uint16_t)entry.revents);
    }
}

static void end_select(const struct caller *caller)
{
    const uint64_t *readable = (const uint64_t *)caller->args[1];
    const uint32_t count = (uint32_t)caller->args[0];
    int64_t left = readable != NULL ? caller->result : 0;
    for (uint32_t first = 0; left > 0 && first < min_u64(count, 1U << 20); first += 64) {
        FOR_EACH_BIT (bit, PROGRAM_VALUE(readable[first / 64])) {
            found_ready(caller, first + (uint32_t)bit, POLLIN);
            left--;
        }
    }
}

/* An epoll event names its descriptor only by the program's own data. Each entry has a hash of that in its upper half.
 */
#define EPOLL_SLOTS 4096U
LARGE_STATIC static _Atomic uint64_t epoll_entries[EPOLL_SLOTS];

static uint64_t hash_of_event(const struct caller *caller, const struct epoll_event *event)
{
    return hash_mix(hash_mix(1, (uint32_t)caller->args[0]), event->data.u64);
}

static void begin_epoll_control(const struct caller *caller)
{
    const uint32_t descriptor = (uint32_t)caller->args[2];
    if ((int)caller->args[1] == EPOLL_CTL_DEL) {
        return;
    }
    const struct epoll_event event = PROGRAM_VALUE(*(const struct epoll_event *)caller->args[3]);
    const uint64_t hash = hash_of_event(caller, &event);
    if (!channel_of(caller->thread, descriptor, RECEIVING).is_network) {
        epoll_entries[hash % EPOLL_SLOTS] = hash >> 32 << 32 | descriptor;
    }
    log_operand(caller, epoll_operand(caller), SYNC_RELEASE);
}

static void end_epoll_wait(const struct caller *caller)
{
    log_operand(caller, epoll_operand(caller), SYNC_ACQUIRE);
    for (int64_t i = 0; i < caller->result; i++) {
        const struct epoll_event event = PROGRAM_VALUE(((const struct epoll_event *)caller->args[1])[i]);
        const uint64_t hash = hash_of_event(caller, &event);
        const uint64_t entry = epoll_entries[hash % EPOLL_SLOTS];
        if (entry >> 32 == hash >> 32) {
            found_ready(caller, (uint32_t)entry, event.events);
        }
    }
}

static void begin_futex(const struct caller *caller)
{
    struct thread *thread = caller->thread;
    const int command = (int)caller->args[1] & KERNEL_FUTEX_CMD_MASK;
    const uint32_t stack = order_stack(thread, caller->pc);
    words_watch(thread, PRIMITIVE_FUTEX, caller->args[0], stack);
    if (command == FUTEX_WAKE || command == FUTEX_WAKE_BITSET || command == FUTEX_REQUEUE ||
        command == FUTEX_CMP_REQUEUE || command == FUTEX_WAKE_OP || command == FUTEX_UNLOCK_PI) {
        words_release(thread, caller->args[0], stack);
    }
    if (command == FUTEX_WAKE_OP) {
        words_release(thread, caller->args[4], stack);
    }
}

static void acquire_word(const struct caller *caller, uintptr_t word)
{
    log_operand(caller, operand_at(caller->thread, PRIMITIVE_FUTEX, word), SYNC_ACQUIRE);
}

static void end_futex(const struct caller *caller)
{
    const int command = (int)caller->args[1] & KERNEL_FUTEX_CMD_MASK;
    const bool waits = command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET;
    const bool locks = command == FUTEX_LOCK_PI || command == FUTEX_TRYLOCK_PI;
    if (caller->result == 0 ? waits || locks : waits && caller->result == -EAGAIN) {
        acquire_word(caller, caller->args[0]);
    }
}

static bool sets_file_lock(const struct caller *caller)
{
    const int command = (int)caller->args[1];
    return command == F_SETLK || command == F_SETLKW || command == F_OFD_SETLK || command == F_OFD_SETLKW;
}

/* For the calls that both give and take. */
static struct sync_operand two_way_operand(const struct caller *caller, uint64_t number)
{
    if (number == SYS_semop || number == SYS_semtimedop) {
        return numbered(PRIMITIVE_SEMAPHORE_SET, (uint32_t)caller->args[0]);
    }
    return number == SYS_flock || (number == SYS_fcntl && sets_file_lock(caller))
               ? file_operand(PRIMITIVE_FILE_LOCK, caller->args[0])
               : (struct sync_operand){0};
}

static void log_releases(const struct caller *caller, const struct syscall_call *call)
{
    const uint64_t *args = call->args;
    switch (call->number) {
    case SYS_write:
    case SYS_writev:
    case SYS_pwritev2:
    case SYS_sendto:
    case SYS_sendmsg:
    case SYS_sendmmsg:
    case SYS_sendfile:
    case SYS_vmsplice:
    case SYS_shutdown:
    case SYS_close:
        send_on(caller, args[0]);
        break;
    case SYS_tee:
    case SYS_splice:
        send_on(caller, args[call->number == SYS_tee ? 1 : 2]);
        break;
    case SYS_connect:
        log_operand(caller,
                    (struct sync_operand){.key = channel_key_of_listener(args[1], (uint32_t)args[2]),
                                          .address = (uint32_t)args[0],
                                          .primitive = PRIMITIVE_SOCKET},
                    SYNC_RELEASE);
        break;
    case SYS_execve:
    case SYS_execveat:
        log_operand(caller, (struct sync_operand){.key = key_of_closing(), .primitive = PRIMITIVE_PROCESS},
                    SYNC_RELEASE);
        break;
    case SYS_epoll_ctl:
        begin_epoll_control(caller);
        break;
    case SYS_futex:
        if (is_programs_futex_call(caller->pc)) {
            begin_futex(caller);
        }
        break;
    case SYS_kill:
    case SYS_tkill:
    case SYS_rt_sigqueueinfo:
    case SYS_pidfd_send_signal:
        log_operand(caller, signal_operand(args[1]), SYNC_RELEASE);
        break;
    case SYS_tgkill:
    case SYS_rt_tgsigqueueinfo:
        log_operand(caller, signal_operand(args[2]), SYNC_RELEASE);
        break;
    case SYS_msgsnd:
        log_operand(caller, numbered(PRIMITIVE_MESSAGE_QUEUE, (uint32_t)args[0]), SYNC_RELEASE);
        break;
    case SYS_mq_timedsend:
        log_operand(caller, file_operand(PRIMITIVE_MESSAGE_QUEUE, args[0]), SYNC_RELEASE);
        break;
    default:
        log_operand(caller, two_way_operand(caller, call->number), SYNC_RELEASE);
    }
}

/* Both before and after the call: the kernel frees a number at once, and a close may then block. */
static void forget_descriptors(const struct syscall_call *call)
{
    const uint64_t *args = call->args;
    switch (call->number) {
    case SYS_close:
    case SYS_connect:
    case SYS_bind:
    case SYS_listen:
        channels_forget((uint32_t)args[0], (uint32_t)args[0]);
        break;
    case SYS_dup2:
    case SYS_dup3:
        channels_forget((uint32_t)args[1], (uint32_t)args[1]);
        break;
    case SYS_close_range:
        channels_forget((uint32_t)args[0], (uint32_t)args[1]);
        break;
    default:
        break;
    }
}

void sync_call_begin(struct thread *thread, const struct syscall_call *call, uintptr_t pc)
{
    if (runtime_is_recording()) {
        log_releases(&(struct caller){thread, call->args, 0, pc}, call);
    }
    forget_descriptors(call);
}

static void forget_mappings(const struct syscall_call *call)
{
    const uint64_t *args = call->args;
    switch (call->number) {
    case SYS_mmap:
        if ((args[3] & (MAP_SHARED | MAP_FIXED)) != 0) {
            keys_mapping_changed((uintptr_t)call->result, range_end((uintptr_t)call->result, args[1]),
                                 (args[3] & MAP_SHARED) != 0 && !sys_failed(call->result));
        }
        break;
    case SYS_mremap:
        keys_mapping_changed((uintptr_t)call->result, range_end((uintptr_t)call->result, args[2]),
                             !sys_failed(call->result));
        break;
    case SYS_munmap:
    case SYS_shmdt:
    case SYS_shmat:
        keys_mapping_changed(0, USER_ADDRESS_END, call->number == SYS_shmat);
        break;
    default:
        break;
    }
}

static void end_wait(const struct caller *caller, uint64_t number)
{
    const siginfo_t *info = (const siginfo_t *)caller->args[2];
    const int64_t pid = number == SYS_wait4 ? caller->result : info != NULL ? PROGRAM_VALUE(info->si_pid) : 0;
    if (pid > 0) {
        sync_joined_process(caller->thread, (uint32_t)pid, order_stack(caller->thread, caller->pc));
    }
}

static void end_successful_call(const struct caller *caller, uint64_t number)
{
    const uint64_t *args = caller->args;
    switch (number) {
    case SYS_read:
    case SYS_readv:
    case SYS_preadv2:
    case SYS_recvfrom:
    case SYS_recvmsg:
    case SYS_recvmmsg:
    case SYS_splice:
    case SYS_tee:
        receive_on(caller, args[0], caller->result == 0);
        break;
    case SYS_accept:
    case SYS_accept4:
        receive_on(caller, args[0], false);
        break;
    case SYS_poll:
    case SYS_ppoll:
        end_poll(caller);
        break;
    case SYS_select:
    case SYS_pselect6:
        end_select(caller);
        break;
    case SYS_epoll_wait:
    case SYS_epoll_pwait:
    case SYS_epoll_pwait2:
        if (caller->result != 0) {
            end_epoll_wait(caller);
        }
        break;
    case SYS_futex_waitv:
        acquire_word(caller, PROGRAM_VALUE(((const struct kernel_futex_waitv *)args[0])[caller->result].uaddr));
        break;
    case SYS_wait4:
    case SYS_waitid:
        end_wait(caller, number);
        break;
    case SYS_rt_sigtimedwait:
        log_operand(caller, signal_operand((uint64_t)caller->result), SYNC_ACQUIRE);
        break;
    case SYS_msgrcv:
        log_operand(caller, numbered(PRIMITIVE_MESSAGE_QUEUE, (uint32_t)args[0]), SYNC_ACQUIRE);
        break;
    case SYS_mq_timedreceive:
        log_operand(caller, file_operand(PRIMITIVE_MESSAGE_QUEUE, args[0]), SYNC_ACQUIRE);
        break;
    default:
        log_operand(caller, two_way_operand(caller, number), SYNC_ACQUIRE);
    }
}

void sync_call_end(struct thread *thread, const struct syscall_call *call, uintptr_t pc)
{
    const struct caller *caller = &(struct caller){thread, call->args, call->result, pc};
    forget_descriptors(call);
    forget_mappings(call);
    if (!runtime_is_recording()) {
        return;
    }
    if (call->number == SYS_futex && is_programs_futex_call(pc)) {
        end_futex(caller);
    } else if (call->result >= 0) {
        end_successful_call(caller, call->number);
    }
}

void sync_signal_delivered(struct thread *thread, int number)
{
    struct sync_operand operand = signal_operand((uint64_t)number);
    order_log(thread, operand, SYNC_ACQUIRE, 0);
}

void sync_calls_start(void)
{
    if (runtime_has(OPTION_LOCKS) && runtime_has(OPTION_ATTACHED)) {
        channels_forget(0, UINT32_MAX);
        keys_mapping_changed(0, USER_ADDRESS_END, true);
    }
}
