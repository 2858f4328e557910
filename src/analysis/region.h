/* The bits of an object that a field path names. "[*]" in a path stands for every element. */
#ifndef ICHNAEA_ANALYSIS_REGION_H
#define ICHNAEA_ANALYSIS_REGION_H

#include "trace/model/trace.h"

#define REGION_MAX_REPEATS 8U

struct region_repeat {
    uint64_t stride;
    uint64_t count;
};

struct region {
    uint64_t offset;
    uint64_t size;
    uint16_t bit_offset;
    uint16_t bit_size;       /* 0 unless it is a bitfield */
    const struct type *type; /* NULL without debug info */
    unsigned repeat_count;
    struct region_repeat repeats[REGION_MAX_REPEATS]; /* outermost first */
};

/* `path` is "", or starts with '.' or '['. On failure the error says what the object does have. */
bool region_resolve(struct region *region, const struct object *object, const char *path, GError **error);

/* Whether the access overlaps it. A store that changed only other bits of a bitfield's bytes does not. */
bool region_touched(const struct region *region, const struct event *access);
/* The same by bytes alone. */
bool region_overlaps(const struct region *region, uint64_t offset, uint64_t size);

/* Appends to `names` the members of a struct or union, with those of its bases and anonymous members. Not copied. */
void type_list_members(const struct type *type, GPtrArray *names);

#endif
