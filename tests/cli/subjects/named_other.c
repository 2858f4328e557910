/* A second file, with a static of the same name as one in named.c. */
#include "named.h"

static volatile int depth;

void write_other_depth(void)
{
    depth = 20;
}
