#include "runtime/gate/reach.h"

#include "kernel/constants.h"
#include "runtime/base/lock.h"
#include "runtime/base/runtime.h"
#include "runtime/base/text.h"
#include "runtime/gate/shapes.h"
#include "runtime/guard/program_memory.h"
#include "runtime/guard/userfault.h"
#include "runtime/objects/index.h"
#include "runtime/objects/object.h"

enum {
    NESTED_LEVELS = 2,
    MOST_SEARCHED = 16384, /* the largest size that an ioctl's number can state */
    NEARBY_BYTES = 16,     /* how far from its pointer a length is sought */
};

static void note_object(void *found, uint32_t index)
{
    *(bool *)found |= (object_at(index)->state & OBJECT_IS_HIDDEN) == 0;
}

bool reach_covers_object(struct thread *thread, uintptr_t start, size_t size)
{
    bool found = false;
    if (index_may_overlap(start, size)) {
        lines_lock_range(thread, start, size);
        index_visit(start, size, note_object, &found);
        lines_unlock(thread);
    }
    return found;
}

struct search {
    struct thread *thread;
    span_visitor *visit; /* NULL to stop at the first object */
    void *context;
    uintptr_t pages[61]; /* a cache of page addresses, with bit 0 set for plain memory */
};

/* A word may only look like a pointer, and following it must not wake a device or the program's userfault handler. The
 * kernel declines to populate a device's memory. */
static bool is_plain_memory(struct search *search, uintptr_t address)
{
    const uintptr_t page = page_floor(address);
    if (page == 0 || page >= USER_ADDRESS_END) {
        return false;
    }
    uintptr_t *known = &search->pages[(page >> PAGE_SHIFT) % COUNT_OF(search->pages)];
    if (page_floor(*known) != page) {
        runtime_lock();
        const bool has_handler = userfault_overlaps(page, page + PAGE_BYTES);
        runtime_unlock();
        *known = page | (!has_handler && (page_has(page, PAGE_GUARDED) ||
                                          SYS(madvise, page, PAGE_BYTES, KERNEL_MADV_POPULATE_READ) == 0));
    }
    return *known != page;
}

static size_t read_plain_memory(struct search *search, void *to, uintptr_t from, size_t size)
{
    if (!is_plain_memory(search, from)) {
        return 0;
    }
    const size_t on_page = page_floor(from) + PAGE_BYTES - from;
    return program_read(to, from, size <= on_page || is_plain_memory(search, from + on_page) ? size : on_page);
}

static uint64_t word_at(const uint8_t *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

/* `place` is where the pointer is stored, with NEARBY_BYTES on each side. */
static size_t reach_of(struct search *search, const uint8_t *place)
{
    const uintptr_t pointer = word_at(place);
    size_t reach = REACH_BYTES;
    for (const uint8_t *at = place - NEARBY_BYTES; at <= place + NEARBY_BYTES; at += sizeof(uint64_t)) {
        const uint64_t word = word_at(at);
        const uint32_t halves[] = {(uint32_t)word, (uint32_t)(word >> 32)};
        if (at == place || (halves[1] != 0 && is_plain_memory(search, word))) {
            continue;
        }
        for (size_t i = 0; i < COUNT_OF(halves); i++) {
            if (halves[i] > reach && halves[i] <= REACH_LONGEST && is_plain_memory(search, pointer + halves[i] - 1)) {
                reach = halves[i];
            }
        }
    }
    return reach;
}

/* Whether the search is over. */
static bool arrive(const struct search *search, uintptr_t start, size_t size)
{
    if (search->visit == NULL) {
        return reach_covers_object(search->thread, start, size);
    }
    search->visit(search->context, start, size, SPAN_MAY_READ);
    return false;
}

/* NOLINTNEXTLINE(misc-no-recursion): it is NESTED_LEVELS deep. */
static bool search_struct(struct search *search, uintptr_t start, size_t size, unsigned levels)
{
    /* The last word of each part starts the next, since a packed struct may have a pointer across the two. */
    for (size_t done = 0; done + sizeof(uint64_t) <= size; done += REACH_STRUCT_BYTES - sizeof(uint64_t)) {
        uint8_t padded[NEARBY_BYTES + REACH_STRUCT_BYTES + NEARBY_BYTES] = {0};
        const uint8_t *bytes = padded + NEARBY_BYTES;
        const size_t got =
            read_plain_memory(search, padded + NEARBY_BYTES, start + done, min_u64(size - done, REACH_STRUCT_BYTES));
        for (size_t at = 0; at + sizeof(uint64_t) <= got; at += sizeof(uint32_t)) {
            const uintptr_t pointer = word_at(bytes + at);
            if (is_plain_memory(search, pointer) &&
                (arrive(search, pointer, reach_of(search, bytes + at)) ||
                 (levels > 1 && search_struct(search, pointer, REACH_STRUCT_BYTES, levels - 1)))) {
                return true;
            }
        }
    }
    return false;
}

bool reach_points_to_object(struct thread *thread, uintptr_t start, size_t size)
{
    return search_struct(&(struct search){.thread = thread}, start, min_u64(size, MOST_SEARCHED), NESTED_LEVELS);
}

void reach_visit(struct thread *thread, uintptr_t start, size_t size, span_visitor *visit, void *context)
{
    search_struct(&(struct search){.thread = thread, .visit = visit, .context = context}, start,
                  min_u64(size, MOST_SEARCHED), NESTED_LEVELS);
}

static const char *const call_names[] = {
#define SYSCALL(number, name, ...) [number] = #name,
#include "format/syscalls.def"
#undef SYSCALL
};

void reach_name_call(char *text, size_t room, const struct syscall_call *call)
{
    const uint64_t *args = call->args;
    const char *name = call->number < COUNT_OF(call_names) ? call_names[call->number] : NULL;
    switch (call->number) {
    case SYS_ioctl:
    case SYS_fcntl:
        text_format(text, room, "%s request 0x%lx", name, args[1] & UINT32_MAX);
        break;
    case SYS_arch_prctl:
    case SYS_bpf:
    case SYS_keyctl:
    case SYS_prctl:
    case SYS_ptrace:
        text_format(text, room, "%s request 0x%lx", name, args[0] & UINT32_MAX);
        break;
    case SYS_getsockopt:
    case SYS_setsockopt:
        text_format(text, room, "%s option %u at level %u", name, (unsigned)args[2], (unsigned)args[1]);
        break;
    default:
        if (name != NULL) {
            text_format(text, room, "%s", name);
        } else {
            text_format(text, room, "system call %lu", call->number);
        }
    }
}

void reach_report(const struct syscall_call *call)
{
    /* These three calls return EINVAL for a request that the kernel does not know either. */
    const bool is_unheard_of = call->result == -EINVAL && (call->number == SYS_prctl ||
                                                           call->number == SYS_arch_prctl || call->number == SYS_fcntl);
    if (is_unheard_of || shapes_failed_early(call) || runtime_has(OPTION_WRITES | OPTION_CHANGES) ||
        !runtime_is_recording()) {
        return;
    }
    char name[64];
    reach_name_call(name, sizeof name, call);
    report(GAP_UNKNOWN_CALL,
           "Reads by the kernel may be missing: Ichnaea does not know what %s reads, and its arguments point to or "
           "near a watched object. If you need only writes, use --writes.",
           name);
}
