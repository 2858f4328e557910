#include "forms.h"

int Shape::area()
{
    return sides;
}

static thread_local struct {
    char tag;
    long depth;
} nested;

void elsewhere()
{
    STORE(nested.depth, 9);
    KEEP(nested);
}
