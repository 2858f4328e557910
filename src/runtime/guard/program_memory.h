/* The runtime's own reads and writes of the program's memory, which may be guarded or unmapped. The guard is open. */
#ifndef ICHNAEA_RUNTIME_GUARD_PROGRAM_MEMORY_H
#define ICHNAEA_RUNTIME_GUARD_PROGRAM_MEMORY_H

#include "runtime/arch/safe_memory.h"
#include "runtime/arch/signals.h"
#include "runtime/guard/backend.h"

/* Each returns how many bytes it copied before the first that faulted. */
size_t program_read(void *to, uintptr_t from, size_t size);
size_t program_write(uintptr_t to, const void *from, size_t size);

/* Leaves `word` alone if it fails. */
bool program_load(uintptr_t from, uint64_t *word);

/* The value of an lvalue in the program's memory, with zeros for what cannot be read. */
#define PROGRAM_VALUE(place)                                                                                           \
    ({                                                                                                                 \
        __typeof__((void)0, place) value_ = {0};                                                                       \
        program_read(&value_, (uintptr_t) & (place), sizeof(__typeof__(place)));                                       \
        value_;                                                                                                        \
    })

/* The size of the string with its NUL; or, if a fault or `limit` comes first, the bytes before that. */
size_t program_string_size(uintptr_t string, size_t limit);

/* Copies as much of the string as can be read and fits in `room` with a NUL. Returns `to`. */
char *program_read_string(char *to, uintptr_t from, size_t room);

/* Stores 1, 2, 4 or 8 bytes in one piece, or 16 in two, as an instruction would. `from` has at least 8. */
bool program_store(uintptr_t to, const void *from, size_t size);

/* Whether a range of at most a page can be written. */
bool program_can_write(uintptr_t start, size_t size);

/* Atomically keeps only the bits `kept` of a word that is known to be writable, and sets the bits `set`. */
void program_update_bits(uintptr_t address, uint32_t kept, uint32_t set);

/* Wakes one thread that sleeps on the futex there. */
void program_wake(uintptr_t address);

/* These have the program's memory on both sides, and the destination is known to be writable. */
void program_copy(uintptr_t to, uintptr_t from, size_t size);
void program_zero(uintptr_t start, size_t size);

/* Gives whole pages of private memory back to the kernel, so that they read as zeros. */
bool program_discard(uintptr_t start, size_t size);

/* program_load for a place that is seldom guarded. It looks for guarded pages only once the thread has met one. */
ALWAYS_INLINE bool program_load_stacked(uintptr_t from, uint64_t *word)
{
    const bool may_fault = thread_self()->guard.has_faulted && guard_key_bits == 0;
    return (likely(!may_fault) && likely(safe_copy_small(word, from, sizeof *word))) || program_load(from, word);
}

/* Compares the words, of which one must differ. Every event comes here, so it does not look for guarded pages: after a
 * fault, the caller has program_find_words change the addresses to where the words are now, and tries again. */
static inline struct difference program_first_difference(struct expected_word *words)
{
    return safe_first_difference(words);
}

/* False if no other try could do better. An address may lead to a mirror, so the words must be forgotten when a page
 * leaves one (`leaving` in shortcuts.h). */
bool program_find_words(struct expected_word *words, size_t count);

/* For the handler of a fault in the runtime: if one of these functions raised it, has that fail, and returns true. */
bool program_access_fails(struct kernel_context *context);

#endif
