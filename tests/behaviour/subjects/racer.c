/* Two threads add to a counter with a plain instruction until they have lost an update. Prints adds and sum. */
#include "../expect.h"

enum { ADDS = 2000, MOST_ATTEMPTS = 100 };

long counter;
static _Atomic int arrived;

THREAD(add)
{
    /* A thread that slept here would wake after the other had finished. */
    for (arrived++; arrived % 2 != 0;)
        __builtin_ia32_pause();
    for (int i = 0; i < ADDS; i++)
        __asm__ volatile("incq %0" : "+m"(counter) : : "cc");
    return NULL;
}

int main(void)
{
    long adds = 0;
    for (int attempt = 0; attempt < MOST_ATTEMPTS && counter == adds; attempt++) {
        run_threads(2, add);
        adds += 2L * ADDS;
    }
    printf("%ld %ld\n", adds, counter);
    return 0;
}
