/* From 1.2.1 on, a block lies in a slot of a group of equal slots. The group and its record point to one another. */
#include "runtime/watch/musl_slots.h"

#include "runtime/arch/sys.h"
#include "runtime/guard/program_memory.h"

#define UNIT 16U
#define INDEX_BITS 5U
/* A slot with this many spare bytes, or more, keeps their number at its end. */
#define SPARE_IS_AT_END 5U

struct block_header {
    uint32_t long_offset;
    uint8_t has_long_offset;
    uint8_t index_and_spare;
    uint16_t offset; /* in units, from the group's first slot */
};

struct group_record {
    uintptr_t links[2];
    uintptr_t group;
    uint32_t available; /* a bit for each slot */
    uint32_t freed;
    uint64_t last_index : INDEX_BITS;
    uint64_t is_freeable : 1;
    uint64_t size_class : 6;
    uint64_t pages : 52;
};

static size_t slot_size(const struct group_record *record)
{
    static const uint16_t units[] = {1,    2,    3,    4,    5,    6,    7,    8,    9,    10,   12,   15,
                                     18,   20,   25,   31,   36,   42,   50,   63,   72,   84,   102,  127,
                                     146,  170,  204,  255,  292,  340,  409,  511,  584,  682,  818,  1023,
                                     1169, 1364, 1637, 2047, 2340, 2730, 3276, 4095, 4680, 5460, 6552, 8191};
    if (record->last_index == 0 && record->pages != 0) {
        return (size_t)record->pages * PAGE_BYTES - UNIT;
    }
    return record->size_class < COUNT_OF(units) ? (size_t)units[record->size_class] * UNIT : 0;
}

size_t musl_block_size(uintptr_t address)
{
    struct block_header header;
    if (address % UNIT != 0 || program_read(&header, address - sizeof header, sizeof header) != sizeof header) {
        return 0;
    }
    const uintptr_t slots =
        address - (uintptr_t)(header.has_long_offset != 0 ? header.long_offset : header.offset) * UNIT;
    const unsigned index = header.index_and_spare % (1U << INDEX_BITS);
    uint64_t place = 0;
    struct group_record record;
    if (!program_load(slots - UNIT, &place) || program_read(&record, place, sizeof record) != sizeof record ||
        record.group != slots - UNIT || index > record.last_index ||
        ((record.available | record.freed) >> index & 1U) != 0) {
        return 0;
    }
    const uintptr_t start = slots + index * slot_size(&record);
    const uintptr_t end = start + slot_size(&record) - MUSL_HEADER_BYTES;
    uint32_t spare = header.index_and_spare >> INDEX_BITS;
    if (spare >= SPARE_IS_AT_END) {
        program_read(&spare, end - sizeof spare, sizeof spare);
    }
    return address >= start && address + spare <= end ? end - spare - address : 0;
}
