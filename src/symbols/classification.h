/* How the System V x86-64 ABI passes a value of a trivial type. */
#ifndef ICHNAEA_SYMBOLS_CLASSIFICATION_H
#define ICHNAEA_SYMBOLS_CLASSIFICATION_H

#include "symbols/entries.h"

/* The ABI's classes of an eightbyte. */
enum abi_class { ABI_NO_CLASS, ABI_INTEGER, ABI_SSE, ABI_SSEUP, ABI_X87, ABI_X87UP, ABI_MEMORY };

enum passing {
    PASS_BY_CLASSES,
    PASS_IN_MEMORY,
    PASS_COMPLEX_X87,
    PASS_WIDE_VECTOR, /* in a vector register if the code was built for AVX, and otherwise in memory */
    PASS_UNKNOWN,
};

struct classification {
    enum passing passing;
    enum abi_class classes[2];
    uint64_t size;
    uint64_t alignment;
};

struct classification type_classify(struct module_file *file, Dwarf_Die *type);

#endif
