/* One run of a case: random registers and memory, adjusted so that its operands lie in the arena. */
#ifndef ICHNAEA_TESTS_TRIAL_H
#define ICHNAEA_TESTS_TRIAL_H

#include "forms.h"
#include "machine.h"

enum { MAX_REGIONS = 2, MAX_REGION_SIZE = 1024 };

/* The memory around one operand. The trial fills it before the case runs, and reads it afterwards. */
struct region {
    const ZydisDecodedOperand *operand;
    uintptr_t address; /* of the operand; for a string or a gather, of its element 0 */
    uintptr_t start;
    size_t size;
    uint8_t bytes[MAX_REGION_SIZE];
};

struct outcome {
    struct machine machine;
    uint8_t bytes[MAX_REGIONS][MAX_REGION_SIZE];
};

struct trial {
    uintptr_t code;
    struct instruction instruction;
    struct machine machine;
    struct region regions[MAX_REGIONS];
    size_t region_count;
    bool bytes_are_prescribed; /* other bytes would make the case fault or jump away */
};

/* Where a trial puts its operand. */
enum placement {
    IN_OBJECT,
    ANYWHERE,     /* across the object's ends, beside it, or on another page */
    INTO_GUARDED, /* from an unguarded page into a guarded one */
    OUT_OF_GUARDED,
};

uintptr_t place_in_object(const struct instruction *instruction);

/* False if registers that the trial must set for an address have a second use that conflicts. */
bool trial_can_place_operands(const struct instruction *instruction);

/* `bytes` are the case at `code`, unpatched. */
void trial_prepare(struct trial *trial, uintptr_t code, const void *bytes, enum placement placement);

void trial_run(const struct trial *trial, struct outcome *outcome);

#endif
