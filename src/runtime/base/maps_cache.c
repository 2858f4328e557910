#include "runtime/base/maps_cache.h"

#include "runtime/arch/sys.h"
#include "runtime/base/memory.h"

#include <string.h>

static struct buffer known;

size_t maps_cache_count(void)
{
    return known.size / sizeof(struct mapping);
}

static struct mapping *at(size_t number)
{
    return (struct mapping *)known.bytes + number;
}

static size_t first_ending_beyond(uintptr_t address)
{
    size_t low = 0;
    for (size_t high = maps_cache_count(); low < high;) {
        const size_t middle = (low + high) / 2;
        if (at(middle)->end > address) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return low;
}

bool maps_cache_find(uintptr_t address, struct mapping *mapping)
{
    const size_t number = first_ending_beyond(address);
    const bool found = number < maps_cache_count() && at(number)->start <= address;
    if (found) {
        *mapping = *at(number);
    }
    return found;
}

static struct mapping part_of(struct mapping mapping, uintptr_t start, uintptr_t end)
{
    start = max_u64(start, mapping.start);
    mapping.file_offset += mapping.inode != 0 ? start - mapping.start : 0;
    mapping.start = start;
    mapping.end = min_u64(end, mapping.end);
    return mapping;
}

static bool continues(const struct mapping *first, const struct mapping *second)
{
    return first->end == second->start && first->protection == second->protection && first->shared == second->shared &&
           first->inode == second->inode && first->device == second->device &&
           (first->inode == 0 || first->file_offset + (first->end - first->start) == second->file_offset);
}

static size_t append(struct mapping *list, size_t count, struct mapping mapping)
{
    if (count != 0 && continues(&list[count - 1], &mapping)) {
        list[count - 1].end = mapping.end;
        return count;
    }
    list[count] = mapping;
    return count + (mapping.start < mapping.end);
}

/* Puts `mapping`, or nothing, in the range. The entries that touch it are rebuilt, so that they can merge with it. */
static void replace(uintptr_t start, uintptr_t end, const struct mapping *mapping)
{
    const size_t before = maps_cache_count();
    const size_t first = first_ending_beyond(start != 0 ? start - 1 : 0);
    size_t past = first;
    while (past < before && at(past)->start <= end) {
        past++;
    }
    struct mapping rebuilt[3];
    size_t count = 0;
    if (past != first) {
        count = append(rebuilt, count, part_of(*at(first), 0, start));
    }
    if (mapping != NULL) {
        count = append(rebuilt, count, *mapping);
    }
    if (past != first && at(past - 1)->end > end) {
        count = append(rebuilt, count, part_of(*at(past - 1), end, UINTPTR_MAX));
    }
    if (buffer_extend(&known, sizeof rebuilt) == NULL) {
        known.size = 0;
        return;
    }
    if (first + count != past) {
        memmove(at(first + count), at(past), (before - past) * sizeof *mapping);
    }
    memcpy(at(first), rebuilt, count * sizeof *mapping);
    known.size = (before - (past - first) + count) * sizeof *mapping;
}

void maps_cache_add(const struct mapping *mapping)
{
    replace(mapping->start, mapping->end, mapping);
}

void maps_cache_forget(uintptr_t start, uintptr_t end)
{
    if (start < end && known.size != 0) {
        replace(start, end, NULL);
    }
}

void maps_cache_protect(uintptr_t start, uintptr_t end, int protection)
{
    for (size_t number = first_ending_beyond(start);
         start < end && number < maps_cache_count() && at(number)->start < end; number = first_ending_beyond(start)) {
        struct mapping part = part_of(*at(number), start, end);
        part.protection = protection;
        maps_cache_add(&part);
        start = part.end;
    }
}
