#include "analysis/races/meant_bytes.h"

#include "trace/model/string_routines.h"

#include <string.h>

/* Routines load up to four vectors at a time, and near a page's end they start from the aligned one before the data. */
enum { SMALLEST_VECTOR = 16, WIDEST_VECTOR = 64, REACH = 4 * WIDEST_VECTOR, PAGE = 4096 };

static bool continues(const struct string_scan *scan, const struct event *read)
{
    const struct stack *first = scan->stack;
    const uint64_t address = event_address(read);
    return first != NULL && first != read->stack && first->depth == read->stack->depth &&
           (first->depth < 2 || first->frames[1] == read->stack->frames[1]) && address + REACH >= scan->start &&
           address < scan->end + REACH;
}

static bool may_start_before_data(const struct event *read)
{
    const uint64_t address = event_address(read);
    const bool is_cut_at_start = read->offset == 0 && read->size % SMALLEST_VECTOR != 0;
    if (is_cut_at_start) {
        return read->size < read->object->size || event_may_over_read(read);
    }
    return read->offset != 0 && address % SMALLEST_VECTOR == 0 && address % PAGE >= PAGE - WIDEST_VECTOR;
}

struct byte_range meant_bytes(struct string_scan *scan, const struct event *read)
{
    const enum read_reach reach = stack_read_reach(read->stack);
    const bool is_inside = read->offset != 0 && read->offset + read->size != read->object->size;
    if (reach == REACH_NAMELESS && read->size < SMALLEST_VECTOR && is_inside) {
        return (struct byte_range){read->offset, read->size};
    }
    const uint64_t address = event_address(read);
    if (!continues(scan, read)) {
        *scan = (struct string_scan){read->stack, address, address, may_start_before_data(read)};
    }
    if (scan->has_ended || address > scan->end || address + read->size <= scan->end) {
        return (struct byte_range){0};
    }
    const uint32_t seen = (uint32_t)(scan->end - address);
    uint32_t size = 1;
    scan->has_ended = reach != REACH_TERMINATOR || read->kept != read->size;
    if (!scan->has_ended) {
        const uint8_t *terminator = memchr(read->before + seen, '\0', read->size - seen);
        size = terminator != NULL ? (uint32_t)(terminator + 1 - read->before) - seen : read->size - seen;
        scan->has_ended = terminator != NULL;
    }
    scan->end += size;
    return (struct byte_range){read->offset + seen, size};
}
