#include "runtime/unwind/memo.h"

#include <string.h>

/* A memo that is full starts again, empty and larger. Most threads have few stacks, and so touch few pages. */
#define FEWEST_SLOTS 64U
#define MOST_SLOTS 65536U
#define GROWTH 4U
#define WORDS_PER_SLOT 8U

_Atomic uint64_t memo_generation = 1;

/* One mapping holds the slots and then the words, with room for one more fingerprint and its result. */
static size_t mapping_size(size_t slots)
{
    return slots * sizeof(struct memo_slot) +
           (slots * WORDS_PER_SLOT + FINGERPRINT_WORDS + 1) * sizeof(struct expected_word);
}

/* False if there is no memory. */
static bool make_room(struct walk_memo *memo)
{
    size_t slots = memo->slots != NULL ? (size_t)memo->mask + 1 : 0;
    const bool is_full = memo->slots_used >= slots / 2 || memo->words_used > slots * WORDS_PER_SLOT;
    const uint64_t generation = memo_generation;
    if (!is_full && memo->generation == generation) {
        return true;
    }
    const size_t wanted = slots != 0 ? slots * GROWTH : FEWEST_SLOTS;
    struct memo_slot *grown = is_full && slots < MOST_SLOTS ? memory_map(mapping_size(wanted)) : NULL;
    if (grown != NULL) {
        if (slots != 0) {
            memory_unmap(memo->slots, mapping_size(slots));
        }
        slots = wanted;
    } else if (slots != 0) {
        grown = memset(memo->slots, 0, slots * sizeof *grown);
    } else {
        return false;
    }
    *memo = (struct walk_memo){.generation = generation, .slots = grown, .mask = (uint32_t)(slots - 1)};
    return true;
}

static struct expected_word *free_words(const struct walk_memo *memo)
{
    return (struct expected_word *)(memo->slots + memo->mask + 1) + memo->words_used;
}

/* Makes a run of the part of the fingerprint that the tree lacks. This goes by the fingerprint and not by the stack,
 * which another thread may have overwritten since. */
static void remember(struct walk_memo *memo, struct memo_slot key, const struct stack_fingerprint *fingerprint,
                     const void *result)
{
    const struct expected_word *next = fingerprint->words;
    const struct expected_word *end = next + fingerprint->count;
    struct memo_slot *slot;
    while ((slot = memo_slot_for(memo, key.place, key.value))->run != NULL) {
        const struct expected_word *word = slot->run;
        for (; next != end && !memo_is_result(word) && word->value == next->value; word++, next++) {
        }
        if (next == end || memo_is_result(word)) {
            return;
        }
        key = (struct memo_slot){.place = (uintptr_t)word, .value = next++->value};
    }
    struct expected_word *word = key.run = free_words(memo);
    while (next != end) {
        *word++ = *next++;
    }
    *word = (struct expected_word){(uintptr_t)word, (uintptr_t)result};
    memo->words_used += (uint32_t)(word + 1 - key.run);
    memo->slots_used++;
    *slot = key;
}

static __attribute__((noinline)) const void *walk_and_remember(const struct thread *thread, struct walk_memo *memo,
                                                               uintptr_t pc, walk_function *walk)
{
    if (!make_room(memo)) {
        return walk(thread, pc, NULL);
    }
    struct stack_fingerprint fingerprint = {.words = free_words(memo)};
    const void *result = walk(thread, pc, &fingerprint);
    if (fingerprint.count <= FINGERPRINT_WORDS) {
        remember(memo, (struct memo_slot){.place = pc, .value = thread->regs.gpr[RSP]}, &fingerprint, result);
    }
    return result;
}

/* The word could not be read. Compares the rest of its run once more, where the words are now. */
static __attribute__((noinline)) struct difference compare_again(struct expected_word *word)
{
    size_t count = 0;
    while (!memo_is_result(word + count)) {
        count++;
    }
    return program_find_words(word, count) ? program_first_difference(word) : (struct difference){word, word->value};
}

const void *memo_search(struct thread *thread, struct walk_memo *memo, uintptr_t pc, walk_function *walk,
                        struct difference difference)
{
    while (difference.word != NULL) {
        if (unlikely(difference.found == difference.word->value)) {
            difference = compare_again(difference.word);
        }
        if (memo_is_result(difference.word)) {
            return (const void *)difference.word->value;
        }
        /* No run lies under a word's expected value, so a second fault ends the search. */
        struct expected_word *run = memo_slot_for(memo, (uintptr_t)difference.word, difference.found)->run;
        difference = run != NULL ? program_first_difference(run) : (struct difference){0};
    }
    return walk_and_remember(thread, memo, pc, walk);
}
