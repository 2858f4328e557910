#include "runtime/patch/text.h"

#include "runtime/core/maps.h"
#include "runtime/core/runtime.h"
#include "runtime/guard/guard.h"
#include "runtime/guard/pages.h"
#include "runtime/unwind/modules.h"
#include "runtime/x86/emit.h"

#include <linux/membarrier.h>
#include <sys/mman.h>

static _Atomic uint64_t generation;

static bool is_read_only_text(uintptr_t address)
{
    struct mapping mapping;
    return !page_has(address, PAGE_KNOWN) && maps_find(address, &mapping) && mapping.inode != 0 && !mapping.shared &&
           mapping.protection == (PROT_READ | PROT_EXEC);
}

/* The program may call the decoder too, and the runtime must not meet a patch there. */
static bool is_decoder(uintptr_t address)
{
    const struct module *module = module_at(address);
    return module != NULL && module->is_ours && !runtime_owns(address);
}

bool text_is_patchable(uintptr_t start, size_t size)
{
    return !runtime_may_run(start) && !is_decoder(start) && is_read_only_text(start) &&
           is_read_only_text(start + size - 1);
}

/* Makes every other thread fetch its instructions anew. */
static bool synchronise(void)
{
    if (!runtime_is_threaded() || SYS(membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE) == 0) {
        return true;
    }
    return SYS(membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE) == 0 &&
           SYS(membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE) == 0;
}

static void write_bytes(volatile uint8_t *code, const uint8_t *bytes, uint32_t offsets)
{
    /* From the back, so that an instruction is whole by the time that it can start. */
    for (unsigned offset = 32; offset-- > 0;) {
        if ((offsets >> offset & 1U) != 0) {
            code[offset] = bytes != NULL ? bytes[offset] : OPCODE_INVALID;
        }
    }
    synchronise();
}

bool text_replace(uintptr_t start, const uint8_t *bytes, size_t size, uint32_t starts)
{
    const uintptr_t pages = page_floor(start);
    const size_t pages_size = page_ceil(start + size) - pages;
    if (!synchronise() || SYS(mprotect, pages, pages_size, PROT_READ | PROT_WRITE | PROT_EXEC) != 0) {
        return false;
    }
    volatile uint8_t *code = (volatile uint8_t *)start;
    const uint32_t all = (1U << size) - 1;
    generation++;
    write_bytes(code, NULL, 1U);
    if ((starts & all & ~1U) != 0) {
        write_bytes(code, NULL, starts & all & ~1U);
    }
    write_bytes(code, bytes, all & ~starts & ~1U);
    write_bytes(code, bytes, (starts & all) | 1U);
    SYS(mprotect, pages, pages_size, PROT_READ | PROT_EXEC);
    /* Constants among the code may have become watched since it was patched. */
    guard_protected(pages, pages + pages_size, PROT_READ | PROT_EXEC, -1);
    return true;
}

uint64_t text_generation(void)
{
    return generation;
}
