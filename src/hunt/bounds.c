#include "hunt/bounds.h"

#include "base/compare.h"
#include "hunt/ask.h"

/* What glibc leaves between two blocks, at most. */
#define HEAP_GAP 32U
#define MOST_RUN_WRITES 100000U
/* Events of the thread that may come between two writes of a run. */
#define RUN_PATIENCE 400U

/* What says that an access was meant for an array. */
struct anchor {
    uint64_t address;
    const struct sum *sum; /* the terms that were added to it; NULL for the start of a run */
};

/* Whether the sum can step over elements of that size. */
static bool has_stride(const struct sum *sum, uint64_t size)
{
    bool has = sum->is_stepped;
    for (unsigned i = 0; i < sum->count; i++) {
        has |= !could_be_pointer(sum->terms[i].origin->bits) && sum->terms[i].factor % (int64_t)size == 0;
    }
    return has;
}

static const struct type_member *member_at(const struct type *type, uint64_t offset)
{
    const struct type_member *found = NULL;
    for (uint32_t i = 0; i < type->count; i++) {
        const struct type_member *member = &type->members[i];
        if (offset >= member->offset && (member->type->size == 0 || offset - member->offset < member->type->size)) {
            found = found == NULL || found->type->size == 0 ? member : found;
        }
    }
    return found;
}

struct array {
    uint64_t start;
    uint64_t size;
    uint64_t stride;
    bool starts_struct;
    bool ends_holder;
};

/* Compilers fold a constant part of the index into the address, which then lies near the end of the array before. */
static bool is_meant_for(const struct array *array, const struct suspect_access *access, struct anchor anchor,
                         bool is_whole)
{
    const bool is_in_struct = !is_whole && access->address - access->holder->start < access->holder->size;
    const uint64_t index = (anchor.address - array->start) / array->stride;
    if (anchor.sum == NULL) {
        return !is_in_struct || !access->may_copy_struct;
    }
    const bool walks_struct = is_in_struct && array->starts_struct && access->may_copy_struct &&
                              (anchor.sum->is_stepped || array->stride != access->size || array->stride == 1);
    const bool counts_from_end = access->address < array->start && anchor.sum->is_stepped;
    return (index == 0 || (index == 1 && array->size / array->stride > 2)) && has_stride(anchor.sum, array->stride) &&
           !walks_struct && !counts_from_end;
}

/* The start of the anchor's element. An index that leads to another element takes the anchor along. */
static uint64_t enter_element(const struct array *array, uint64_t accessed, struct anchor *anchor)
{
    const uint64_t within = (anchor->address - array->start) % array->stride;
    if (anchor->sum != NULL && has_stride(anchor->sum, array->stride)) {
        anchor->address = accessed - (accessed - array->start) % array->stride + within;
    }
    return anchor->address - within;
}

/* Finds the array in `holder` that has the anchor, but not the access. */
static bool find_array_left(const struct holder *holder, const struct suspect_access *access, struct anchor anchor,
                            struct array *found)
{
    const struct type *type = holder->type;
    struct array array = {holder->start, holder->size, type != NULL ? type->size : 0, false, true};
    bool is_in_elements = type != NULL && type->size != 0 && holder->size > type->size &&
                          holder->size % type->size == 0 && !type_is_open_ended(type);
    while (type != NULL && anchor.address - array.start < array.size) {
        type = is_in_elements ? type : type_plain(type);
        if (type->kind == TYPE_STRUCT && !is_in_elements) {
            const struct type_member *member = member_at(type, anchor.address - array.start);
            if (member == NULL || member->type->size == 0) {
                return false;
            }
            array = (struct array){array.start + member->offset, member->type->size, 0, member->offset == 0,
                                   array.ends_holder && member == &type->members[type->count - 1]};
            type = member->type;
            continue;
        }
        if (!is_in_elements && (type->kind != TYPE_ARRAY || type->element->size == 0)) {
            return false;
        }
        type = is_in_elements ? type : type->element;
        array.stride = type->size;
        if (access->address - array.start >= array.size) {
            /* A struct's last array may stand for the rest of its block. */
            const bool is_open = array.ends_holder && access->address > array.start && holder->kind != HOLDER_LOCAL &&
                                 holder->kind != HOLDER_VARIABLE;
            *found = array;
            return !is_open && !is_in_elements && is_meant_for(&array, access, anchor, array.size == holder->size);
        }
        array = (struct array){enter_element(&array, access->address, &anchor), array.stride, 0, true, is_in_elements};
        is_in_elements = false;
    }
    return false;
}

/* The access's own holder has the better name and type. */
static struct holder holder_of_anchor(struct inquiry *inquiry, const struct suspect_access *access, uint64_t address)
{
    if (address - access->holder->start < access->holder->size) {
        return *access->holder;
    }
    const struct holder holder = holder_at(inquiry, access->moment, address, access->hint);
    if (holder.kind == HOLDER_NONE && inquiry->coverage >= COVERS_CHOSEN && !holder_is_on_stack(access->holder)) {
        inquiry_has_watch(inquiry, address, WORD_BYTES);
    }
    return holder;
}

static bool has_left_block(struct inquiry *inquiry, const struct suspect_access *access, const struct holder *holder,
                           struct overstep *found)
{
    const struct object *block = holder->object;
    if (holder->kind != HOLDER_BLOCK || holder->is_freed || access->address - block->address < block->size) {
        return false;
    }
    const struct holder whole = {HOLDER_BLOCK, block, .start = block->address, .size = block->size};
    *found = (struct overstep){holder_name_part(inquiry, &whole, whole.start, whole.size), whole.start,
                               whole.start + whole.size, block, false};
    return true;
}

static bool has_left_array(struct inquiry *inquiry, const struct suspect_access *access, const struct holder *holder,
                           struct anchor anchor, struct overstep *found)
{
    struct array array;
    if (!find_array_left(holder, access, anchor, &array)) {
        return false;
    }
    *found = (struct overstep){holder_name_part(inquiry, holder, array.start, array.size), array.start,
                               array.start + array.size, NULL, anchor.sum != NULL};
    return true;
}

bool overstep_by_address(struct inquiry *inquiry, const struct suspect_access *access, struct origin *address,
                         struct overstep *found)
{
    struct sum sum;
    origin_to_sum(address, SPILLS_ARE_PASSED, &sum);
    const struct origin *pointer = sum_pointer(&sum);
    if (pointer == NULL) {
        return false;
    }
    /* A compiler may keep a pointer to just before a block, which is near the end of the block before that. */
    const struct holder pointed =
        pointer->kind != FROM_FRAME ? holder_of_anchor(inquiry, access, pointer->bits) : (struct holder){0};
    if (has_left_block(inquiry, access, &pointed, found)) {
        found->is_indexed = !access->site->in_libc && (sum.count > 1 || sum.is_stepped);
        return pointer->bits == found->start || found->end - pointer->bits > HEAP_GAP;
    }
    if ((sum.count == 1 && !sum.is_stepped) || access->site->in_libc) {
        return false;
    }
    const struct anchor anchor = {pointer->bits + (uint64_t)sum.offset, &sum};
    struct holder holder = holder_of_anchor(inquiry, access, anchor.address);
    if (holder.type == NULL || (holder.name == NULL && holder.kind == HOLDER_BLOCK)) {
        /* The pointer that this access went through may have a name and a type. */
        struct origin used = {FROM_LOAD, .is_settled = true, .site = access->site, .seq = access->moment.seq,
                              .left = address};
        holder = holder.kind == HOLDER_BLOCK || holder.kind == HOLDER_UNNAMED
                     ? holder_of_load(inquiry, access->moment, &used, anchor.address)
                     : holder;
    }
    return has_left_array(inquiry, access, &holder, anchor, found);
}

bool overstep_by_fault(struct inquiry *inquiry, const struct suspect_access *access, struct origin *address,
                       const struct origin *pointer, struct overstep *found)
{
    if (overstep_by_address(inquiry, access, address, found)) {
        return true;
    }
    const struct holder holder = holder_of_anchor(inquiry, access, pointer->bits);
    if ((holder.kind != HOLDER_VARIABLE && holder.kind != HOLDER_LOCAL) || holder.type == NULL ||
        holder.type->kind != TYPE_ARRAY) {
        return has_left_block(inquiry, access, &holder, found);
    }
    *found = (struct overstep){holder.name, holder.start, holder.start + holder.size, NULL, !access->site->in_libc};
    return true;
}

struct piece {
    uint64_t start;
    uint64_t end;
    uint64_t seq;
    const struct stack *stack;
    const struct object *object;
};

static gint by_start(gconstpointer left, gconstpointer right)
{
    return compare_numbers(((const struct piece *)left)->start, ((const struct piece *)right)->start);
}

static bool is_by_library(const struct event *event)
{
    return event->stack->depth != 0 && event->stack->frames[0]->in_libc && !event->stack->frames[0]->inlined;
}

/* The writes of one call of the library have the same caller. Those of a loop are on one line, with the same callers.
 */
static bool is_same_deed(const struct event *event, const struct event *write)
{
    const struct frame *own = stack_frame_outside_libc(write->stack);
    const struct frame *other = stack_frame_outside_libc(event->stack);
    if (own == NULL || other == NULL || is_by_library(event) != is_by_library(write)) {
        return event->stack == write->stack;
    }
    return own == other || (!is_by_library(write) && own->line != 0 && own->line == other->line &&
                            g_strcmp0(own->path, other->path) == 0 && event->stack->depth == write->stack->depth);
}

static void gather(const struct inquiry *inquiry, const struct event *write, int direction, GArray *pieces)
{
    enum { MOST_EVENTS = 2000000 };
    const uint64_t last = trace_summary(inquiry->trace)->events;
    unsigned idle = 0;
    for (uint64_t seq = write->seq + (uint64_t)direction, count = 0;
         seq - 1 < last && idle < RUN_PATIENCE && count < MOST_EVENTS && pieces->len < MOST_RUN_WRITES;
         seq += (uint64_t)direction, count++) {
        const struct event *event = history_event(inquiry->history, seq);
        if (event == NULL || event->thread != write->thread || event->kind > EVENT_UPDATE) {
            continue;
        }
        const bool is_same = is_same_deed(event, write);
        if (!is_same && is_by_library(write)) {
            return;
        }
        idle++;
        const struct code_site *site =
            is_same && event_is_store(event) ? code_site_of_event(inquiry->code, event) : NULL;
        if (site != NULL && (event->via != ACCESS_VIA_CPU || !operation_uses_stack(&site->operation))) {
            const struct piece piece = {event_address(event), event_address(event) + event->size, seq, event->stack,
                                        event->object};
            g_array_append_val(pieces, piece);
            idle = 0;
        }
    }
}

/* Nothing is watched between heap blocks. One call may write up to the end of one, and on from the start of the next.
 */
static bool bridges_gap(const struct piece *last, const struct piece *next, const struct event *write)
{
    return is_by_library(write) && next->start - last->end <= HEAP_GAP && last->object->class->origin == ORIGIN_ALLOC &&
           last->end == last->object->address + last->object->size && next->start == next->object->address;
}

struct write_run write_run_of(struct inquiry *inquiry, const struct event *write)
{
    g_autoptr(GArray) pieces = g_array_new(FALSE, FALSE, sizeof(struct piece));
    const struct piece own = {event_address(write), event_address(write) + write->size, write->seq, write->stack,
                              write->object};
    g_array_append_val(pieces, own);
    gather(inquiry, write, -1, pieces);
    gather(inquiry, write, 1, pieces);
    g_array_sort(pieces, by_start);
    struct write_run run = {0};
    const struct piece *last = NULL;
    for (guint i = 0; i < pieces->len; i++) {
        const struct piece *piece = &g_array_index(pieces, struct piece, i);
        if (last == NULL || (piece->start > run.end && !bridges_gap(last, piece, write))) {
            if (piece->start > own.start) {
                break;
            }
            run = (struct write_run){piece->start, piece->end, piece->seq,
                                     is_by_library(write) || piece->stack == write->stack};
        }
        last = piece->end >= run.end ? piece : last;
        run.end = MAX(run.end, piece->end);
        run.first_seq = MIN(run.first_seq, piece->seq);
    }
    return run;
}

static bool leaves_unchanged(const struct event *store, uint64_t address, uint32_t size)
{
    uint64_t before = 0;
    uint64_t after = 0;
    return event_read_number(store, address, size, false, &before) &&
           event_read_number(store, address, size, true, &after) && before == after;
}

uint64_t first_of_overlapping_stores(struct inquiry *inquiry, uint64_t seq, uint64_t address, uint32_t size)
{
    const struct event last = inquiry_event(inquiry, seq);
    if (!event_is_store(&last) || !is_by_library(&last)) {
        return seq;
    }
    const uint64_t start = MAX(address, event_address(&last));
    const uint32_t length = (uint32_t)(MIN(address + size, event_address(&last) + last.size) - start);
    struct history *history = inquiry->history;
    if (!leaves_unchanged(history_event(history, seq), start, length)) {
        return seq;
    }
    /* No instruction stores twice to the same bytes in one call, so meeting the same one again ends the search. */
    const uint64_t first_seq = write_run_of(inquiry, &last).first_seq;
    for (uint64_t at = seq;;) {
        at = history_last_change(history, (struct moment){last.thread->space, at}, start, length);
        const struct event *store = at >= first_seq ? history_event(history, at) : NULL;
        uint64_t value = 0;
        if (store == NULL || !event_is_store(store) || store->thread != last.thread ||
            (store->stack == last.stack && store->object == last.object) || !is_same_deed(store, &last) ||
            !event_read_number(store, start, length, true, &value)) {
            return seq;
        }
        if (!leaves_unchanged(store, start, length)) {
            return at;
        }
    }
}

bool overstep_by_run(struct inquiry *inquiry, const struct suspect_access *access, const struct write_run *run,
                     struct overstep *found)
{
    /* A run may have begun below what this trace has. */
    enum { REACH = 64 };
    const struct object *first = history_object_at(inquiry->history, access->moment, run->start);
    const bool may_be_longer =
        run->start < access->address || access->size != WORD_BYTES || access->site == NULL || access->site->in_libc;
    if (inquiry->coverage >= COVERS_CHOSEN && may_be_longer && first != NULL && first->address == run->start &&
        access->address - run->start < REACH) {
        inquiry_has_watch(inquiry, run->start - REACH, REACH);
    }
    if (run->start >= access->address || (!run->is_one_instruction && access->may_copy_struct)) {
        return false;
    }
    const struct holder holder = holder_of_anchor(inquiry, access, run->start);
    return has_left_block(inquiry, access, &holder, found) ||
           has_left_array(inquiry, access, &holder, (struct anchor){run->start, NULL}, found);
}
