#include "runtime/watch/freed_accesses.h"

#include "runtime/base/runtime.h"
#include "runtime/code/site.h"
#include "runtime/guard/program_memory.h"
#include "runtime/modules/eh_frame.h"
#include "runtime/modules/libc.h"
#include "runtime/modules/symbols.h"
#include "runtime/objects/access_records.h"
#include "runtime/objects/line_locks.h"
#include "runtime/unwind/walk.h"
#include "runtime/watch/arena.h"
#include "runtime/watch/freed_blocks.h"
#include "runtime/watch/libc_malloc.h"
#include "runtime/watch/sizes.h"

#include <string.h>

#define MOST_FRAMES 16U
#define GLIBC_HELPERS_BYTES 0x8000U
#define SMALLEST_VECTOR 16U
/* How far into its code a string routine has made its first load. */
#define FIRST_LOAD_BY 64U

static struct range libc;
static struct range linker;
static struct range glibc_helpers;
static struct range other_malloc; /* all of a library, such as jemalloc */

/* The allocator may leave the work to its helpers or to libc, as to memset. Those may end in a jump, and then only a
 * wrapper's frame is left to tell. */
bool runs_for_malloc(const struct thread *thread, uintptr_t pc)
{
    struct walk walk;
    bool more = walk_start(&walk, &thread->regs, pc, NULL);
    for (unsigned depth = 0; more && depth < MOST_FRAMES; depth++) {
        if (libc_malloc_holds(walk.pc) || range_holds(other_malloc, walk.pc) || (depth != 0 && runtime_owns(walk.pc))) {
            return true;
        }
        more = range_holds(libc, walk.pc) && !walk.info->rule.is_signal_frame && walk_to_caller(&walk);
    }
    return false;
}

/* A routine that rounds its pointer down keeps the original in one of these. */
static bool has_argument_in(const struct thread *thread, const struct operand *operand, struct range block)
{
    const uint64_t *gpr = thread->regs.gpr;
    const bool is_shift_count = gpr[RCX] - operand_address(operand, &thread->regs) < operand->size;
    const bool is_rounded_up = operand->base == RDI && operand->displacement == 1 - (int64_t)operand->size;
    return (!is_rounded_up && range_holds(block, gpr[RDI])) || range_holds(block, gpr[RSI]) ||
           (operand->base != RDX && range_holds(block, gpr[RDX])) ||
           (operand->base != RCX && is_shift_count && range_holds(block, gpr[RCX]));
}

/* Whether `and $-N, base` stands just before the instruction. */
static bool follows_rounding(uintptr_t pc, uint8_t base)
{
    enum { REX_W = 0x48, WITH_SIGNED_BYTE = 0x83, AND_TO_RAX = 0xe0, LENGTH = 4 };
    uint8_t code[4 * LENGTH] = {0};
    program_read(code, pc - sizeof code, sizeof code);
    for (const uint8_t *at = code; at + LENGTH <= code + sizeof code; at++) {
        if (at[0] == REX_W && at[1] == WITH_SIGNED_BYTE && at[2] == AND_TO_RAX + base && at[3] > INT8_MAX) {
            return true;
        }
    }
    return false;
}

/* Most routines make their first load from their argument as it was given. Any later one may be rounded down. */
static bool may_be_rounded_down(const struct instruction *instruction, uintptr_t loaded)
{
    const uintptr_t pc = instruction->address;
    const struct module *module = loaded % instruction->operands[0].size == 0 ? module_at(pc) : NULL;
    struct frame_entry function;
    return module != NULL && eh_frame_find(&module->frame_index, pc, &function) &&
           (pc - function.start > FIRST_LOAD_BY || follows_rounding(pc, instruction->operands[0].base));
}

/* Whether one of the allocator's own starts in the range. */
static bool has_live_block(struct range range)
{
    uintptr_t at = (range.start + SIZES_GRAIN - 1) & -(uintptr_t)SIZES_GRAIN;
    while (at < range.end && sizes_find(at) == 0) {
        at += SIZES_GRAIN;
    }
    return at < range.end;
}

/* Without SSE4.2, strcmp loads a vector in two halves, the second with movhpd. */
static bool loads_upper_half(const struct instruction *instruction)
{
    static const uint8_t movhpd[] = {0x66, 0x0f, 0x16};
    return memcmp(instruction->bytes, movhpd, sizeof movhpd) == 0;
}

static bool is_in_last_line(uintptr_t address)
{
    return address % PAGE_BYTES >= PAGE_BYTES - LINE_BYTES;
}

bool freed_accesses_in_libc(uintptr_t pc)
{
    return range_holds(libc, pc) || range_holds(linker, pc);
}

/* libc's string routines load whole vectors from around a string, and so from freed neighbours. The register that
 * addresses such a load still points into the string, unless it was rounded down to a vector's size, or at a page's end
 * to a line's or the page's. */
static bool looks_around_other_block(const struct thread *thread, const struct instruction *instruction,
                                     const struct access *access)
{
    const struct operand *operand = &instruction->operands[0];
    if ((access->flags & ACCESS_WRITE) != 0 || !freed_accesses_in_libc(instruction->address) ||
        instruction->form == FORM_STRING || (operand->size < SMALLEST_VECTOR && !loads_upper_half(instruction))) {
        return false;
    }
    const struct range block = freed_blocks_extent(access->object);
    const uintptr_t loaded = operand_address(operand, &thread->regs);
    const uintptr_t pointer = loaded - (uintptr_t)operand->displacement;
    const bool is_outside = pointer < block.start || pointer > block.end;
    /* A loop that runs on from an earlier line has rounded nothing down, and other registers may hold its limit. */
    const bool ends_page = is_in_last_line(loaded) && (is_in_last_line(pointer) || pointer % PAGE_BYTES == 0);
    const bool is_in_tail = loaded > block.start && loaded + operand->size > block.end;
    /* jemalloc packs blocks so closely that a pointer may be rounded down to the very start of another. */
    if (loaded == block.start && has_live_block((struct range){block.end, loaded + operand->size}) &&
        may_be_rounded_down(instruction, loaded)) {
        const uint64_t *gpr = thread->regs.gpr;
        return (operand->base == RDI || !range_holds(block, gpr[RDI])) &&
               (operand->base == RSI || !range_holds(block, gpr[RSI]));
    }
    if (!(ends_page || is_in_tail) || !may_be_rounded_down(instruction, loaded)) {
        return is_outside;
    }
    return is_in_tail || !has_argument_in(thread, operand, block);
}

bool freed_accesses_in_malloc(const struct thread *thread)
{
    struct walk walk;
    bool more = thread->site == SITE_INDEX_HEAP && walk_start(&walk, &thread->regs, thread->regs.rip, NULL);
    while (more && runtime_owns(walk.pc)) {
        more = walk_to_caller(&walk);
    }
    return more && range_holds(other_malloc, walk.pc);
}

/* Code that the allocator shares with others, such as memset, lies elsewhere in libc than its own helpers do. */
static void note_work_for_malloc(struct site *site)
{
    const uintptr_t address = site_address(site);
    if (!site->is_allocators &&
        (range_holds(glibc_helpers, address) || libc_malloc_holds(address) || range_holds(other_malloc, address))) {
        site->is_allocators = true;
        site->is_out_of_date = site->patch != NULL;
    }
}

static bool is_misuse(const struct thread *thread, const struct access *access)
{
    struct object *object = (struct object *)access->object;
    const bool is_allocators = (object->traits & BLOCK_IS_POOLED) != 0 || !arena_has_block(object->address);
    if (thread->heap.pool_depth != 0 && is_allocators) {
        /* After a reset no list of free blocks leads here, so the pool is laying out something new, such as a header.
         */
        if ((access->flags & ACCESS_WRITE) != 0 && (object->traits & BLOCK_WAS_RESET) != 0) {
            object->traits |= BLOCK_IS_RETAKEN;
        }
        return false;
    }
    if ((object->traits & BLOCK_IS_RETAKEN) != 0 || access->via == SYS_madvise) {
        return false;
    }
    if (access->via != ACCESS_VIA_CPU || thread->site < SITE_INDEX_FIRST) {
        return true;
    }
    struct site *site = site_by_index(thread->site);
    if (is_allocators && (site->is_allocators || runs_for_malloc(thread, site_address(site)))) {
        note_work_for_malloc(site);
        return false;
    }
    return !looks_around_other_block(thread, &site->instruction, access);
}

void freed_accesses_start(const struct module *home)
{
    const struct module *library = libc_module();
    if (library != NULL) {
        libc = library->libc_code;
        libc_malloc_find(library);
    }
    if (library != NULL && library->libc == LIBC_GLIBC && libc_malloc.hull.end != 0) {
        glibc_helpers =
            (struct range){max_u64(libc.start, libc_malloc.hull.start - GLIBC_HELPERS_BYTES), libc_malloc.hull.start};
    }
    const struct module *loader = symbol_definer(modules_first(), "__tls_get_addr");
    if (loader != NULL && loader != modules_first()) {
        linker = (struct range){loader->start, loader->end};
    }
    other_malloc = home != NULL && home != library ? (struct range){home->start, home->end} : (struct range){0};
    misuse_test = is_misuse;
}
