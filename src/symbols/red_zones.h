/*
 * Clang's AddressSanitizer pads each global with a red zone, and counts that in the symbol's size. The true sizes are
 * in the descriptors that the module registers at its start. Unlike a type, those also cover a flexible array's
 * initialiser, and are there without debug info.
 */
#ifndef ICHNAEA_SYMBOLS_RED_ZONES_H
#define ICHNAEA_SYMBOLS_RED_ZONES_H

#include "symbols/module_file.h"

/* Corrects the sizes in an array of struct module_symbol. */
void red_zones_trim(Elf *elf, GArray *symbols);

#endif
