/* Where the debug info says that a parameter is at its function's first instruction. */
#ifndef ICHNAEA_SYMBOLS_ENTRY_LOCATION_H
#define ICHNAEA_SYMBOLS_ENTRY_LOCATION_H

#include "symbols/placed_value.h"

enum location_form {
    LOCATION_ABSENT,   /* the parameter is unused, or was removed */
    LOCATION_CONSTANT, /* it is the same in every call, so it need not be passed */
    LOCATION_SINGLE,   /* one for the whole body, which may hold only after the prologue */
    LOCATION_LISTED,   /* one for the first instruction */
};

struct entry_location {
    enum location_form form;
    bool is_indirect;  /* the words, if any, are the parameter's address */
    bool in_frame;     /* at an offset from the frame base */
    uint8_t described; /* a bit for each word of which it gives some part, anywhere in the function */
    struct word_source words[VALUE_MAX_WORDS];
};

/* `size` is that of the parameter's type. */
struct entry_location parameter_entry_location(Dwarf_Die *function, Dwarf_Die *parameter, uint64_t entry,
                                               uint64_t size);

#endif
