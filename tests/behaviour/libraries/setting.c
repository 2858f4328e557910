/* A constructor that writes a variable of the library's own. */
volatile int setting;

__attribute__((constructor)) static void set(void)
{
    setting = 7;
}
