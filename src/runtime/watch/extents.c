#include "runtime/watch/extents.h"

#include "runtime/base/text.h"
#include "runtime/guard/program_memory.h"
#include "runtime/objects/classes.h"
#include "runtime/watch/allocator.h"

/* Bounds and strides beyond this are rubbish. It also keeps sums of them from overflowing. */
#define LARGEST_DISTANCE (INT64_C(1) << 47)
#define INDEX_TEXT_SIZE 24U
#define NAME_TEXT_SIZE 1024U

struct reader {
    const struct plan_extent *extent;
    uintptr_t address;
    uintptr_t pointer;
    struct selection *selection;
    bool failed;
};

struct bounds {
    int64_t lower;
    int64_t upper;
};

void selection_add_source(struct selection *selection, unsigned source, uintptr_t address, size_t size)
{
    __auto_type range = &selection->sources[source];
    range->start = range->end == 0 ? address : min_u64(range->start, address);
    range->end = max_u64(range->end, address + size);
}

static uint64_t load(struct reader *reader, unsigned source, uintptr_t address, size_t size)
{
    uint64_t value = 0;
    if (address < PAGE_BYTES || program_read(&value, address, size) != size) {
        reader->failed = true;
        return 0;
    }
    selection_add_source(reader->selection, source, address, size);
    return value;
}

static int64_t load_word(struct reader *reader, const struct extent_word *word)
{
    const uintptr_t base = word->is_indirect
                               ? load(reader, 0, reader->address + (uintptr_t)word->pointer_offset, sizeof(uintptr_t))
                               : reader->address;
    const size_t size = min_u64(word->size, sizeof(uint64_t));
    const uint64_t value = load(reader, word->is_indirect != 0, base + (uintptr_t)word->offset, size);
    const size_t unused_bits = word->is_unsigned ? 0 : 64 - 8 * size;
    return (int64_t)(value << unused_bits) >> unused_bits;
}

static int64_t plausible(struct reader *reader, __int128 value)
{
    const bool fits = value >= -LARGEST_DISTANCE && value <= LARGEST_DISTANCE;
    reader->failed |= !fits;
    return fits ? (int64_t)value : 0;
}

static int64_t evaluate(struct reader *reader, const struct extent_term *term)
{
    const __int128 word = term->word.size != 0 ? load_word(reader, &term->word) : 0;
    const int64_t factor = term->factor.size != 0 ? load_word(reader, &term->factor) : 1;
    const int64_t subtrahend = term->subtrahend.size != 0 ? load_word(reader, &term->subtrahend) : 0;
    return plausible(reader, term->constant + word * factor - subtrahend);
}

static bool condition_holds(struct reader *reader)
{
    const struct extent_condition *condition = &reader->extent->condition;
    if (condition->word.size == 0) {
        return true;
    }
    const uint64_t value = (uint64_t)load_word(reader, &condition->word);
    return (value >= condition->least && value <= condition->most) != (condition->is_negated != 0);
}

/* A vector that moves stores its start and its end in either order, and in between they do not belong together. */
static bool is_end_stale(uintptr_t pointer, uintptr_t end, size_t block, const struct extent_history *history)
{
    if (end < pointer || block != 0) {
        return end - pointer > block;
    }
    return pointer == history->pointer ? history->was_block : end == history->end && !history->end_moved_alone;
}

static uint64_t bytes_before_end(struct reader *reader, size_t block, struct extent_history *history)
{
    const uintptr_t end = (uintptr_t)evaluate(reader, &extent_dimensions(reader->extent)->upper);
    const bool is_stale = is_end_stale(reader->pointer, end, block, history);
    if (!is_stale && (reader->pointer != history->pointer || end != history->end)) {
        history->end_moved_alone = reader->pointer == history->pointer;
        history->was_block = block != 0;
        history->pointer = reader->pointer;
        history->end = end;
    }
    const bool fills_block = (reader->extent->flags & EXTENT_FILLS_BLOCK) != 0;
    return !is_stale && end != reader->pointer ? end - reader->pointer : fills_block ? block : 0;
}

static struct bounds read_bounds(struct reader *reader, unsigned number, size_t block, struct extent_history *history)
{
    const struct plan_extent *extent = reader->extent;
    const struct extent_dimension *dimension = &extent_dimensions(extent)[number];
    uint64_t bytes = block;
    if (extent->inline_size != 0 && reader->pointer == reader->address + extent->inline_offset) {
        bytes = extent->inline_size;
    } else if ((extent->flags & EXTENT_END_POINTER) != 0) {
        bytes = bytes_before_end(reader, block, history);
    } else if ((extent->flags & EXTENT_ONLY_BLOCK) == 0 && (block == 0 || (extent->flags & EXTENT_FILLS_BLOCK) == 0)) {
        return (struct bounds){evaluate(reader, &dimension->lower), evaluate(reader, &dimension->upper)};
    }
    return (struct bounds){0, (int64_t)(bytes / extent->element_size) - 1};
}

/* Adds one dimension, which is slower than those before it. False if the array lacks what is chosen. */
static bool choose(struct reader *reader, unsigned number, struct bounds bounds, int64_t stride)
{
    const struct extent_dimension *dimension = &extent_dimensions(reader->extent)[number];
    struct selection *selection = reader->selection;
    const int64_t wanted_last = dimension->choice == CHOOSE_ONE ? dimension->first : dimension->last;
    const int64_t first = dimension->first > bounds.lower ? dimension->first : bounds.lower;
    const int64_t last = wanted_last < bounds.upper ? wanted_last : bounds.upper;
    if (first > last) {
        return false;
    }
    selection->first[number] = first;
    selection->last[number] = last;
    selection->stride[number] = stride;
    if (dimension->choice == CHOOSE_EACH) {
        selection->kind = SELECTION_EACH;
        selection->each_dimension = number;
    } else if (dimension->choice == CHOOSE_RANGE && selection->kind != SELECTION_SCATTERED) {
        selection->kind = first == last || stride == (int64_t)selection->size ? SELECTION_RUN : SELECTION_SCATTERED;
    }
    selection->offset += plausible(reader, (__int128)((stride < 0 ? last : first) - bounds.lower) * stride);
    selection->size += (uint64_t)plausible(reader, (__int128)(last - first) * (stride < 0 ? -stride : stride));
    return true;
}

bool extent_bounds_stored(struct extent_history *history, uintptr_t pc)
{
    const bool follows_pointer = history->awaits_bounds;
    history->awaits_bounds = false;
    history->bounds_stored_at = follows_pointer ? 0 : pc;
    return follows_pointer;
}

/* Bounds from further away may be an earlier statement's. To await others in vain misses nothing. */
void extent_pointer_stored(struct extent_history *history, uintptr_t pc)
{
    enum { ASSIGNMENT_CODE_SIZE = 96 };
    history->awaits_bounds = pc - history->bounds_stored_at > ASSIGNMENT_CODE_SIZE;
    history->bounds_stored_at = 0;
}

void extent_select(const struct plan_extent *extent, uintptr_t address, uintptr_t pointer,
                   struct extent_history *history, struct selection *selection)
{
    *selection = (struct selection){.kind = SELECTION_ELEMENT, .size = extent->element_size};
    struct reader reader = {extent, address, pointer, selection, false};
    const bool uses_block = (extent->flags & (EXTENT_FILLS_BLOCK | EXTENT_ONLY_BLOCK | EXTENT_WITHIN_BLOCK)) != 0;
    bool found = condition_holds(&reader) && pointer >= PAGE_BYTES;
    const size_t block = found && uses_block ? allocator_block_size(pointer, 0) : 0;
    if (found && block == 0 && (extent->flags & EXTENT_ONLY_BLOCK) != 0) {
        selection->kind = SELECTION_UNKNOWN;
        return;
    }
    if (!found && (extent->flags & EXTENT_POINTER_LAST) != 0) {
        evaluate(&reader, &extent_dimensions(extent)->upper); /* which has the bounds watched */
    }
    int64_t packed_size = (int64_t)extent->element_size;
    const unsigned rank = found ? extent->rank : 0;
    for (unsigned i = 0; i < rank; i++) {
        const unsigned number = (extent->flags & EXTENT_COLUMN_MAJOR) != 0 ? i : extent->rank - 1 - i;
        const int64_t stride = evaluate(&reader, &extent_dimensions(extent)[number].stride);
        const struct bounds bounds = read_bounds(&reader, number, block, history);
        found &= choose(&reader, number, bounds, stride != 0 ? stride : packed_size);
        packed_size = plausible(&reader, (__int128)packed_size * (bounds.upper - bounds.lower + 1));
    }
    selection->array_size = rank != 0 && !reader.failed && packed_size > 0 ? (uint64_t)packed_size : 0;
    const bool must_fill_block = (extent->flags & EXTENT_IS_BLOCK) != 0 && extent->hops_after == 0 &&
                                 !history->may_fall_short && allocator.wrapping == WRAP_ALL && !allocator.came_late;
    if (must_fill_block && block != 0 && (reader.failed || (uint64_t)packed_size != block)) {
        selection->kind = SELECTION_UNSETTLED;
        selection->offset = 0;
        selection->size = block;
    } else if (!found || reader.failed || (block != 0 && (uint64_t)packed_size > block)) {
        selection->kind = SELECTION_NONE;
    }
}

static size_t format_index(char *out, int64_t index)
{
    return text_format(out, INDEX_TEXT_SIZE, "%s%lu", index < 0 ? "-" : "", (uint64_t)(index < 0 ? -index : index));
}

const struct class_meta *extent_run_class(const struct plan_extent *extent, const struct selection *selection,
                                          const struct class_meta *class)
{
    const bool column_major = (extent->flags & EXTENT_COLUMN_MAJOR) != 0;
    /* Readers take an object that is larger than its type for elements that count from 0. */
    if (class->type_key == 0 || (extent->rank == 1 && selection->first[0] == 0 && !column_major)) {
        return class;
    }
    char shape[EXTENT_MAX_RANK * (2 * INDEX_TEXT_SIZE + 3) + 1];
    char *end = shape;
    for (unsigned i = 0; i < extent->rank; i++) {
        if (extent_dimensions(extent)[i].choice != CHOOSE_RANGE && !column_major) {
            continue;
        }
        if (column_major && end != shape) {
            end[-1] = ',';
        } else {
            *end++ = column_major ? '(' : '[';
        }
        end += format_index(end, selection->first[i]);
        *end++ = ':';
        end += format_index(end, selection->last[i]);
        *end++ = column_major ? ')' : ']';
    }
    *end = '\0';
    return class_derive(class, class->strings, shape);
}

const struct class_meta *extent_element_class(const struct extent_dimension *dimension, int64_t index,
                                              const struct class_meta *class)
{
    const size_t length = strlen(class->strings);
    char name[NAME_TEXT_SIZE];
    if (length + INDEX_TEXT_SIZE >= sizeof name || dimension->name_end > length) {
        return class;
    }
    memcpy(name, class->strings, dimension->name_start);
    char *end = name + dimension->name_start + format_index(name + dimension->name_start, index);
    memcpy(end, class->strings + dimension->name_end, length - dimension->name_end + 1);
    return class_derive(class, name, class->strings + length + 1);
}
