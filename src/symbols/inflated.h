/*
 * An ELF file's debug info, with its zlib sections inflated. libdw would do that itself, at a third of the speed, and
 * once for the planner and again for the sealer. Here all who have one file open share one image, from any thread.
 */
#ifndef ICHNAEA_SYMBOLS_INFLATED_H
#define ICHNAEA_SYMBOLS_INFLATED_H

#include <gelf.h>

struct inflated;

/* NULL if nothing is compressed so, or anything is amiss. libdw can then be given the file as it is. */
struct inflated *inflated_acquire(Elf *elf);
void inflated_release(struct inflated *inflated);

/* The image as an ELF file that has only the sections which are not loaded. Call elf_end before the release. */
Elf *inflated_open(const struct inflated *inflated);

#endif
