#include "runtime/code/code_space.h"

#include "runtime/arch/emit.h"
#include "runtime/arch/sys.h"
#include "runtime/base/memory.h"
#include "runtime/base/table.h"
#include "runtime/code/code_memory.h"

#include <sys/mman.h>

#define REGION_SIZE ((size_t)256 << 10)
#define REGION_ORIGINS (REGION_SIZE / 4)

struct region {
    uintptr_t start;
    size_t used;
    _Atomic size_t origin_count;
    struct region *next;
    struct stub_origin origins[REGION_ORIGINS];
};

static struct region *_Atomic regions;
static struct table pad_pages;
static struct table pads;
static struct pad_page *newest_pad_page;
/* Stands for each page that cannot be had, so that it is tried once. */
static struct pad_page unavailable;

uintptr_t code_space_reserve(uintptr_t near)
{
    struct region *region = regions;
    while (region != NULL &&
           (region->start - near + MEMORY_NEAR > 2 * MEMORY_NEAR || region->used + STUB_MAX > REGION_SIZE)) {
        region = region->next;
    }
    if (region == NULL) {
        const uintptr_t start = memory_reserve_near(near, REGION_SIZE);
        region = start != 0 && code_memory_prepare(start, REGION_SIZE) ? memory_map(sizeof *region) : NULL;
        if (region == NULL) {
            return 0;
        }
        region->start = start;
        region->next = regions;
        regions = region;
    }
    return region->start + region->used;
}

static struct region *region_of(uintptr_t address)
{
    struct region *region = regions;
    while (region != NULL && address - region->start >= REGION_SIZE) {
        region = region->next;
    }
    return region;
}

bool code_space_commit(uintptr_t stub, const uint8_t *code, size_t size, const struct stub_origin *origins,
                       size_t origin_count)
{
    struct region *region = region_of(stub);
    if (!code_memory_write(stub, code, size)) {
        return false;
    }
    /* Each origin uses up at least four bytes, so that the region fills before its array of origins does. */
    region->used += (max_u64(size, 4 * origin_count) + 15) & ~(size_t)15;
    for (size_t i = 0; i < origin_count; i++) {
        region->origins[region->origin_count] = origins[i];
        region->origin_count++;
    }
    return true;
}

static struct pad_page *pad_page_at(uintptr_t address, bool may_map)
{
    struct pad_page *page = table_get(&pad_pages, address);
    if (page == NULL && may_map) {
        page = memory_reserve_at(address, PAGE_BYTES) && code_memory_prepare(address, PAGE_BYTES)
                   ? memory_take(sizeof *page)
                   : &unavailable;
        table_put(&pad_pages, address, page);
        if (page != NULL && page != &unavailable) {
            page->address = address;
            page->older = newest_pad_page;
            newest_pad_page = page;
        }
    }
    return page != &unavailable ? page : NULL;
}

static uint64_t *taken_word(uintptr_t address, bool may_map)
{
    struct pad_page *page = pad_page_at(page_floor(address), may_map);
    return page != NULL ? &page->taken[address % PAGE_BYTES / 64] : NULL;
}

bool code_space_place_pad(uintptr_t pad, uintptr_t stub, uintptr_t original, bool may_map)
{
    if (pad < 16 * MEBIBYTE || pad >= USER_ADDRESS_END || !fits_32((int64_t)(stub - pad - JUMP_SIZE))) {
        return false;
    }
    for (uintptr_t at = pad; at < pad + JUMP_SIZE; at++) {
        const uint64_t *word = taken_word(at, may_map);
        if (word == NULL || (*word >> at % 64 & 1U) != 0) {
            return false;
        }
    }
    for (uintptr_t at = pad; at < pad + JUMP_SIZE; at++) {
        *taken_word(at, false) |= UINT64_C(1) << at % 64;
    }
    uint8_t jump[JUMP_SIZE];
    struct emitter emitter = emitter_for(jump, pad);
    emit_jump(&emitter, stub);
    return code_memory_write(pad, jump, sizeof jump) && table_put(&pads, pad, (void *)original);
}

const struct pad_page *code_space_newest_pad_page(void)
{
    return newest_pad_page;
}

bool code_space_has_pads_at(uintptr_t address)
{
    return page_floor(address) != 0 && pad_page_at(page_floor(address), false) != NULL;
}

bool code_space_find(uintptr_t address, struct stub_origin *origin)
{
    const struct region *region = region_of(address);
    if (region == NULL) {
        *origin = (struct stub_origin){.at = address,
                                       .spilled_register = NO_GPR,
                                       .original = address != 0 ? (uintptr_t)table_get(&pads, address) : 0};
        return origin->original != 0;
    }
    size_t low = 0;
    for (size_t high = region->origin_count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (region->origins[middle].at <= address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    if (low != 0) {
        *origin = region->origins[low - 1];
    }
    return low != 0;
}
