/* Writes that do not fold, within calls, and then a long loop that does. */
#include <stdlib.h>

volatile unsigned scrambled;
volatile unsigned steady;

__attribute__((noinline)) static void scramble(long rounds)
{
    for (unsigned i = 0, next = 1; i < rounds; i++) {
        next = next * 1103515245 + 12345;
        scrambled = next;
    }
}

int main(int argc, char **argv)
{
    scramble(argc > 2 ? strtol(argv[1], NULL, 10) : 0);
    for (int i = 0; argc > 2 && i < strtol(argv[2], NULL, 10); i++) {
        steady = 1;
    }
    return 0;
}
