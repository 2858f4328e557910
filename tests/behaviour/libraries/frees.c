/* A library that reaches free in each way that the linker can bind it. */
#include <stdlib.h>

void (*volatile library_release)(void *) = free;

void library_free(void *block, int through_pointer);

void library_free(void *block, int through_pointer)
{
    if (through_pointer)
        library_release(block);
    else
        free(block);
}
