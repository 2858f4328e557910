#include "runtime/watch/regions.h"

#include "runtime/base/maps.h"
#include "runtime/base/module.h"
#include "runtime/base/runtime.h"
#include "runtime/guard/pages.h"
#include "runtime/guard/program_memory.h"
#include "runtime/objects/classes.h"
#include "runtime/objects/registry.h"
#include "runtime/unwind/stacks.h"
#include "runtime/watch/allocator.h"
#include "runtime/watch/freed_accesses.h"

#include <sys/mman.h>

#define STACK_BYTES (2U << 20)
#define LARGEST_MAPPING (1U << 30)

static const struct class_meta *_Atomic mapping_class;

/* A stack grows without a system call, by copying its lowest page's protection, which must therefore not be a guarded
 * one. Where there is no stack, the load just fails. */
void regions_grow_stack_past(uintptr_t address)
{
    const uintptr_t below = page_floor(address) - sizeof(uint64_t);
    struct mapping mapping;
    uint64_t unused;
    if (!page_has(below, PAGE_KNOWN) && !maps_find(below, &mapping) && program_load(below, &unused)) {
        maps_changed(0, USER_ADDRESS_END);
    }
}

static void watch(struct thread *thread, struct range range, const struct class_meta *class, uint32_t stack)
{
    if (range.end - range.start > LARGEST_MAPPING) {
        report(GAP_NOT_ARMED, "A mapping of over 1 GiB at 0x%lx was not watched; watch a part of it by its address.",
               range.start);
        return;
    }
    const struct object wanted = {.address = range.start, .size = (uint32_t)(range.end - range.start), .class = class};
    registry_watch_or_report(thread, &wanted, stack);
}

static void watch_stack(struct thread *thread, const struct class_meta *class)
{
    const uintptr_t in_use = page_floor(thread->regs.gpr[RSP]);
    struct mapping mapping;
    uintptr_t end = in_use;
    /* Another watch may have split the mapping. */
    while (maps_find(end, &mapping) && mapping.inode == 0 && (mapping.protection & PROT_EXEC) == 0 &&
           module_at(end) == NULL && (mapping.protection != PROT_READ || page_has(end, PAGE_KNOWN))) {
        end = mapping.end;
    }
    if (end == in_use && maps_find(end, &mapping)) {
        end = mapping.end;
    }
    for (size_t size = STACK_BYTES; size >= PAGE_BYTES; size /= 2) {
        regions_grow_stack_past(in_use - size);
        if (maps_find(in_use - size - PAGE_BYTES, &mapping)) {
            watch(thread, (struct range){in_use - size, end}, class, 0);
            return;
        }
    }
    report(GAP_NOT_ARMED, "The stack was not watched, since it could not grow; raise `ulimit -s`.");
}

/* The first range from `start` on that has no such object yet. It may be empty. */
static struct range next_unwatched(uintptr_t start, uintptr_t end)
{
    struct range range = {start, end};
    FOR_EACH_OBJECT (index, start, end - start) {
        const struct object *object = object_at(index);
        if (object->class == mapping_class && object->address <= start) {
            return (struct range){object_end(object), object_end(object)};
        }
        range.end = object->class == mapping_class ? min_u64(range.end, object->address) : range.end;
    }
    return range;
}

void regions_mapped(struct thread *thread, uintptr_t start, uintptr_t end, uintptr_t pc)
{
    /* The allocator's memory is watched block by block. In musl nothing else moves the break. */
    if (runs_for_malloc(thread, pc) ||
        (allocator.is_musl && thread->regs.gpr[RAX] == SYS_brk && module_is_libc_code(pc))) {
        return;
    }
    const uint32_t stack = stack_capture(thread, pc)->id;
    struct mapping mapping;
    while (mapping_class != NULL && !runtime.ended && start < end && maps_find(start, &mapping)) {
        const struct range range = next_unwatched(start, min_u64(end, mapping.end));
        if (range.start < range.end && !mapping.shared && (mapping.protection & PROT_WRITE) != 0 &&
            module_at(range.start) == NULL) {
            watch(thread, range, mapping_class, stack);
        }
        start = range.end;
    }
}

void regions_add(struct thread *thread, const struct plan_item *item)
{
    const struct class_meta *class = meta_by_id(META_CLASS, item->id);
    if (item->kind == PLAN_MAPPINGS) {
        mapping_class = class;
    } else if (class != NULL) {
        watch_stack(thread, class);
    }
}

bool regions_are_watched(void)
{
    return mapping_class != NULL;
}
