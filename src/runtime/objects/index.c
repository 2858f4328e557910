#include "runtime/objects/index.h"

#include "runtime/base/assertions.h"
#include "runtime/base/lock.h"
#include "runtime/objects/object.h"

LARGE_STATIC struct pool object_pool;
LARGE_STATIC struct pool link_pool;
LARGE_STATIC struct pool line_table_pool;

typedef bool list_change(_Atomic uint32_t *list, uint32_t object);

static bool push(_Atomic uint32_t *list, uint32_t object)
{
    const uint32_t rest = *list;
    const uint32_t longer = rest == 0 ? LIST_LONE_OBJECT | object : pool_take(&link_pool, sizeof(struct link));
    if (longer == 0) {
        return false;
    }
    if (rest != 0) {
        *link_at(longer) = (struct link){.object = object, .rest = rest};
    }
    atomic_store_explicit(list, longer, memory_order_release);
    return true;
}

static bool drop(_Atomic uint32_t *list, uint32_t object)
{
    const uint32_t lone = LIST_LONE_OBJECT | object;
    if (*list == lone) {
        atomic_store_explicit(list, 0, memory_order_release);
    }
    for (uint32_t index = *list; index != 0 && (index & LIST_LONE_OBJECT) == 0; index = *list) {
        struct link *link = link_at(index);
        if (link->object == object || link->rest == lone) {
            const uint32_t shorter = link->object == object ? link->rest : LIST_LONE_OBJECT | link->object;
            atomic_store_explicit(list, shorter, memory_order_release);
            pool_free(&link_pool, sizeof *link, index);
            break;
        }
        list = &link->rest;
    }
    return true;
}

static bool change_lists(uint32_t index, list_change *change)
{
    const struct object *object = object_at(index);
    ASSERT(runtime_lock_is_held() && lines_are_held(thread_self(), object->address, object->size));
    FOR_EACH_PAGE (page, address, object->address, object_end(object)) {
        const uintptr_t start = max_u64(object->address, address);
        const uintptr_t end = min_u64(object_end(object), address + PAGE_BYTES);
        if (end - start == PAGE_BYTES) {
            if (!change(&page->covering, index)) {
                return false;
            }
            continue;
        }
        /* A page keeps its table for good, since other threads read it without a lock. */
        if (page->lines == 0) {
            page->lines = pool_take(&line_table_pool, sizeof(struct line_table));
        }
        for (uintptr_t line = start & -LINE_BYTES; line < end; line += LINE_BYTES) {
            if (page->lines == 0 || !change(line_list(page->lines, line), index)) {
                return false;
            }
        }
    }
    return true;
}

bool index_add(uint32_t object)
{
    if (change_lists(object, push)) {
        page_epoch++;
        return true;
    }
    index_remove(object);
    return false;
}

void index_remove(uint32_t object)
{
    change_lists(object, drop);
    page_epoch++;
}

bool index_may_overlap(uintptr_t start, size_t size)
{
    const uintptr_t end = range_end(start, size);
    FOR_EACH_PAGE (page, address, start, end) {
        if (page->covering != 0) {
            return true;
        }
        const uintptr_t stop = page->lines != 0 ? min_u64(end, address + PAGE_BYTES) : 0;
        for (uintptr_t line = max_u64(start, address) & -LINE_BYTES; line < stop; line += LINE_BYTES) {
            if (line_first(page, line) != 0) {
                return true;
            }
        }
    }
    return false;
}

struct search {
    uintptr_t start;
    uintptr_t end;
    object_visitor *visit;
    void *context;
};

/* An object is on many lists, and counts only on that where its overlap with the range begins. */
static void visit_list(const struct search *search, uint32_t list, uintptr_t list_start)
{
    for (; list != 0; list = list_rest(list)) {
        const struct object *object = object_at(list_object(list));
        const uintptr_t first = max_u64(object->address, search->start);
        if (first >= list_start && first < min_u64(object_end(object), search->end)) {
            search->visit(search->context, list_object(list));
        }
    }
}

void index_visit(uintptr_t start, size_t size, object_visitor *visit, void *context)
{
    ASSERT(runtime_lock_is_held() || lines_are_held(thread_self(), start, size));
    const struct search search = {start, range_end(start, size), visit, context};
    FOR_EACH_PAGE (page, address, start, search.end) {
        visit_list(&search, page->covering, address);
        const uintptr_t stop = page->lines != 0 ? min_u64(search.end, address + PAGE_BYTES) : 0;
        for (uintptr_t line = max_u64(start, address) & -LINE_BYTES; line < stop; line += LINE_BYTES) {
            visit_list(&search, line_first(page, line), line);
        }
    }
}
