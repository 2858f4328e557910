/*
 * A void pointer to something that is no heap block cannot be followed, and the verdict says so.
 *
 * record: -w '*opaque'
 * reason: unknown size
 */
#include "expect.h"

static char storage[8];
void *volatile opaque;

int main(void)
{
    opaque = malloc(10);
    EXPECT("watch *opaque size=10");
    opaque = storage;
    EXPECT("unwatch *opaque size=10");
    return 0;
}
