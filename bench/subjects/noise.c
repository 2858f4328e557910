/* `noise COUNT` stores that many random 64-bit values, which no compression can shrink. */
#include "timing.h"

#include <stdint.h>
#include <sys/random.h>

volatile uint64_t __attribute__((aligned(4096))) noise;

int main(int argc, char **argv)
{
    require(argc == 2, "tell how many stores to make");
    uint64_t values[32];
    for (long done = 0, count = strtol(argv[1], NULL, 10); done < count; done++) {
        const size_t index = (size_t)done % (sizeof values / sizeof *values);
        require(index != 0 || getrandom(values, sizeof values, 0) == sizeof values, "getrandom failed");
        noise = values[index];
    }
    return 0;
}
