#include "symbols/abi.h"

#include "symbols/classification.h"
#include "symbols/members.h"
#include "symbols/triviality.h"

#define WORD 8U

static void mark_all_unknown(struct abi *abi)
{
    abi->unknown[AREA_INTEGER] = abi->unknown[AREA_VECTOR] = abi->unknown[AREA_MEMORY] = true;
}

static void place_in_a_row(struct placed_value *value, enum word_area area, uint64_t first)
{
    for (uint64_t i = 0; value->size <= WORD * VALUE_MAX_WORDS && i * WORD < value->size; i++) {
        value->words[i] = word_in(area, first + i);
    }
}

/* `next` counts the registers that are taken in each area. */
static void place_by_classes(struct placed_value *value, const enum abi_class *classes, uint64_t *next)
{
    for (unsigned i = 0; i < 2; i++) {
        if (classes[i] == ABI_INTEGER) {
            value->words[i] = word_in(AREA_INTEGER, next[AREA_INTEGER]++);
        } else if (classes[i] == ABI_SSE) {
            value->words[i] = word_in(AREA_VECTOR, 2 * next[AREA_VECTOR]++);
        } else if (classes[i] == ABI_SSEUP) {
            value->words[i] = word_in(AREA_VECTOR, 2 * next[AREA_VECTOR] - 1);
        } else {
            value->words[i] =
                classes[i] == ABI_NO_CLASS ? (struct word_source){.origin = WORD_CONSTANT} : word_in(AREA_X87, i);
        }
    }
}

static struct classification classify(const struct abi *abi, struct placed_value *value, enum triviality *triviality)
{
    if (value->type.cu == NULL) {
        *triviality = TRIVIAL;
        return (struct classification){.passing = PASS_UNKNOWN};
    }
    struct classification found = type_classify(abi->file, &value->type);
    value->size = found.size;
    *triviality = type_triviality(abi->file, &value->type, abi->marks_defaulted);
    if (abi->places_only_scalars && !type_is_scalar(&value->type)) {
        *triviality = TRIVIAL;
        found.passing = PASS_UNKNOWN;
    }
    return found;
}

void abi_place_result(struct abi *abi, struct placed_value *result)
{
    enum triviality triviality = TRIVIAL;
    const struct classification found = classify(abi, result, &triviality);
    if (triviality == NOT_TRIVIAL || found.passing == PASS_IN_MEMORY) {
        abi->used[AREA_INTEGER]++;
        place_in_a_row(result, AREA_MEMORY, 0);
    } else if (triviality == PERHAPS_TRIVIAL || found.passing >= PASS_WIDE_VECTOR) {
        abi->unknown[AREA_INTEGER] = true;
    } else if (found.passing == PASS_COMPLEX_X87) {
        place_in_a_row(result, AREA_X87, 0);
    } else {
        uint64_t next[AREA_COUNT] = {0};
        place_by_classes(result, found.classes, next);
    }
}

static void place_on_stack(struct abi *abi, struct placed_value *value, uint64_t alignment)
{
    const uint64_t step = MAX(alignment / WORD, 1);
    const uint64_t first = (abi->used[AREA_MEMORY] + step - 1) / step * step;
    abi->used[AREA_MEMORY] = first + (value->size + WORD - 1) / WORD;
    if (!abi->unknown[AREA_MEMORY]) {
        place_in_a_row(value, AREA_MEMORY, first);
    }
}

static void place_in_registers(struct abi *abi, struct placed_value *value, const struct classification *found)
{
    const unsigned integers = (found->classes[0] == ABI_INTEGER) + (found->classes[1] == ABI_INTEGER);
    const unsigned vectors = (found->classes[0] == ABI_SSE) + (found->classes[1] == ABI_SSE);
    if ((integers != 0 && abi->unknown[AREA_INTEGER]) || (vectors != 0 && abi->unknown[AREA_VECTOR])) {
        abi->unknown[AREA_INTEGER] |= integers != 0;
        abi->unknown[AREA_VECTOR] |= vectors != 0;
        abi->unknown[AREA_MEMORY] = true;
    } else if (abi->used[AREA_INTEGER] + integers <= ABI_INTEGER_REGISTERS &&
               abi->used[AREA_VECTOR] + vectors <= ABI_VECTOR_REGISTERS) {
        place_by_classes(value, found->classes, abi->used);
    } else if (abi->splits_int128 && integers == 2 && found->alignment > WORD && type_is_scalar(&value->type)) {
        abi->unknown[AREA_INTEGER] = abi->unknown[AREA_MEMORY] = true;
    } else {
        place_on_stack(abi, value, found->alignment);
    }
}

void abi_place_argument(struct abi *abi, struct placed_value *argument, bool is_indirect)
{
    enum triviality triviality = TRIVIAL;
    struct classification found = classify(abi, argument, &triviality);
    if (triviality == NOT_TRIVIAL || (triviality == PERHAPS_TRIVIAL && is_indirect)) {
        argument->by_reference = true;
        argument->size = WORD;
        place_in_registers(abi, argument, &(struct classification){.classes = {ABI_INTEGER}, .alignment = WORD});
    } else if (triviality == PERHAPS_TRIVIAL || found.passing == PASS_UNKNOWN) {
        mark_all_unknown(abi);
    } else if (found.passing == PASS_WIDE_VECTOR) {
        abi->unknown[AREA_VECTOR] = abi->unknown[AREA_MEMORY] = true;
    } else if (found.passing != PASS_BY_CLASSES || found.classes[0] == ABI_X87) {
        place_on_stack(abi, argument, found.alignment);
    } else {
        place_in_registers(abi, argument, &found);
    }
}
