/*
 * A build with AddressSanitizer starts, and is recorded.
 *
 * record: -w counter
 * compile: -fsanitize=address
 * dynamic: AddressSanitizer is a shared library
 * glibc: AddressSanitizer is built for it
 */
#include "expect.h"

volatile int counter;

/* The leak check stops the process through ptrace, which some containers forbid. */
const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return "detect_leaks=0";
}

int main(void)
{
    for (int i = 1; i <= ROUNDS; i++) {
        char *volatile block = malloc(100);
        counter = i;
        free(block);
        EXPECT("write counter new=%d stack=main", i);
    }
    return 0;
}
