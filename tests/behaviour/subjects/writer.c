/* Makes as many writes as asked, each with new bytes, and a third as many reads; then prints a line. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

volatile uint64_t counter;

int main(int argc, char **argv)
{
    uint64_t writes = argc > 1 ? strtoull(argv[1], NULL, 10) : 0;
    for (uint64_t i = 1; i <= writes; i++) {
        counter = i * 0x9e3779b97f4a7c15;
        if (i % 3 == 0 && counter == 0)
            return 1;
    }
    puts("finished");
    return 0;
}
