#include "symbols/entry_location.h"

#include "symbols/abi.h"
#include "symbols/location_list.h"

#define WORD 8U

/* DWARF's numbers. */
enum { RDX = 1, RCX = 2, RSI = 4, RDI = 5, RBP = 6, RSP = 7, R8 = 8, R9 = 9, XMM0 = 17 };

/* Maps a DWARF register to an argument register. Any other is unknown, since only the function itself can have filled
 * it. */
static struct word_source argument_register(uint64_t number)
{
    static const uint8_t integers[ABI_INTEGER_REGISTERS] = {RDI, RSI, RDX, RCX, R8, R9};
    for (size_t i = 0; i < G_N_ELEMENTS(integers); i++) {
        if (integers[i] == number) {
            return word_in(AREA_INTEGER, i);
        }
    }
    return number - XMM0 < ABI_VECTOR_REGISTERS ? word_in(AREA_VECTOR, 2 * (number - XMM0))
                                                : (struct word_source){.origin = WORD_UNKNOWN};
}

/* How far above the frame base the stack's arguments start. False if that depends on the frame's size. */
static bool find_arguments(Dwarf_Die *function, int64_t *offset)
{
    Dwarf_Attribute base;
    Dwarf_Op *operations = NULL;
    size_t count = 0;
    if (dwarf_getlocation(dwarf_attr(function, DW_AT_frame_base, &base), &operations, &count) != 0 || count != 1) {
        return false;
    }
    *offset = operations[0].atom == DW_OP_reg0 + RBP ? 2 * WORD : 0;
    return *offset != 0 || operations[0].atom == DW_OP_call_frame_cfa;
}

/* Fills in `count` words, if the operation names a place that a caller can fill. */
static void read_piece(Dwarf_Die *function, const Dwarf_Op *operation, struct word_source *words, uint64_t count)
{
    int64_t first = 0;
    if (operation_names_register(operation)) {
        words[0] = argument_register(operation_register(operation));
        if (count == 2 && words[0].area == AREA_VECTOR) {
            words[1] = word_in(AREA_VECTOR, words[0].number + 1);
        }
    } else if (operation->atom == DW_OP_fbreg && find_arguments(function, &first) &&
               (int64_t)operation->number >= first && operation->number % WORD == 0) {
        for (uint64_t i = 0; i < count; i++) {
            words[i] = word_in(AREA_MEMORY, (operation->number - (uint64_t)first) / WORD + i);
        }
    }
}

/* A word's location is known only if a single piece covers all of the value's bytes in that word. */
static void read_pieces(Dwarf_Die *function, const Dwarf_Op *operations, size_t count, uint64_t size,
                        struct entry_location *location)
{
    uint64_t offset = 0;
    for (size_t start = 0, end = 0; start < count && offset < size; start = ++end) {
        for (; end < count && operations[end].atom != DW_OP_piece; end++) {
            if (operations[end].atom == DW_OP_bit_piece) {
                return;
            }
        }
        const uint64_t length = MIN(end < count ? operations[end].number : size, size - offset);
        if (end == start + 1 && offset % WORD == 0 && length != 0 && (length % WORD == 0 || offset + length == size)) {
            read_piece(function, &operations[start], location->words + offset / WORD, (length + WORD - 1) / WORD);
        }
        for (uint64_t at = offset; end != start && at < offset + length; at++) {
            location->described |= 1U << at / WORD;
        }
        offset += length;
    }
}

static void read_expression(Dwarf_Die *function, const Dwarf_Op *operations, size_t count, uint64_t size,
                            struct entry_location *location)
{
    const unsigned base = (unsigned)operations[0].atom - DW_OP_breg0;
    const bool behind_register =
        count == 1 && base <= DW_OP_breg31 - DW_OP_breg0 && base != RBP && base != RSP && operations[0].number == 0;
    location->is_indirect = behind_register || operations[count - 1].atom == DW_OP_deref;
    location->in_frame = operations[0].atom == DW_OP_fbreg || base == RBP || base == RSP;
    if (behind_register) {
        location->words[0] = argument_register(base);
    } else if (size <= WORD * VALUE_MAX_WORDS) {
        read_pieces(function, operations, count, size, location);
    }
}

static void read_constant(Dwarf_Attribute *constant, uint64_t size, struct word_source *words)
{
    uint64_t numbers[VALUE_MAX_WORDS] = {0};
    Dwarf_Block block;
    if (dwarf_formblock(constant, &block) == 0 && block.length == size && size <= sizeof numbers) {
        memcpy(numbers, block.data, size);
    } else if (size > WORD || dwarf_formudata(constant, numbers) != 0) {
        return;
    }
    for (size_t i = 0; i * WORD < size; i++) {
        words[i] = (struct word_source){.origin = WORD_CONSTANT, .number = numbers[i]};
    }
}

struct entry_location parameter_entry_location(Dwarf_Die *function, Dwarf_Die *parameter, uint64_t entry, uint64_t size)
{
    struct entry_location location = {.form = LOCATION_ABSENT};
    Dwarf_Attribute attribute;
    if (dwarf_attr(parameter, DW_AT_const_value, &attribute) != NULL) {
        location.form = LOCATION_CONSTANT;
        read_constant(&attribute, size, location.words);
        return location;
    }
    if (dwarf_attr(parameter, DW_AT_location, &attribute) == NULL) {
        return location;
    }
    /* The first range counts even if it is empty, as it is where the body starts by assigning to the parameter. */
    for (struct location_entry listed = {0}; location_next(&attribute, &listed);) {
        const bool is_single = location_is_single(&listed);
        if (listed.count == 0) {
            continue;
        }
        struct entry_location here = {.form = is_single ? LOCATION_SINGLE : LOCATION_LISTED};
        read_expression(function, listed.operations, listed.count, size, &here);
        here.described |= location.described;
        if ((is_single || listed.start == entry) && location.form == LOCATION_ABSENT) {
            location = here;
        }
        location.described = here.described;
    }
    return location;
}
