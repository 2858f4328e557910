/* Has a malloc of its own, inside which it waits for its input to end. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

volatile int counter;

__attribute__((noinline)) void *malloc(size_t size)
{
    char text[32];
    const int length = snprintf(text, sizeof text, "ready %d\n", getpid());
    if (write(STDOUT_FILENO, text, (size_t)length) == length) {
        counter = (int)read(STDIN_FILENO, text, size);
    }
    _exit(counter);
}

int main(void)
{
    free(malloc(1));
    return 1;
}
