#include "runtime/modules/eh_frame.h"

#include "runtime/guard/program_memory.h"

#include <dwarf.h>

#define INDEX_ENCODING (DW_EH_PE_datarel | DW_EH_PE_sdata4)

uint64_t read_fixed(struct reader *reader, size_t size)
{
    uint64_t value = 0;
    if (reader->at > reader->end || size > reader->end - reader->at || program_read(&value, reader->at, size) != size) {
        reader->failed = true;
        return 0;
    }
    reader->at += size;
    return value;
}

static uint64_t read_leb(struct reader *reader, bool is_signed)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64;) {
        const uint64_t byte = read_fixed(reader, 1);
        value |= (byte & 0x7fU) << shift;
        shift += 7;
        if ((byte & 0x80U) == 0) {
            return is_signed && (byte & 0x40U) != 0 && shift < 64 ? value | UINT64_MAX << shift : value;
        }
    }
    return value;
}

uint64_t read_uleb(struct reader *reader)
{
    return read_leb(reader, false);
}

int64_t read_sleb(struct reader *reader)
{
    return (int64_t)read_leb(reader, true);
}

uint64_t read_encoded(struct reader *reader, uint8_t encoding)
{
    const uint64_t base = (encoding & 0x70U) == DW_EH_PE_pcrel ? reader->at : 0;
    switch (encoding & 0x0fU) {
    case DW_EH_PE_uleb128:
        return base + read_uleb(reader);
    case DW_EH_PE_sleb128:
        return base + (uint64_t)read_sleb(reader);
    case DW_EH_PE_udata2:
        return base + read_fixed(reader, 2);
    case DW_EH_PE_sdata2:
        return base + (uint64_t)(int16_t)read_fixed(reader, 2);
    case DW_EH_PE_udata4:
        return base + read_fixed(reader, 4);
    case DW_EH_PE_sdata4:
        return base + (uint64_t)(int32_t)read_fixed(reader, 4);
    default:
        return base + read_fixed(reader, 8);
    }
}

static uintptr_t search_index(uintptr_t index, uintptr_t pc)
{
    struct reader reader = {.at = index, .end = UINTPTR_MAX};
    const uint64_t version = read_fixed(&reader, 1);
    const uint8_t pointer_encoding = (uint8_t)read_fixed(&reader, 1);
    const uint8_t count_encoding = (uint8_t)read_fixed(&reader, 1);
    if (version != 1 || read_fixed(&reader, 1) != INDEX_ENCODING) {
        return 0;
    }
    read_encoded(&reader, pointer_encoding);
    uint64_t high = read_encoded(&reader, count_encoding);
    uintptr_t found = 0;
    for (uint64_t low = 0; low < high;) {
        const uint64_t middle = low + (high - low) / 2;
        int32_t row[2];
        if (program_read(row, reader.at + middle * sizeof row, sizeof row) != sizeof row) {
            return 0;
        }
        if (index + (uintptr_t)(intptr_t)row[0] <= pc) {
            found = index + (uintptr_t)(intptr_t)row[1];
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return found;
}

static struct reader open_record(uintptr_t address)
{
    struct reader reader = {.at = address, .end = UINTPTR_MAX};
    const uint64_t length = read_fixed(&reader, 4);
    reader.end = reader.at + length;
    return reader;
}

/* Reads a CIE. Returns whether the entries that share it carry augmentation data. */
static bool read_common_part(uintptr_t address, struct frame_entry *entry)
{
    struct reader reader = open_record(address);
    read_fixed(&reader, 4);
    const uint64_t version = read_fixed(&reader, 1);
    struct reader letters = reader;
    while (read_fixed(&reader, 1) != 0) {
    }
    entry->code_factor = read_uleb(&reader);
    entry->data_factor = read_sleb(&reader);
    entry->return_column = version == 1 ? read_fixed(&reader, 1) : read_uleb(&reader);
    entry->common_program = reader;
    if (read_fixed(&letters, 1) != 'z') {
        return false;
    }
    const uint64_t data_size = read_uleb(&reader);
    entry->common_program.at = reader.at + data_size;
    for (uint64_t letter = read_fixed(&letters, 1); letter != 0; letter = read_fixed(&letters, 1)) {
        if (letter == 'R') {
            entry->encoding = (uint8_t)read_fixed(&reader, 1);
        } else if (letter == 'P') {
            read_encoded(&reader, (uint8_t)read_fixed(&reader, 1));
        } else if (letter == 'L') {
            read_fixed(&reader, 1);
        } else if (letter == 'S') {
            entry->is_signal_frame = true;
        }
    }
    return true;
}

static bool read_entry(uintptr_t address, uintptr_t pc, struct frame_entry *entry)
{
    if (address == 0) {
        return false;
    }
    *entry = (struct frame_entry){0};
    struct reader reader = open_record(address);
    const uintptr_t pointer_field = reader.at;
    const bool augmented = read_common_part(pointer_field - read_fixed(&reader, 4), entry);
    entry->start = read_encoded(&reader, entry->encoding);
    entry->end = entry->start + read_encoded(&reader, entry->encoding & 0x0fU);
    if (augmented) {
        const uint64_t data_size = read_uleb(&reader);
        reader.at += data_size;
    }
    entry->program = reader;
    return !reader.failed && !entry->common_program.failed && pc >= entry->start && pc < entry->end;
}

static bool find_described(const struct description *description, uintptr_t bias, uintptr_t pc,
                           struct frame_entry *entry)
{
    const struct described_function *function = described_function_at(
        description_list(description, description->functions), description->functions.count, pc - bias);
    if (function == NULL || function->kind == RULES_IN_EH_FRAME) {
        return function != NULL && read_entry(bias + function->rules, pc, entry);
    }
    const uintptr_t program = (uintptr_t)description_list(description, description->programs) + function->rules;
    *entry = (struct frame_entry){.start = bias + function->start,
                                  .end = bias + function->start + function->size,
                                  .code_factor = 1,
                                  .data_factor = DERIVED_DATA_FACTOR,
                                  .return_column = DERIVED_RETURN_COLUMN,
                                  .is_signal_frame = function->kind == RULES_SIGNAL_RETURN,
                                  .is_derived = true,
                                  .program = {.at = program, .end = program + function->rules_size}};
    return true;
}

bool eh_frame_find(const struct frame_index *index, uintptr_t pc, struct frame_entry *entry)
{
    const struct description *description = index->description;
    return (index->header != 0 && read_entry(search_index(index->header, pc), pc, entry)) ||
           (description != NULL && find_described(description, index->bias, pc, entry));
}
