#include "runtime/gate/threads.h"

#include "runtime/gate/calls.h"
#include "runtime/guard/guard.h"
#include "runtime/guard/pages.h"
#include "runtime/guard/program_memory.h"
#include "runtime/objects/line_locks.h"
#include "runtime/objects/touch.h"
#include "runtime/watch/lifetimes.h"

#include <linux/futex.h>

int64_t on_set_tid_address(struct thread *thread, const struct syscall_call *call)
{
    const int64_t result = call_as_given(call);
    thread->clear_tid = result > 0 ? call->args[0] : thread->clear_tid;
    return result;
}

/* If `owner` is 0 or holds the futex word, keeps only the bits `kept`, adds `set`, and wakes a waiter. */
static void release_word(struct thread *thread, uintptr_t address, uint32_t owner, uint32_t kept, uint32_t set)
{
    uint32_t word = 0;
    touch_begin(thread);
    touch_add(thread, address, sizeof word, SPAN_WRITE);
    if (address % sizeof word != 0 || !program_can_write(address, sizeof word) ||
        program_read(&word, address, sizeof word) != sizeof word || (owner != 0 && (word & FUTEX_TID_MASK) != owner)) {
        return;
    }
    const struct access how = {.via = SYS_exit, .stack = stack_capture(thread, thread->regs.rip - SYSCALL_SIZE)};
    touch_gather(thread, sizeof word);
    program_update_bits(address, kept, set);
    for (size_t i = 0; i < touch_piece_count(thread); i++) {
        touch_log_piece(thread, touch_piece(thread, i), &(struct span){address, sizeof word, SPAN_WRITE}, &how);
    }
    lines_unlock(thread);
    program_wake(address);
}

static void release_robust_mutexes(struct thread *thread)
{
    uintptr_t list = 0;
    size_t size = 0;
    struct robust_list_head head;
    if (SYS(get_robust_list, 0, &list, &size) != 0 || list == 0 ||
        program_read(&head, list, sizeof head) != sizeof head) {
        return;
    }
    /* The lowest bit marks a mutex with priority inheritance. */
    uint64_t entry = (uintptr_t)head.list.next & ~(uintptr_t)1;
    for (unsigned left = ROBUST_LIST_LIMIT; entry != list && left != 0; left--) {
        uint64_t next;
        if (!program_load(entry, &next)) {
            break;
        }
        release_word(thread, entry + (uint64_t)head.futex_offset, thread->tid, FUTEX_WAITERS, FUTEX_OWNER_DIED);
        entry = next & ~(uint64_t)1;
    }
    if (head.list_op_pending == NULL) {
        SYS(set_robust_list, NULL, sizeof head);
    }
}

/* The kernel's writes at a thread's exit would go unlogged, or fail on a page that is closed by then. So they are made
 * here. */
void thread_ending(struct thread *thread)
{
    if (guard_is_up() || loans_are_needed()) {
        release_robust_mutexes(thread);
    }
    lifetimes_thread_end(thread, thread);
    if (page_has(thread->clear_tid, PAGE_GUARDED) || (thread->clear_tid != 0 && loans_are_needed())) {
        release_word(thread, thread->clear_tid, 0, 0, 0);
        SYS(set_tid_address, NULL);
    }
}
