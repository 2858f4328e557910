/*
 * From an address to the objects there. A page lists the objects that cover it whole, and each of its lines lists the
 * others that reach into it, so a lookup costs the same however many objects there are.
 *
 * Changes need the runtime lock and the object's line locks; either is enough for reading.
 */
#ifndef ICHNAEA_RUNTIME_OBJECTS_INDEX_H
#define ICHNAEA_RUNTIME_OBJECTS_INDEX_H

#include "runtime/guard/pages.h"
#include "runtime/objects/line_locks.h"

/* A list is 0 if it is empty, a lone object with this bit, or else a link. Most lines have one object, and no link. */
#define LIST_LONE_OBJECT 0x80000000U

struct link {
    uint32_t object;
    _Atomic uint32_t rest; /* a list that is not empty */
};

struct line_table {
    _Atomic uint32_t first[LINES_PER_PAGE];
};

extern struct pool link_pool;
extern struct pool line_table_pool;

static inline struct link *link_at(uint32_t index)
{
    return pool_at(&link_pool, sizeof(struct link), index);
}

/* These take a list that is not empty. */
static inline uint32_t list_object(uint32_t list)
{
    return (list & LIST_LONE_OBJECT) != 0 ? list & ~LIST_LONE_OBJECT : link_at(list)->object;
}

static inline uint32_t list_rest(uint32_t list)
{
    return (list & LIST_LONE_OBJECT) != 0 ? 0 : link_at(list)->rest;
}

static inline _Atomic uint32_t *line_list(uint32_t table, uintptr_t address)
{
    struct line_table *lines = pool_at(&line_table_pool, sizeof *lines, table);
    return &lines->first[(address >> LINE_SHIFT) % LINES_PER_PAGE];
}

/* The list of the objects that reach into the address's line without covering its page. */
static inline uint32_t line_first(const struct page *page, uintptr_t address)
{
    const uint32_t table = page->lines;
    return table != 0 ? *line_list(table, address) : 0;
}

/* The object's pages are pinned. False, with nothing changed, if there is no memory. */
bool index_add(uint32_t object);
void index_remove(uint32_t object);

/* Needs no lock. False only if no object overlaps the range. */
bool index_may_overlap(uintptr_t start, size_t size);

typedef void object_visitor(void *context, uint32_t object);

/* Visits each object that overlaps the range, once. The visitor must not change the index. */
void index_visit(uintptr_t start, size_t size, object_visitor *visit, void *context);

#endif
