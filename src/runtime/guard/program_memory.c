#include "runtime/guard/program_memory.h"

#include "runtime/arch/span.h"
#include "runtime/guard/views.h"

#include <string.h>
#include <sys/mman.h>

/* Where the runtime finds the range's first page, until mirror_leave. Opening the range now saves a fault. */
static uintptr_t reach(uintptr_t start, size_t size, int protection)
{
    struct thread *thread = thread_self();
    const intptr_t distance = mirror_enter(thread, MIRROR_USE_COPY, start, 1);
    if (distance == 0 && mprotect_is_in_the_way(page_find(start), protection == PROT_WRITE)) {
        thread->guard.is_open = true;
        mprotect_open_range(thread, start, size);
    }
    return start + (uintptr_t)distance;
}

static bool needs_reaching(uintptr_t address)
{
    return guard_key_bits == 0 && page_has(address, PAGE_GUARDED);
}

static size_t copy_by_page(char *own, uintptr_t program, size_t size, int protection)
{
    size_t done = 0;
    for (bool whole = true; whole && done < size;) {
        const uintptr_t start = program + done;
        const size_t wanted = min_u64(size - done, PAGE_BYTES - start % PAGE_BYTES);
        const bool is_guarded = needs_reaching(start);
        void *at = (void *)(is_guarded ? reach(start, size - done, protection) : start);
        const size_t got =
            protection == PROT_READ ? safe_copy(own + done, at, wanted) : safe_copy(at, own + done, wanted);
        if (is_guarded) {
            mirror_leave(thread_self(), MIRROR_USE_COPY);
        }
        whole = got == wanted;
        done += got;
    }
    return done;
}

size_t program_read(void *to, uintptr_t from, size_t size)
{
    ASSERT(guard_is_open());
    return likely(guard_key_bits != 0) ? safe_copy(to, (const void *)from, size)
                                       : copy_by_page(to, from, size, PROT_READ);
}

size_t program_write(uintptr_t to, const void *from, size_t size)
{
    ASSERT(guard_is_open());
    return likely(guard_key_bits != 0) ? safe_copy((void *)to, from, size)
                                       : copy_by_page((char *)from, to, size, PROT_WRITE);
}

bool program_load(uintptr_t from, uint64_t *word)
{
    uint64_t value;
    if (program_read(&value, from, sizeof value) != sizeof value) {
        return false;
    }
    *word = value;
    return true;
}

size_t program_string_size(uintptr_t string, size_t limit)
{
    /* An aligned part never reaches into a page that the string does not. */
    char part[64];
    for (size_t size = 0; size < limit;) {
        const size_t wanted = min_u64(limit - size, sizeof part - (string + size) % sizeof part);
        const size_t got = program_read(part, string + size, wanted);
        for (size_t i = 0; i < got; i++) {
            if (part[i] == '\0') {
                return size + i + 1;
            }
        }
        size += got;
        limit = got == wanted ? limit : size;
    }
    return limit;
}

char *program_read_string(char *to, uintptr_t from, size_t room)
{
    to[program_read(to, from, program_string_size(from, room - 1))] = '\0';
    return to;
}

bool program_store(uintptr_t to, const void *from, size_t size)
{
    ASSERT(guard_is_open());
    const bool is_in_one_page = to % PAGE_BYTES + size <= PAGE_BYTES;
    const bool stored = safe_store(is_in_one_page && needs_reaching(to) ? reach(to, size, PROT_WRITE) : to, from, size);
    mirror_leave(thread_self(), MIRROR_USE_COPY);
    return stored;
}

void program_update_bits(uintptr_t address, uint32_t kept, uint32_t set)
{
    struct thread *thread = thread_self();
    const struct view view = guard_acquire(thread, address, sizeof(uint32_t), SPAN_READ | SPAN_WRITE);
    _Atomic uint32_t *word = (_Atomic uint32_t *)view_address(view, address);
    for (uint32_t old = *word; !atomic_compare_exchange_weak(word, &old, (old & kept) | set);) {
    }
    guard_release(thread);
}

void program_copy(uintptr_t to, uintptr_t from, size_t size)
{
    guard_acquire_in_place(thread_self(), to, size);
    program_read((void *)to, from, size);
}

void program_zero(uintptr_t start, size_t size)
{
    guard_acquire_in_place(thread_self(), start, size);
    memset((void *)start, 0, size);
}

bool program_access_fails(struct kernel_context *context)
{
    const bool is_ours = safe_memory_has(context->rip);
    context->rip = is_ours ? (uintptr_t)safe_failed : context->rip;
    return is_ours;
}
