/* Finding and reading the entries of .eh_frame. Nothing here can fault, whatever the bytes are. */
#ifndef ICHNAEA_RUNTIME_MODULES_EH_FRAME_H
#define ICHNAEA_RUNTIME_MODULES_EH_FRAME_H

#include "runtime/base/module.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct reader {
    uintptr_t at;
    uintptr_t end;
    bool failed;
};

uint64_t read_fixed(struct reader *reader, size_t size);
uint64_t read_uleb(struct reader *reader);
int64_t read_sleb(struct reader *reader);
uint64_t read_encoded(struct reader *reader, uint8_t encoding);

struct frame_entry {
    uintptr_t start; /* of the code that it covers */
    uintptr_t end;
    uint64_t code_factor;
    int64_t data_factor;
    uint64_t return_column;
    uint8_t encoding;
    bool is_signal_frame;
    bool is_derived; /* the recorder has inferred it, and may have taken data for code */
    struct reader common_program;
    struct reader program;
};

bool eh_frame_find(const struct frame_index *index, uintptr_t pc, struct frame_entry *entry);

#endif
