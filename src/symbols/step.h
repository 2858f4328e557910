/* One step from a variable towards a part of it, or towards what it points to. */
#ifndef ICHNAEA_SYMBOLS_STEP_H
#define ICHNAEA_SYMBOLS_STEP_H

#include <stdint.h>

enum step_kind { STEP_MEMBER, STEP_INDEX, STEP_DEREFERENCE };

struct step {
    enum step_kind kind;
    char *member;
    int64_t index;
};

#endif
