/* Opens every protection key with wrpkru, as a careless library might, and then writes to its object. */
volatile int counter;

int main(void)
{
    counter = 1;
    __asm__ volatile("wrpkru" : : "a"(0), "c"(0), "d"(0) : "memory");
    counter = 2;
    return 0;
}
