/* Accesses for which a fault is an ordinary result. Only guard/ uses them; the rest uses guard/program_memory.h. */
#ifndef ICHNAEA_RUNTIME_ARCH_SAFE_MEMORY_H
#define ICHNAEA_RUNTIME_ARCH_SAFE_MEMORY_H

#include "runtime/arch/sys.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Returns how many bytes it copied before the first that faulted. An aligned word is copied in one piece. */
size_t safe_copy(void *to, const void *from, size_t size);

/* Stores 1, 2, 4 or 8 bytes in one piece, or 16 in two. `from` has at least 8. */
bool safe_store(uintptr_t to, const void *from, size_t size);

/* Atomically writes the byte with the value that it has. */
bool safe_rewrite(uintptr_t address);

struct expected_word {
    uintptr_t address;
    uint64_t value;
};

struct difference {
    struct expected_word *word;
    uint64_t found; /* the expected value if the word could not be read */
};

/* Compares words until one differs or faults. */
struct difference safe_first_difference(struct expected_word *words);

/* The linker gathers one of these for each load that is made in line. Each field is a distance from itself. */
struct safe_load {
    int32_t load;
    int32_t recovery;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): a label cannot stand in parentheses */
#define SAFE_MOVE(load, store, to, from, failed)                                                                       \
    __asm__ goto("1: " load "; " store "\n"                                                                            \
                 ".pushsection safe_loads, \"a\"; .balign 4; .long 1b - ., %l2 - .; .popsection"                       \
                 :                                                                                                     \
                 : "r"(to), "r"(from)                                                                                  \
                 : "rax", "memory"                                                                                     \
                 : failed)
/* NOLINTEND(bugprone-macro-parentheses) */

/* safe_copy of all or nothing, without a call if the size is 1, 2, 4 or 8. */
ALWAYS_INLINE bool safe_copy_small(void *to, uintptr_t from, size_t size)
{
    if (size == sizeof(uint64_t)) {
        SAFE_MOVE("mov (%1), %%rax", "mov %%rax, (%0)", to, from, failed);
    } else if (size == sizeof(uint32_t)) {
        SAFE_MOVE("mov (%1), %%eax", "mov %%eax, (%0)", to, from, failed);
    } else if (size == sizeof(uint16_t)) {
        SAFE_MOVE("movzwl (%1), %%eax", "mov %%ax, (%0)", to, from, failed);
    } else if (size == 1) {
        SAFE_MOVE("movzbl (%1), %%eax", "mov %%al, (%0)", to, from, failed);
    } else {
        return safe_copy(to, (const void *)from, size) == size;
    }
    return true;
failed:
    return false;
}

/* Where to go on after a fault at that instruction, or 0 if it is none of these accesses. */
uintptr_t safe_recovery(uintptr_t rip);

#endif
