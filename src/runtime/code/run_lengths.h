/* Where a stub may take a shortcut: the lengths in guard/filter.h. Everything needs the runtime lock. */
#ifndef ICHNAEA_RUNTIME_CODE_RUN_LENGTHS_H
#define ICHNAEA_RUNTIME_CODE_RUN_LENGTHS_H

#include "runtime/arch/sys.h"

void run_lengths_measure(uintptr_t page, uint8_t lengths[PAGE_BYTES]);

/* Ends the runs at a range that is about to be watched. */
void run_lengths_exclude(uintptr_t start, size_t size);

#endif
