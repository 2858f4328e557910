#include "runtime/code/draft.h"

#include "runtime/arch/emit.h"
#include "runtime/base/runtime.h"
#include "runtime/base/table.h"
#include "runtime/code/site.h"

#include <string.h>

#define DISPLACEMENT_BYTES 4
#define MAPPINGS_TO_TRY 48
#define PLACES_TO_TRY 20000
#define STACK_ROOM ((uintptr_t)512 << 20)

/* The values that one byte of the displacement may take, best first. */
struct choices {
    unsigned count;
    uint8_t values[256];
    bool allows[256];
};

struct search {
    struct draft *draft;
    struct choices bytes[DISPLACEMENT_BYTES];
    uintptr_t origin; /* the end of the jump */
    unsigned start;
    bool may_map;
    int tries_left;
    int32_t found;
};

static bool starts_instruction(const struct patch *patch, unsigned offset)
{
    for (unsigned i = 1; i < patch->site_count; i++) {
        if (site_address(patch->sites[i]) == patch->start + offset) {
            return true;
        }
    }
    return false;
}

static void add_choice(struct choices *choices, uint8_t value)
{
    choices->values[choices->count++] = value;
    choices->allows[value] = true;
}

static void list_choices(const struct patch *patch, unsigned offset, bool is_sign, struct choices *choices)
{
    if (offset >= patch->size) {
        add_choice(choices, patch->original[offset]);
        return;
    }
    /* Far below the code is out of everything's way. A program in the low 2 GiB has to go far above. */
    const bool trap = starts_instruction(patch, offset);
    const uint8_t first = patch->start >> 32 != 0 ? 0xe8 : 0x70;
    for (unsigned i = 0; i < 256; i++) {
        const uint8_t value = (uint8_t)(is_sign ? first - i : i);
        if (!trap || opcode_is_invalid(value)) {
            add_choice(choices, value);
        }
    }
}

/* A page there would stop the main stack from growing. */
static bool is_below_stack(uintptr_t pad)
{
    /* Nothing grows past the first file that was mapped, which holds this variable. */
    extern void *stack_end __asm__("__libc_stack_end");
    return runtime.stack_end - pad < STACK_ROOM && pad > (uintptr_t)&stack_end + (16U << 20);
}

/* Gives up on the low byte at once where there is no page. Searches start at different values, as the first are soon
 * taken. */
static bool try_low_bytes(struct search *search, uint32_t upper)
{
    const struct draft *draft = search->draft;
    const struct choices *low = &search->bytes[0];
    for (unsigned i = 0; i < low->count && search->tries_left > 0; i++) {
        const int32_t displacement = (int32_t)(upper | low->values[(i + search->start) % low->count]);
        const uintptr_t pad = search->origin + (uintptr_t)(intptr_t)displacement;
        search->tries_left--;
        if (!is_below_stack(pad) && code_space_place_pad(pad, draft->stub, draft->patch.start, search->may_map)) {
            search->found = displacement;
            return true;
        }
        if (!code_space_has_pads_at(pad)) {
            search->tries_left -= search->may_map ? PLACES_TO_TRY / MAPPINGS_TO_TRY : 0;
            break;
        }
    }
    return false;
}

/* Leaves out the bytes before `first_byte`. */
static bool allows(const struct search *search, int64_t displacement, unsigned first_byte)
{
    bool allowed = fits_32(displacement);
    for (unsigned i = first_byte; allowed && i < DISPLACEMENT_BYTES; i++) {
        allowed = search->bytes[i].allows[(uint8_t)(displacement >> 8 * i)];
    }
    return allowed;
}

static bool find_pad_in_old_page(struct search *search)
{
    search->start = (uint16_t)hash_mix(0, search->origin);
    search->tries_left = PLACES_TO_TRY;
    for (const struct pad_page *page = code_space_newest_pad_page(); page != NULL; page = page->older) {
        const int64_t first = (int64_t)(page->address - search->origin);
        const int64_t last = first + (int64_t)PAGE_BYTES - 1;
        if (!allows(search, first, 2) && !allows(search, last, 2)) {
            continue;
        }
        const unsigned rows = (unsigned)((last >> 8) - (first >> 8) + 1);
        for (unsigned i = 0; i < rows; i++) {
            const int64_t upper = (first & -256) + (int64_t)((i + search->start) % rows) * 256;
            if (allows(search, upper, 1) && try_low_bytes(search, (uint32_t)upper)) {
                return true;
            }
        }
    }
    return false;
}

/* A free byte is tried at a few values only, the first of which aim at the same pages from nearby code. */
static unsigned worth_trying(const struct choices *choices, unsigned most)
{
    return choices->count == 256 ? most : choices->count;
}

static bool find_pad_in_new_page(struct search *search)
{
    const struct choices *bytes = search->bytes;
    search->start = 0;
    search->may_map = true;
    search->tries_left = PLACES_TO_TRY;
    for (unsigned third = 0; third < worth_trying(&bytes[2], 4); third++) {
        const uint8_t middle = (uint8_t)(bytes[2].values[third] - (bytes[2].count == 256 ? search->origin >> 16 : 0));
        for (unsigned top = 0; top < worth_trying(&bytes[3], 24); top++) {
            if (try_low_bytes(search, (uint32_t)bytes[3].values[top] << 24 | (uint32_t)middle << 16 |
                                          (uint32_t)bytes[1].values[0] << 8)) {
                return true;
            }
        }
    }
    return false;
}

bool draft_jump(struct draft *draft, unsigned prefixes)
{
    struct patch *patch = &draft->patch;
    struct search search = {.draft = draft, .origin = patch->start + prefixes + JUMP_SIZE};
    for (unsigned i = 0; i < DISPLACEMENT_BYTES; i++) {
        list_choices(patch, prefixes + 1 + i, i == DISPLACEMENT_BYTES - 1, &search.bytes[i]);
    }
    const int64_t direct = (int64_t)(draft->stub - search.origin);
    if (allows(&search, direct, 0)) {
        search.found = (int32_t)direct;
    } else if (!find_pad_in_old_page(&search) && !find_pad_in_new_page(&search)) {
        return false;
    }
    memset(patch->bytes, PREFIX_DS, prefixes);
    patch->bytes[prefixes] = OPCODE_JUMP;
    memcpy(&patch->bytes[prefixes + 1], &search.found, sizeof search.found);
    return true;
}
