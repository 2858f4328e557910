/* Reading the program's memory where it may be unmapped. The caller has the guard open. */
#ifndef ICHNAEA_RUNTIME_CORE_SAFE_MEMORY_H
#define ICHNAEA_RUNTIME_CORE_SAFE_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Each returns how many bytes it copied before the first that faulted. */
size_t safe_read(void *to, uintptr_t from, size_t size);
size_t safe_write(uintptr_t to, const void *from, size_t size);

/* The size of the string with its NUL; or, if a fault or `limit` comes first, the bytes before that. */
size_t safe_string_size(uintptr_t string, size_t limit);

/* Stores 1, 2, 4 or 8 bytes in one piece, or 16 in two. `from` has at least 8. */
bool safe_store(uintptr_t to, const void *from, size_t size);

bool safe_load(uintptr_t from, uint64_t *word);

#endif
