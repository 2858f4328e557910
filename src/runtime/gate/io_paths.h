/* Absolute names for the files that system calls mean. Each fills PATH_MAX bytes at most. The guard is open. */
#ifndef ICHNAEA_RUNTIME_GATE_IO_PATHS_H
#define ICHNAEA_RUNTIME_GATE_IO_PATHS_H

#include "runtime/signal/actions.h"

#include <stdbool.h>
#include <stdint.h>

/* False for a pipe, a socket or the like. Empty for a descriptor that is not open. */
bool path_of_descriptor(char *out, int descriptor);

/* The program's string at `name`, which is relative to the descriptor `folder`, or to AT_FDCWD. */
void path_of_name(char *out, int folder, uintptr_t name);

/* False if no file is mapped there. */
bool path_of_mapping(char *out, uintptr_t address);

#endif
