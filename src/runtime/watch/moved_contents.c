#include "runtime/watch/moved_contents.h"

#include "runtime/base/runtime.h"
#include "runtime/base/table.h"
#include "runtime/guard/program_memory.h"
#include "runtime/objects/access_records.h"
#include "runtime/objects/line_locks.h"

#include <string.h>

#define PIECE_BYTES 512U
#define HASHED_BYTES MEBIBYTE

static uint64_t load_length_word(const struct moved_contents *contents)
{
    uint64_t word = 0;
    program_load(contents->address + (uintptr_t)contents->extent->length.offset, &word);
    return word;
}

static bool is_vector(const struct moved_contents *contents)
{
    return (contents->extent->flags & EXTENT_END_POINTER) != 0;
}

/* It is beyond the capacity if the word belongs to another block. */
static uint64_t length_of(const struct moved_contents *contents, uint64_t word)
{
    return is_vector(contents) ? word - contents->pointer : min_u64(word, UINT32_MAX) * contents->extent->element_size;
}

/* How much of the watched range lies within that length. */
static size_t watched_within(const struct moved_contents *contents, uint64_t length)
{
    const uintptr_t end = min_u64(contents->watched.end, range_end(contents->pointer, length));
    return end - min_u64(end, contents->watched.start);
}

static uint64_t hash_watched(const struct moved_contents *contents)
{
    const size_t size = min_u64(contents->watched.end - contents->watched.start, HASHED_BYTES);
    uint64_t hash = 0;
    for (size_t done = 0; done < size; done += PIECE_BYTES) {
        uint64_t words[PIECE_BYTES / sizeof hash] = {0};
        program_read(words, contents->watched.start + done, min_u64(PIECE_BYTES, size - done));
        for (size_t i = 0; i < COUNT_OF(words); i++) {
            hash = hash_mix(hash, words[i]);
        }
    }
    return hash;
}

static bool resize_before(struct moved_contents *contents, size_t size)
{
    struct buffer *before = &contents->before;
    const size_t missing = size - min_u64(size, before->size);
    void *added = missing != 0 ? buffer_extend(before, missing) : NULL;
    if (missing != 0 && added == NULL) {
        report(GAP_NOT_ARMED, "Changes that a container made while it moved its contents were missed: the process has "
                              "run out of memory.");
        return false;
    }
    if (added != NULL) {
        memset(added, 0, missing);
    }
    before->size = size;
    return true;
}

void moved_contents_leave(struct moved_contents *contents)
{
    if (contents->watched.end == 0) {
        return;
    }
    /* Contents that were never logged leave the earlier ones standing. */
    if (!contents->has_moved || hash_watched(contents) != contents->hash) {
        const uint64_t length = length_of(contents, load_length_word(contents));
        const size_t size = watched_within(contents, length);
        if (resize_before(contents, size) && size != 0) {
            program_read(contents->before.bytes, contents->watched.start, size);
        }
    }
    contents->watched = (struct range){0};
}

void moved_contents_note(struct moved_contents *contents, const struct plan_extent *extent, uintptr_t address,
                         uintptr_t pointer, uint64_t capacity)
{
    if (address != contents->address) {
        moved_contents_release(contents);
        *contents = (struct moved_contents){.extent = extent, .address = address, .pointer = pointer};
    }
    if (pointer != contents->pointer) {
        moved_contents_leave(contents);
        contents->has_moved = pointer != 0;
        contents->pointer = pointer;
        contents->old_capacity = contents->capacity;
        contents->capacity = 0;
    }
    contents->before.size = pointer != 0 ? contents->before.size : 0;
    contents->capacity = capacity != 0 ? capacity : contents->capacity;
}

void moved_contents_arrive(struct moved_contents *contents, struct range watched)
{
    contents->watched = watched;
    if (contents->has_moved) {
        contents->length_word = load_length_word(contents);
        contents->hash = hash_watched(contents);
    }
}

/* A string's length may be the old one or the new one. Text that fits it, and that is too long to be the allocator's
 * leavings, settles that. */
static bool is_text_of_length(const struct moved_contents *contents, uint64_t length)
{
    uint8_t piece[PIECE_BYTES];
    if (length < contents->extent->inline_size) {
        return false;
    }
    for (size_t done = 0; done <= length; done += sizeof piece) {
        const size_t size = program_read(piece, contents->pointer + done, min_u64(sizeof piece, length + 1 - done));
        for (size_t i = 0; i < size; i++) {
            if (piece[i] == 0) {
                return done + i == length;
            }
        }
    }
    return false;
}

bool moved_contents_settle(struct moved_contents *contents)
{
    if (!contents->has_moved || contents->watched.end == 0) {
        return false;
    }
    const uint64_t word = load_length_word(contents);
    const uint64_t length = length_of(contents, word);
    const bool is_new =
        word != contents->length_word || (is_vector(contents) ? length != 0 : is_text_of_length(contents, length));
    if (length > contents->capacity || !is_new) {
        return false;
    }
    contents->has_moved = false;
    contents->length = length;
    /* If the block has been written to since, the container stored its pointer first after all. */
    return hash_watched(contents) == contents->hash && resize_before(contents, watched_within(contents, length));
}

/* From the first byte that differs to the last. It is inverted if none does. */
static struct range find_changes(struct range range, const uint8_t *old)
{
    struct range changed = {UINTPTR_MAX, 0};
    uint8_t piece[PIECE_BYTES];
    for (uintptr_t at = range.start; at < range.end; at += sizeof piece) {
        const size_t size = program_read(piece, at, min_u64(sizeof piece, range.end - at));
        for (size_t i = 0; i < size; i++) {
            if (piece[i] != old[at - range.start + i]) {
                changed = (struct range){min_u64(changed.start, at + i), at + i + 1};
            }
        }
    }
    return changed;
}

void moved_contents_log(struct thread *thread, const struct moved_contents *contents, const struct object *object,
                        uintptr_t pc)
{
    const uint64_t element = contents->extent->element_size;
    const uintptr_t end_of_all = contents->pointer + contents->length;
    const struct range range = {object->address, min_u64(object_end(object), end_of_all)};
    if (range.start >= range.end) {
        return;
    }
    const uint8_t *old = contents->before.bytes + (range.start - contents->watched.start);
    const struct stack *stack = stack_capture(thread, pc);
    lines_lock_range(thread, object->address, object->size);
    struct range changed = find_changes(range, old);
    /* The one element that did not fit was written, even if it is all zeros. */
    if (is_vector(contents) && contents->length == contents->old_capacity + element &&
        range.end > end_of_all - element) {
        changed = (struct range){min_u64(changed.start, end_of_all - element), end_of_all};
    }
    if (changed.start < changed.end) {
        const uintptr_t start = max_u64(range.start, changed.start - (changed.start - contents->pointer) % element);
        const uintptr_t end = min_u64(range.end, changed.end + (end_of_all - changed.end) % element);
        record_earlier_write(thread, &(struct access){.object = object,
                                                      .start = start,
                                                      .size = (uint32_t)(end - start),
                                                      .flags = ACCESS_WRITE | ACCESS_INFERRED,
                                                      .via = ACCESS_VIA_CPU,
                                                      .old = old + (start - range.start),
                                                      .stack = stack});
    }
    lines_unlock(thread);
}

void moved_contents_release(struct moved_contents *contents)
{
    if (contents->before.bytes != NULL) {
        buffer_release(&contents->before);
    }
    *contents = (struct moved_contents){0};
}
