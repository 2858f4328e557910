#include "runtime/calls/extra_words.h"

#include "runtime/arch/vectors.h"
#include "runtime/base/runtime.h"
#include "runtime/guard/program_memory.h"

#include <string.h>

#define X87_IN_SAVED_STATE 32U

void extra_words_fill(struct extra_words *extra, const uint16_t *counts, const struct registers *regs, uintptr_t memory)
{
    uint64_t *word = extra->words;
    memcpy(extra->counts, counts, sizeof extra->counts);
    if (counts[AREA_INTEGER] != 0) {
        *word++ = regs->gpr[RDX];
    }
    for (unsigned i = 0; i < counts[AREA_VECTOR]; i++) {
        uint64_t halves[2];
        vector_read_xmm(i / 2, halves);
        *word++ = halves[i % 2];
    }
    if (counts[AREA_X87] != 0) {
        struct sse_state state;
        cpu_save_sse(&state);
        memcpy(word, state.bytes + X87_IN_SAVED_STATE, counts[AREA_X87] * sizeof *word);
        word += counts[AREA_X87];
    }
    /* --no-values keeps the program's memory out of the trace. Words that are not read count as unknown. */
    const size_t wanted = counts[AREA_MEMORY] * sizeof *word;
    memset(word, 0, wanted);
    const size_t got = wanted == 0 || runtime_has(OPTION_NO_VALUES) ? 0 : program_read(word, memory, wanted);
    extra->counts[AREA_MEMORY] = (uint16_t)(got / sizeof *word);
}
