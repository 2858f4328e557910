/* How some code works out a size, which tells an array's `n * sizeof *p` from a header's `sizeof *p + n`. */
#ifndef ICHNAEA_SYMBOLS_SIZE_FORM_H
#define ICHNAEA_SYMBOLS_SIZE_FORM_H

#include "symbols/decoder.h"

/* The number factor * unknown + constant. */
struct size_form {
    uint64_t factor;
    uint64_t constant;
    uint32_t unknown; /* equal numbers stand for equal values */
};

#define SIZE_FORM_UNKNOWN ((struct size_form){.factor = 1})

struct size_forms {
    struct size_form registers[CODE_REGISTERS];
    uint32_t unknowns;
};

void size_forms_init(struct size_forms *forms);
void size_forms_step(struct size_forms *forms, const struct decoded_instruction *instruction);

struct size_form size_form_product(struct size_form left, struct size_form right);

/* Whether it adds room for one such element, or more, to a varying number that is not a count of them. */
bool size_form_has_header(struct size_form form, uint64_t element_size);

#endif
