/* Accesses for which a fault is an ordinary result. Only guard/ uses them; the rest uses guard/program_memory.h. */
#ifndef ICHNAEA_RUNTIME_ARCH_SAFE_MEMORY_H
#define ICHNAEA_RUNTIME_ARCH_SAFE_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Returns how many bytes it copied before the first that faulted. An aligned word is copied in one piece. */
size_t safe_copy(void *to, const void *from, size_t size);

/* Stores 1, 2, 4 or 8 bytes in one piece, or 16 in two. `from` has at least 8. */
bool safe_store(uintptr_t to, const void *from, size_t size);

/* Atomically writes the byte with the value that it has. */
bool safe_rewrite(uintptr_t address);

/* Whether the word at base + offsets[i] equals values[i] for every i. */
bool safe_words_match(uintptr_t base, const uint32_t *offsets, const uint64_t *values, uint32_t count);

/* The same for as many of the first words as lie in the page at base + page_offset. Returns how many those are, or 0 if
 * one differs. */
uint32_t safe_words_match_in_page(uintptr_t base, const uint32_t *offsets, const uint64_t *values, uint32_t count,
                                  uint32_t page_offset);

/* After a fault between safe_begin and safe_end, the handler resumes at safe_failed. */
extern const char safe_begin[], safe_end[], safe_failed[];

static inline bool safe_memory_has(uintptr_t rip)
{
    return rip >= (uintptr_t)safe_begin && rip < (uintptr_t)safe_end;
}

#endif
