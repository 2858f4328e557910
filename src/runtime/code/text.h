/* Changing the program's code while other threads may be running it. Needs the runtime lock and an open guard. */
#ifndef ICHNAEA_RUNTIME_CODE_TEXT_H
#define ICHNAEA_RUNTIME_CODE_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Only a private, read-only mapping of a file: anything else may be rewritten behind our back. */
bool text_is_patchable(uintptr_t start, size_t size);

/* `starts` has a bit for each offset at which a thread may be about to run an instruction, before or after. Meanwhile
 * each of those is an invalid opcode. */
bool text_replace(uintptr_t start, const uint8_t *bytes, size_t size, uint32_t starts);

/* The same for taking a patch out, but if the page cannot be written, this replaces it with a changed copy. */
bool text_restore(uintptr_t start, const uint8_t *bytes, size_t size, uint32_t starts);

/* Changes whenever code does. Needs no lock. */
uint64_t text_generation(void);

#endif
