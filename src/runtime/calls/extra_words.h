/* Logs the arguments and results that lie outside the integer registers of a call's or a return's record. */
#ifndef ICHNAEA_RUNTIME_CALLS_EXTRA_WORDS_H
#define ICHNAEA_RUNTIME_CALLS_EXTRA_WORDS_H

#include "format/records.h"
#include "runtime/arch/cpu.h"
#include "runtime/signal/actions.h"

#include <stddef.h>

/* `counts` has a number for each area. 0 if no words are wanted. */
static inline size_t extra_words_size(const uint16_t *counts)
{
    const size_t total = (size_t)counts[AREA_INTEGER] + counts[AREA_VECTOR] + counts[AREA_X87] + counts[AREA_MEMORY];
    return total != 0 ? sizeof(struct extra_words) + total * sizeof(uint64_t) : 0;
}

/* `memory` is where that area starts. The guard is open. */
void extra_words_fill(struct extra_words *extra, const uint16_t *counts, const struct registers *regs,
                      uintptr_t memory);

#endif
