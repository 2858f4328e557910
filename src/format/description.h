/*
 * What the recorder tells a process about a module whose loaded image does not say it: a static program has no dynamic
 * symbols, some linkers leave out the index of .eh_frame, and musl has no unwind rules. Addresses are as the ELF file
 * counts them.
 */
#ifndef ICHNAEA_FORMAT_DESCRIPTION_H
#define ICHNAEA_FORMAT_DESCRIPTION_H

#include "format/fnv.h"

#include <stddef.h>
#include <stdint.h>

enum libc_kind { LIBC_NONE = 0, LIBC_GLIBC = 1, LIBC_MUSL = 2 };

/* What only musl's shared library exports. */
#define MUSL_LINKER_SYMBOL "__dls3"

struct described_symbol {
    uint64_t key; /* description_key of its name */
    uint64_t address;
};

struct described_range {
    uint64_t start;
    uint64_t size;
};

enum described_rules {
    RULES_IN_EH_FRAME = 0, /* `rules` is the address of its entry there */
    RULES_DERIVED = 1,     /* `rules` is an offset in the description's `programs` */
    RULES_SIGNAL_RETURN = 2,
};

/* Derived rules are call frame instructions as in .eh_frame, with these factors and nothing in common. */
#define DERIVED_DATA_FACTOR (-8)
#define DERIVED_RETURN_COLUMN 16U

struct described_function {
    uint64_t start;
    uint64_t rules;
    uint32_t size;
    uint32_t rules_size : 30;
    uint32_t kind : 2; /* enum described_rules */
};

struct described_list {
    uint32_t offset; /* from the start of the description */
    uint32_t count;
};

/* In a META_PLAN record, which a PLAN_DESCRIPTION leads to. */
struct description {
    _Atomic uint32_t head;
    uint16_t libc; /* enum libc_kind: the one that is linked into the module */
    uint16_t is_stripped;
    struct described_range libc_code;
    struct described_list symbols;   /* by key: those with a name that libc or the language's runtime may have */
    struct described_list functions; /* by address: those that the module's own index lacks */
    struct described_list programs;  /* bytes */
};

static inline const void *description_list(const struct description *description, struct described_list list)
{
    return (const char *)description + list.offset;
}

/* The one that holds the address, or NULL. */
static inline const struct described_function *described_function_at(const struct described_function *functions,
                                                                     uint32_t count, uint64_t address)
{
    uint32_t low = 0;
    while (low < count) {
        const uint32_t middle = low + (count - low) / 2;
        if (functions[middle].start <= address) {
            low = middle + 1;
        } else {
            count = middle;
        }
    }
    return low != 0 && address - functions[low - 1].start < functions[low - 1].size ? &functions[low - 1] : NULL;
}

static inline uint64_t description_key(const char *name)
{
    return fnv_add_text(FNV_START, name);
}

#endif
