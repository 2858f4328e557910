#include "runtime/gate/kernel_access.h"

#include "runtime/base/runtime.h"
#include "runtime/gate/reach.h"
#include "runtime/guard/guard.h"
#include "runtime/guard/program_memory.h"
#include "runtime/log/hold.h"
#include "runtime/log/log.h"
#include "runtime/objects/pending_writes.h"
#include "runtime/objects/registry.h"
#include "runtime/objects/touch.h"

#include <sys/mman.h>
#include <sys/socket.h>

/* These calls read their input on entry and may never return, so their reads are logged before the call. */
static bool reads_at_entry(const struct syscall_call *call)
{
    return call->number == SYS_futex || call->number == SYS_execve || call->number == SYS_execveat;
}

static struct access access_template(struct thread *thread, struct kernel_access *access)
{
    if (access->stack == NULL) {
        access->stack = stack_capture(thread, access->address);
    }
    return (struct access){.via = (uint16_t)access->call.number, .stack = access->stack};
}

static void enter_objects(struct thread *thread, struct kernel_access *access)
{
    const struct access how = access_template(thread, access);
    for (size_t i = 0; i < touch_piece_count(thread); i++) {
        const struct piece *piece = touch_piece(thread, i);
        if ((piece->use & SPAN_READ) != 0 && (piece->use != SPAN_READ || !reads_at_entry(&access->call))) {
            hold_begin(thread);
        }
        if ((piece->use & SPAN_WRITE) != 0) {
            pending_writes_log(thread, object_at(piece->object),
                               (struct range){piece->start, piece->start + piece->size});
        } else if (reads_at_entry(&access->call)) {
            touch_log_piece(thread, piece, &(struct span){piece->start, piece->size, piece->use}, &how);
        }
    }
    access->entry_time = lines_now(thread);
    lines_unlock(thread);
}

struct planning {
    struct thread *thread;
    struct kernel_access *access;
};

static void plan_span(void *context, uintptr_t start, size_t size, unsigned use)
{
    const struct planning *plan = context;
    struct thread *thread = plan->thread;
    struct kernel_access *access = plan->access;
    if (likely(use < SPAN_LOOKED_UP)) {
        if ((use & SPAN_WRITE) != 0 && call_is_concurrent(thread)) {
            pending_writes_add(thread, start, size);
        }
        if (unlikely(touch_may_matter(start, size, use))) {
            touch_add(thread, start, size, use);
        }
    } else if (use != SPAN_LOOKED_UP && guard_is_up() && !access->may_reach_object) {
        access->may_reach_object = use == SPAN_MAY_READ ? reach_covers_object(thread, start, size)
                                                        : reach_points_to_object(thread, start, size);
    }
}

/* Among threads, a comparison would also find what the others wrote meanwhile. So there it needs a sign that the call
 * can reach an object. Without one, a write by the call is left for the replay to find. */
static bool needs_comparison(const struct kernel_access *access)
{
    return access->knowledge == CALL_WRITES_FREELY ||
           (access->knowledge == CALL_UNKNOWN && (access->may_reach_object || !runtime_is_threaded()));
}

/* Whether the kernel may go on using some of the program's pages after the call, or after later ones. */
static bool may_keep_pages(const struct kernel_access *access)
{
    const struct syscall_call *call = &access->call;
    return access->knowledge != CALL_DESCRIBED || call->number == SYS_vmsplice ||
           (call->number == SYS_setsockopt && (int)call->args[1] == SOL_SOCKET && (int)call->args[2] == SO_ZEROCOPY);
}

void kernel_access_begin(struct thread *thread, struct kernel_access *access, uintptr_t address)
{
    /* The plan is made again if an object has come meanwhile, but not for ever. */
    unsigned tries = 16;
    access->address = address;
    access->stack = NULL;
    access->may_reach_object = false;
    access->is_compared = false;
    access->goes_on = false;
    access->written = (struct range){.start = UINTPTR_MAX};
    thread->touch.writes.number = (uint32_t)access->call.number;
    do {
        pending_writes_end(thread, access->written);
        pending_writes_clear(thread);
        touch_begin(thread);
        access->generation = registry_generation();
        access->knowledge = shapes_visit_planned(&access->call, plan_span, &(struct planning){thread, access});
    } while (pending_writes_announce(thread) && unlikely(access->generation != registry_generation()) && --tries != 0);
    /* What the kernel takes hold of during a pause, it may still hold afterwards. */
    if (unlikely(may_keep_pages(access)) && (guard_is_up() || !runtime_is_recording())) {
        guard_void_offers();
    }
    if (unlikely(access->knowledge != CALL_DESCRIBED) && guard_is_up()) {
        access->is_compared = needs_comparison(access);
        if (access->is_compared) {
            touch_add(thread, 0, USER_ADDRESS_END, SPAN_WRITE);
        }
    }
    if (unlikely(thread->touch.spans.size != 0) && touch_gather(thread, TRACE_MAX_EVENT_BYTES) != 0) {
        enter_objects(thread, access);
    }
}

/* One pass over what the call has touched. Times must rise, so the first takes only what is timed at the entry. */
struct pass {
    struct thread *thread;
    struct kernel_access *access;
    bool is_first;
    struct span span;
    size_t cursor;
};

/* Spans come in the order of the plan, so the search goes on from the last piece found. */
static struct piece *planned_piece(struct pass *pass, uint32_t index, uintptr_t start, uintptr_t end)
{
    const size_t count = touch_piece_count(pass->thread);
    for (size_t tried = 0; tried < count; tried++, pass->cursor = (pass->cursor + 1) % count) {
        struct piece *piece = touch_piece(pass->thread, pass->cursor);
        if (piece->object == index && piece->id == object_at(index)->id && piece->start <= start &&
            end <= piece->start + piece->size && (piece->use & pass->span.use & (SPAN_READ | SPAN_WRITE)) != 0) {
            return piece;
        }
    }
    return NULL;
}

/* The call may write these bytes again, and a comparison must not find them changed. */
static void refresh_pieces(struct thread *thread, struct piece *first, uintptr_t start, uintptr_t end, bool all)
{
    for (size_t i = 0; i < (all ? touch_piece_count(thread) : 1); i++) {
        const struct piece *piece = all ? touch_piece(thread, i) : first;
        const uintptr_t from = max_u64(start, piece->start);
        const uintptr_t to = min_u64(end, piece->start + piece->kept);
        if (piece->object == first->object && from < to) {
            program_read(thread->touch.contents.bytes + piece->old + (from - piece->start), from, to - from);
        }
    }
}

/* A call that is to be made again will read again. Shared memory keeps its contents under most advice. */
static bool is_spared(const struct kernel_access *access, const struct object *object, bool only_reads)
{
    const struct syscall_call *call = &access->call;
    return (only_reads && access->goes_on) ||
           (call->number == SYS_madvise && (int)call->args[2] != MADV_REMOVE && page_has(object->address, PAGE_SHARED));
}

static void log_in_object(void *context, uint32_t index, struct range range)
{
    enum { FEW_PIECES = 64 };
    struct pass *pass = context;
    struct thread *thread = pass->thread;
    const struct object *object = object_at(index);
    const uintptr_t start = range.start;
    const uintptr_t end = range.end;
    struct piece *piece = planned_piece(pass, index, start, end);
    const bool only_reads = (pass->span.use & SPAN_WRITE) == 0;
    if (pass->is_first != (only_reads && piece != NULL) || is_spared(pass->access, object, only_reads) ||
        (pass->is_first && piece->use == SPAN_READ && reads_at_entry(&pass->access->call))) {
        return;
    }
    /* Whoever has received what the call read is free to free it. */
    if (object_is_quiet(object) && only_reads && piece == NULL) {
        return;
    }
    struct access how = access_template(thread, pass->access);
    if (pass->is_first && hold_confirm_call(thread)) {
        how.time = pass->access->entry_time;
    } else if (pass->is_first) {
        how.flags = ACCESS_LATE;
    }
    /* An object that is younger than the call has no old bytes here. */
    const struct piece late = {.object = index, .id = object->id, .start = start, .size = (uint32_t)(end - start)};
    touch_log_piece(thread, piece != NULL ? piece : &late, &pass->span, &how);
    if (!only_reads && piece != NULL) {
        refresh_pieces(thread, piece, start, end, touch_piece_count(thread) <= FEW_PIECES);
    }
}

static void log_span(void *context, uintptr_t start, size_t size, unsigned use)
{
    struct pass *pass = context;
    if (unlikely(use == SPAN_MAY_READ)) {
        pass->access->may_reach_object |= reach_covers_object(pass->thread, start, size);
        return;
    }
    if ((use & SPAN_WRITE) != 0) {
        struct range *written = &pass->access->written;
        *written = (struct range){min_u64(written->start, start), max_u64(written->end, range_end(start, size))};
    }
    if (size == 0 || (pass->is_first && (use & SPAN_WRITE) != 0) || !touch_may_matter(start, size, use)) {
        return;
    }
    pass->span = (struct span){start, range_end(start, size) - start, use};
    const struct range locked = margins_surroundings(start, size, use);
    lines_lock_range(pass->thread, locked.start, locked.end - locked.start);
    touch_visit(pass->thread, &pass->span, log_in_object, pass);
    lines_unlock(pass->thread);
}

/* From the first byte of the piece that has changed to the last. */
static struct span changed_span(const struct thread *thread, const struct piece *piece)
{
    const uint8_t *old = thread->touch.contents.bytes + piece->old;
    struct span span = {.use = SPAN_WRITE};
    uint8_t now[256];
    for (size_t done = 0; done < piece->kept; done += sizeof now) {
        const size_t got = program_read(now, piece->start + done, min_u64(sizeof now, piece->kept - done));
        for (size_t i = 0; i < got; i++) {
            if (now[i] != old[done + i]) {
                span.start = span.size == 0 ? piece->start + done + i : span.start;
                span.size = piece->start + done + i + 1 - span.start;
            }
        }
    }
    return span;
}

/* A call that fails may have written a part of its output. Only a fault makes that likely enough to be sought in
 * memory that others can write. */
static bool may_have_written(const struct kernel_access *access, const struct piece *piece)
{
    const bool is_private = !runtime_is_threaded() && (object_at(piece->object)->state & OBJECT_IS_SHARED) == 0;
    return (piece->use & SPAN_WRITE) != 0 && (access->is_compared || access->call.result == -EFAULT || is_private);
}

static void log_changes(struct thread *thread, struct kernel_access *access)
{
    struct access how = access_template(thread, access);
    how.flags = ACCESS_INFERRED;
    touch_lock(thread);
    for (size_t i = 0; i < touch_piece_count(thread); i++) {
        struct piece *piece = touch_piece(thread, i);
        const struct span span = may_have_written(access, piece) ? changed_span(thread, piece) : (struct span){0};
        if (span.size != 0) {
            touch_log_piece(thread, piece, &span, &how);
            refresh_pieces(thread, piece, span.start, span.start + span.size, true);
        }
    }
    lines_unlock(thread);
}

static void log_done(struct thread *thread, struct kernel_access *access)
{
    struct pass pass = {.thread = thread, .access = access, .is_first = true};
    shapes_visit_done(&access->call, log_span, &pass);
    pass.is_first = false;
    shapes_visit_done(&access->call, log_span, &pass);
    /* A program that polls gets EAGAIN all the time, and nothing is written then. */
    const bool has_failed = sys_failed(access->call.result) && access->call.result != -EAGAIN;
    if (touch_piece_count(thread) != 0 && (access->is_compared || has_failed)) {
        log_changes(thread, access);
    }
    if (unlikely(access->may_reach_object)) {
        reach_report(&access->call);
    }
}

void kernel_access_end(struct thread *thread, struct kernel_access *access)
{
    if (likely(thread->touch.pieces.size == 0 && access->generation == registry_generation())) {
        pending_writes_end(thread, access->written);
        return;
    }
    /* A wait for a lock with priority inheritance has marked the lock, although it is to start again. */
    if (access->call.result == CALL_RESTART && thread->signals.was_rewound && access->call.number == SYS_futex) {
        access->call.result = -EAGAIN;
        access->goes_on = true;
    }
    if (access->call.result != CALL_RESTART && access->call.result != CALL_TRAPPED) {
        /* The call itself may have logged something since its entry. */
        access->entry_time = max_u64(access->entry_time, thread->log.last_time);
        log_done(thread, access);
    }
    pending_writes_end(thread, access->written);
    if (!runtime_has(OPTION_IO)) {
        hold_end(thread);
    }
    touch_finish(thread);
}
