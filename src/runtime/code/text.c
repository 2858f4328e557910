#include "runtime/code/text.h"

#include "runtime/arch/emit.h"
#include "runtime/base/assertions.h"
#include "runtime/base/lock.h"
#include "runtime/base/maps.h"
#include "runtime/base/module.h"
#include "runtime/base/proc_file.h"
#include "runtime/base/runtime.h"
#include "runtime/base/table.h"
#include "runtime/code/code_memory.h"
#include "runtime/code/decoder.h"
#include "runtime/guard/guard.h"
#include "runtime/guard/pages.h"

#include <fcntl.h>
#include <sys/mman.h>

static _Atomic uint64_t generation;

static bool is_read_only_text(uintptr_t address)
{
    struct mapping mapping;
    if (page_has(address, PAGE_KNOWN) || !maps_find(address, &mapping)) {
        return false;
    }
    if (mapping.is_partial) {
        report(NOTICE_BEHAVIOUR, "A process could not open /proc, so no more of its code was patched. It ran more "
                                 "slowly, and no further probe, call or return could be traced.");
    }
    /* An injected runtime has no file behind it. */
    return (mapping.inode != 0 || runtime_owns(address)) && !mapping.shared &&
           mapping.protection == (PROT_READ | PROT_EXEC);
}

bool text_is_patchable(uintptr_t start, size_t size)
{
    /* The program may call the decoder too, and the runtime must not meet a patch there. */
    return !runtime_may_run(start) && !decoder_owns(start) && is_read_only_text(start) &&
           is_read_only_text(start + size - 1);
}

struct change {
    uintptr_t start;
    const uint8_t *bytes;
    size_t size;
    uint32_t starts;
    bool is_done;
};

/* Writes through `memory`, which is /proc's file of that name, or directly if that is -1. */
static bool write_bytes(int memory, uintptr_t start, const uint8_t *bytes, uint32_t offsets)
{
    /* From the back, so that an instruction is whole by the time that it can start. */
    for (unsigned offset = 32; offset-- > 0;) {
        if ((offsets >> offset & 1U) == 0) {
            continue;
        }
        const uint8_t byte = bytes != NULL ? bytes[offset] : OPCODE_INVALID;
        if (memory < 0) {
            *(volatile uint8_t *)(start + offset) = byte;
        } else if (SYS(pwrite64, memory, &byte, 1, start + offset) != 1) {
            return false;
        }
    }
    threads_synchronise();
    return true;
}

static void write_in_steps(int memory, void *argument)
{
    struct change *change = argument;
    const uint32_t all = (1U << change->size) - 1;
    const uint32_t later_starts = change->starts & all & ~1U;
    generation++;
    change->is_done = write_bytes(memory, change->start, NULL, 1U) &&
                      (later_starts == 0 || write_bytes(memory, change->start, NULL, later_starts)) &&
                      write_bytes(memory, change->start, change->bytes, all & ~later_starts & ~1U) &&
                      write_bytes(memory, change->start, change->bytes, later_starts | 1U);
}

/* A page that is written on its own stays a mapping of its own for good, and each fork has to copy every mapping. So
 * the first write among the pages of one page table opens them all, after which the kernel can merge them again.
 * It keeps within a module, since elsewhere the program's threads change mappings without the runtime lock. */
static struct range pages_to_open(struct range pages)
{
    static struct table opened_before;
    const uintptr_t stretch = pages.start & -HUGE_PAGE_BYTES;
    const struct module *module = module_at(pages.start);
    struct mapping mapping;
    if (module == NULL || !maps_find(pages.start, &mapping) || mapping.protection != (PROT_READ | PROT_EXEC)) {
        return pages;
    }
    const uintptr_t start = max_u64(mapping.start, module->start);
    const uintptr_t end = min_u64(mapping.end, module->end);
    const struct range all = {max_u64(start, stretch), max_u64(min_u64(end, stretch + HUGE_PAGE_BYTES), pages.end)};
    const bool is_first =
        table_get(&opened_before, all.start) == NULL && table_put(&opened_before, all.start, (void *)all.end);
    return is_first && !pages_any(all.start, all.end, PAGE_KNOWN) ? all : pages;
}

static int64_t protect(struct range pages, int protection)
{
    return SYS(mprotect, pages.start, pages.end - pages.start, protection);
}

/* Makes the pages writable, and may widen the range. */
static int64_t open_pages(struct range *pages)
{
    const int writable = PROT_READ | PROT_WRITE | PROT_EXEC;
    const struct range wide = pages_to_open(*pages);
    if (wide.end - wide.start > pages->end - pages->start) {
        if (protect(wide, writable) == 0) {
            *pages = wide;
            return 0;
        }
        /* The call may have failed part of the way. */
        protect(wide, PROT_READ | PROT_EXEC);
    }
    return protect(*pages, writable);
}

bool text_replace(uintptr_t start, const uint8_t *bytes, size_t size, uint32_t starts)
{
    ASSERT(runtime_lock_is_held());
    struct change change = {.start = start, .bytes = bytes, .size = size, .starts = starts};
    if (!threads_synchronise()) {
        return false;
    }
    struct range pages = {page_floor(start), page_ceil(start + size)};
    const int64_t opened = open_pages(&pages);
    if (opened == 0) {
        write_in_steps(-1, &change);
        protect(pages, PROT_READ | PROT_EXEC);
        /* Constants among the code may have become watched since it was patched. */
        guard_protected(pages.start, pages.end, PROT_READ | PROT_EXEC, -1);
    } else if (opened == -EACCES || opened == -EPERM || opened == -ENOMEM) {
        /* MemoryDenyWriteExecute still allows writing through /proc, as debuggers do, and that takes no mapping. */
        proc_file_use("/proc/thread-self/mem", O_WRONLY, write_in_steps, &change);
        if (!change.is_done && opened != -ENOMEM) {
            report(NOTICE_BEHAVIOUR,
                   "A process is not allowed to make its code writable (as under MemoryDenyWriteExecute) or to write "
                   "to /proc/self/mem. Its code is not patched, so it runs much more slowly.");
        }
    }
    return change.is_done;
}

bool text_restore(uintptr_t start, const uint8_t *bytes, size_t size, uint32_t starts)
{
    if (text_replace(start, bytes, size, starts)) {
        return true;
    }
    generation++;
    if (!code_memory_replace(start, bytes, size)) {
        return false;
    }
    guard_mapped(page_floor(start), page_ceil(start + size));
    return true;
}

uint64_t text_generation(void)
{
    return generation;
}
