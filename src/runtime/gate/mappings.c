#include "runtime/gate/mappings.h"

#include "runtime/base/lock.h"
#include "runtime/base/maps.h"
#include "runtime/base/runtime.h"
#include "runtime/code/patch.h"
#include "runtime/code/points.h"
#include "runtime/gate/calls.h"
#include "runtime/gate/loading.h"
#include "runtime/guard/guard.h"
#include "runtime/guard/pages.h"
#include "runtime/guard/program_memory.h"
#include "runtime/guard/userfault.h"
#include "runtime/guard/views.h"
#include "runtime/log/file.h"
#include "runtime/objects/registry.h"
#include "runtime/process/control.h"
#include "runtime/unwind/stacks.h"
#include "runtime/watch/addresses.h"

#include <sys/mman.h>
#include <sys/shm.h>

struct range pages_of(uintptr_t start, size_t size)
{
    const bool valid = start % PAGE_BYTES == 0 && start < USER_ADDRESS_END && size <= USER_ADDRESS_END - start;
    return valid ? (struct range){start, page_ceil(start + size)} : (struct range){0};
}

/* Any part of a module counts, since a patch may change the protection of pages far from its site. */
bool range_has_runtime_state(struct range range)
{
    return range.start < range.end &&
           (guard_knows(range.start, range.end) || sites_may_lie_in(range.start, range.end) ||
            loading_overlaps_module(range.start, range.end));
}

/* Natively nothing is mapped where the trace is, or the guard's own memory. If the range overlaps one, this starts a
 * detach and returns true; the caller then returns CALL_RESTART, so that the program makes its call again untraced. */
static bool detaches_for_own_memory(struct thread *thread, struct range range)
{
    if (unlikely(guard_lies_in(range.start, range.end))) {
        return runtime_give_up(thread,
                               "it changed the mapping of an address range that Ichnaea uses for watched pages");
    }
    return unlikely(trace_file_lies_in(range.start, range.end)) &&
           runtime_give_up(thread, "it unmapped or protected the memory that holds the trace");
}

void range_make_plain(struct range range)
{
    guard_cancel_views(range.start, range.end);
    patches_remove_in(range.start, range.end);
}

/* Returns whether it has ended an object that was in use. */
static bool before_unmapping(struct thread *thread, struct range range)
{
    if (!range_has_runtime_state(range)) {
        return false;
    }
    points_unmapping(range.start, range.end);
    range_make_plain(range);
    const uint32_t stack = stack_capture(thread, thread->regs.rip - SYSCALL_SIZE)->id;
    const bool has_ended = registry_unmapping(thread, range.start, range.end, stack);
    loading_unmapping(range.start, range.end);
    sites_forget(range.start, range.end);
    return has_ended;
}

/* Objects end before the call, while their last contents can be read. */
static void warn_of_early_end(int64_t result, bool has_ended)
{
    if (sys_failed(result) && has_ended) {
        report(GAP_NOT_ARMED, "Ichnaea stopped watching an object because a system call was about to unmap or move its "
                              "memory. The call then failed, so later accesses to the object are missing.");
    }
}

/* Makes a call that takes away the range's pages, and may put others there. */
static int64_t replace(struct thread *thread, const struct syscall_call *call, struct range range)
{
    if (detaches_for_own_memory(thread, range)) {
        return CALL_RESTART;
    }
    userfault_forget(range.start, range.end);
    if (!range_has_runtime_state(range)) {
        const int64_t result = call_as_given(call);
        maps_changed(range.start, range.end);
        return result;
    }
    runtime_lock();
    const bool has_ended = before_unmapping(thread, range);
    guard_step_aside(thread, range.start, range.end);
    const int64_t result = call_regardless(call);
    maps_changed(range.start, range.end);
    (sys_failed(result) ? guard_restore : guard_mapped)(range.start, range.end);
    warn_of_early_end(result, has_ended);
    runtime_unlock();
    return result;
}

/* Part of an object may have been unmapped earlier, and is guarded again when memory comes back there. */
static void note_new_pages(struct range range)
{
    if (guard_knows(range.start, range.end)) {
        runtime_lock();
        guard_mapped(range.start, range.end);
        runtime_unlock();
    }
}

/* Both mmap and mprotect have the protection as their third argument. */
static void note_code(const struct thread *thread, const struct syscall_call *call, struct range range)
{
    if (unlikely((call->args[2] & PROT_EXEC) != 0) && range.start < range.end && !loading_is_caller(thread)) {
        maps_note_code(range.start, range.end);
    }
}

int64_t on_mmap(struct thread *thread, const struct syscall_call *call)
{
    const bool overwrites = (call->args[3] & (MAP_FIXED | MAP_FIXED_NOREPLACE)) == MAP_FIXED;
    const struct range asked = pages_of(page_floor(call->args[0]), call->args[0] != 0 ? call->args[1] : 0);
    addresses_expect(thread, asked.start, asked.end);
    const int64_t result = replace(thread, call, pages_of(call->args[0], overwrites ? call->args[1] : 0));
    if (!sys_failed(result)) {
        const struct range range = pages_of((uintptr_t)result, call->args[1]);
        if (!overwrites &&
            (call->args[3] & (MAP_TYPE | MAP_ANONYMOUS | MAP_HUGETLB)) == (MAP_PRIVATE | MAP_ANONYMOUS)) {
            maps_added(range.start, range.end, (int)call->args[2]);
        } else {
            maps_changed(range.start, range.end);
        }
        note_new_pages(pages_of((uintptr_t)result, overwrites ? 0 : call->args[1]));
        note_code(thread, call, range);
        loading_note_mapping(thread, call, (uintptr_t)result);
        addresses_mapped(thread, (call->args[3] & MAP_GROWSDOWN) != 0 ? 0 : range.start, range.end);
    }
    return result;
}

int64_t on_munmap(struct thread *thread, const struct syscall_call *call)
{
    return replace(thread, call, pages_of(call->args[0], call->args[1]));
}

static int64_t move_break(struct thread *thread, const struct syscall_call *call)
{
    if (registry_generation() == 0) {
        const int64_t result = call_as_given(call);
        maps_changed(0, USER_ADDRESS_END);
        return result;
    }
    const uintptr_t before = page_ceil((uintptr_t)SYS(brk, 0));
    struct range dropped = {page_ceil(call->args[0]), before};
    struct mapping unused;
    runtime_lock();
    /* A break below the heap's start is refused, as 0 is. */
    if (call->args[0] == 0 || dropped.start >= before || !maps_find(dropped.start, &unused)) {
        dropped = (struct range){0};
    }
    const int64_t result = replace(thread, call, dropped);
    runtime_unlock();
    if (!sys_failed(result)) {
        maps_added(before, page_ceil((uintptr_t)result), PROT_READ | PROT_WRITE);
        note_new_pages((struct range){before, page_ceil((uintptr_t)result)});
    }
    return result;
}

int64_t on_brk(struct thread *thread, const struct syscall_call *call)
{
    const uintptr_t before =
        addresses_may_lie_in(0, page_ceil(call->args[0])) ? page_ceil((uintptr_t)SYS(brk, 0)) : UINTPTR_MAX;
    addresses_expect(thread, before, page_ceil(call->args[0]));
    const int64_t result = move_break(thread, call);
    if (!sys_failed(result)) {
        addresses_mapped(thread, before, page_ceil((uintptr_t)result));
    }
    return result;
}

int64_t on_shmat(struct thread *thread, const struct syscall_call *call)
{
    struct shmid_ds segment = {0};
    SYS(shmctl, call->args[0], IPC_STAT, &segment);
    const size_t overwritten = (call->args[2] & SHM_REMAP) != 0 ? segment.shm_segsz : 0;
    const uintptr_t start = (call->args[2] & SHM_RND) != 0 ? page_floor(call->args[1]) : call->args[1];
    addresses_expect(thread, start, start != 0 ? range_end(start, page_ceil(segment.shm_segsz)) : 0);
    const int64_t result = replace(thread, call, pages_of(start, overwritten));
    if (!sys_failed(result)) {
        maps_changed((uintptr_t)result, (uintptr_t)result + segment.shm_segsz);
        if ((call->args[2] & SHM_EXEC) != 0) {
            maps_note_code((uintptr_t)result, (uintptr_t)result + segment.shm_segsz);
        }
        note_new_pages(pages_of((uintptr_t)result, segment.shm_segsz - overwritten));
        addresses_mapped(thread, (uintptr_t)result, (uintptr_t)result + page_ceil(segment.shm_segsz));
    }
    return result;
}

int64_t on_shmdt(struct thread *thread, const struct syscall_call *call)
{
    struct range range = {call->args[0], call->args[0]};
    struct mapping first;
    struct mapping next;
    runtime_lock();
    /* The guard may have split the segment's mapping. */
    const bool found =
        maps_find(range.start, &first) && first.shared && first.file_offset == 0 && first.start == range.start;
    while (found && maps_find(range.end, &next) && next.inode == first.inode && next.device == first.device &&
           next.file_offset + (range.end - next.start) == range.end - range.start) {
        range.end = next.end;
    }
    const int64_t result = replace(thread, call, range);
    runtime_unlock();
    return result;
}

static int64_t note_remapping(const struct syscall_call *call, int64_t result)
{
    if (!sys_failed(result)) {
        maps_changed(call->args[0], call->args[0] + page_ceil(call->args[1]));
        maps_changed((uintptr_t)result, (uintptr_t)result + page_ceil(call->args[2]));
    }
    return result;
}

/* The guard splits a mapping, and the kernel resizes or copies only a whole one. */
static int64_t remap_unguarded(struct thread *thread, const struct syscall_call *call, struct range range,
                               uint64_t flags)
{
    range_make_plain(range);
    guard_step_aside(thread, range.start, range.end);
    const int64_t result =
        call_made(cpu_syscall(call->number, call->args[0], call->args[1], call->args[2], flags, call->args[4], 0));
    note_remapping(call, result);
    guard_mapped(range.start, range.end);
    return result;
}

static int64_t remap(struct thread *thread, const struct syscall_call *call)
{
    const uint64_t flags = call->args[3];
    const struct range old = pages_of(call->args[0], call->args[1] != 0 ? call->args[1] : call->args[2]);
    const struct range target = pages_of(call->args[4], (flags & MREMAP_FIXED) != 0 ? call->args[2] : 0);
    const bool must_move = (flags & (MREMAP_FIXED | MREMAP_DONTUNMAP)) != 0;
    if (detaches_for_own_memory(thread, old) || detaches_for_own_memory(thread, target)) {
        return CALL_RESTART;
    }
    if (!range_has_runtime_state(old) || call->args[2] == 0) {
        return note_remapping(call, replace(thread, call, target));
    }
    if (!must_move && call->args[1] != 0 && call->args[2] <= old.end - old.start) {
        return replace(thread, call, (struct range){page_ceil(old.start + call->args[2]), old.end});
    }
    /* Objects end where the memory moves, and their last contents must be read first. So growing in place is tried
     * first, without MREMAP_MAYMOVE. */
    runtime_lock();
    int64_t result = must_move || call->args[1] == 0 ? -ENOMEM : remap_unguarded(thread, call, old, 0);
    if (result == -ENOMEM && flags != 0) {
        call_made(CALL_RESTART);
        bool has_ended = before_unmapping(thread, call->args[1] != 0 ? old : (struct range){0});
        has_ended |= before_unmapping(thread, target);
        guard_step_aside(thread, target.start, target.end);
        result = remap_unguarded(thread, call, old, flags);
        guard_restore(target.start, sys_failed(result) ? target.end : 0);
        warn_of_early_end(result, has_ended);
    }
    if (!sys_failed(result) && (uintptr_t)result != old.start) {
        note_new_pages(pages_of((uintptr_t)result, call->args[2]));
    }
    runtime_unlock();
    return result;
}

int64_t on_mremap(struct thread *thread, const struct syscall_call *call)
{
    const struct range asked = pages_of(call->args[(call->args[3] & MREMAP_FIXED) != 0 ? 4 : 0], call->args[2]);
    addresses_expect(thread, asked.start, asked.end);
    const int64_t result = remap(thread, call);
    if (!sys_failed(result)) {
        addresses_mapped(thread, (uintptr_t)result, (uintptr_t)result + page_ceil(call->args[2]));
        /* MREMAP_DONTUNMAP leaves fresh pages behind. */
        addresses_mapped(thread, call->args[0], call->args[0] + page_ceil(call->args[1]));
    }
    return result;
}

/* mprotect stops at the first hole. */
static uintptr_t mapped_until(struct range range)
{
    struct mapping mapping;
    while (range.start < range.end && maps_find(range.start, &mapping)) {
        range.start = mapping.end;
    }
    return min_u64(range.start, range.end);
}

static int64_t note_protection(const struct syscall_call *call, struct range range, int64_t result)
{
    if (result == 0 && (call->args[2] & PROT_GROWSDOWN) == 0) {
        maps_protected(range.start, range.end, (int)call->args[2]);
    } else {
        maps_changed(result == 0 ? 0 : range.start, range.end);
    }
    return result;
}

static int64_t protect(struct thread *thread, const struct syscall_call *call, struct range range)
{
    const int key = call->number == SYS_pkey_mprotect ? (int)call->args[3] : -1;
    if (guard_owns_key(key)) {
        return -EINVAL;
    }
    if (detaches_for_own_memory(thread, range)) {
        return CALL_RESTART;
    }
    note_code(thread, call, range);
    if (key <= 0 && !range_has_runtime_state(range)) {
        return note_protection(call, range, call_as_given(call));
    }
    runtime_lock();
    if ((call->args[2] & PROT_WRITE) != 0) {
        points_lift(range.start, range.end);
    }
    range_make_plain(range);
    if (guard_is_lost_by_protecting(key)) {
        guard_step_aside(thread, range.start, range.end);
    }
    const int64_t result = note_protection(call, range, call_regardless(call));
    const uintptr_t end = result == -ENOMEM ? mapped_until(range) : range.end;
    if (result == 0 || end != range.end) {
        guard_protected(range.start, end, (int)call->args[2], key);
    }
    guard_restore(range.start, range.end);
    /* Code that the dynamic linker has made writable does not run until it is relocated. */
    points_restore(range.start, range.end, (call->args[2] & PROT_EXEC) != 0 && !loading_is_caller(thread));
    runtime_unlock();
    return result;
}

int64_t on_mprotect(struct thread *thread, const struct syscall_call *call)
{
    const struct range range = pages_of(call->args[0], call->args[1]);
    addresses_expect(thread, range.start, range.end);
    const int64_t result = protect(thread, call, range);
    /* A call that fails at a hole has changed the pages before it. */
    addresses_mapped(thread, range.start, range.end);
    return result;
}
