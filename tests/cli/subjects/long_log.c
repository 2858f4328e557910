/* Writes that do not fold, within calls, and then a long loop that does. */
#include <stdlib.h>

volatile unsigned scrambled;
volatile unsigned steady;

__attribute__((noinline)) static void scramble(int rounds)
{
    for (unsigned i = 0, next = 1; i < (unsigned)rounds; i++) {
        next = next * 1103515245 + 12345;
        scrambled = next;
    }
}

int main(int argc, char **argv)
{
    scramble(argc > 2 ? atoi(argv[1]) : 0);
    for (int i = 0; argc > 2 && i < atoi(argv[2]); i++) {
        steady = 1;
    }
    return 0;
}
