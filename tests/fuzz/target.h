/* The functions that each NAME_fuzzer.c defines for libFuzzer, and the mutator that libFuzzer provides. */
#ifndef ICHNAEA_TESTS_FUZZ_TARGET_H
#define ICHNAEA_TESTS_FUZZ_TARGET_H

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

#endif
