/*
 * Where a stub may take a shortcut (guard/shortcuts.h). For each offset in a region, a table holds how many bytes from
 * there on, up to 255, have the shortcut and are not watched. Everything needs the runtime lock.
 */
#ifndef ICHNAEA_RUNTIME_CODE_RUN_LENGTHS_H
#define ICHNAEA_RUNTIME_CODE_RUN_LENGTHS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct run_lengths {
    uint8_t *unwatched; /* NULL if there is no memory */
    unsigned bits;      /* it has 1 << bits entries */
};

/* The region's table, which starts as zeros. */
struct run_lengths run_lengths_of(unsigned region);

/* Fills in a page that has been granted a shortcut, and empties one that is about to lose it. */
void run_lengths_measure(uintptr_t page);
void run_lengths_clear(uintptr_t page);

/* Ends the runs at a range that is about to be watched. False if none of it has a shortcut. */
bool run_lengths_exclude(uintptr_t start, size_t size);

#endif
