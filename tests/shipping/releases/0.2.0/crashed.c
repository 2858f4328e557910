/* It writes to a freed block and past the end of another, and then overwrites a pointer and follows it. */
#include <stdlib.h>

struct queue {
    volatile long counts[2];
    volatile int *volatile slot;
};

volatile int *volatile slot;
static volatile int two = 2;

int main(void)
{
    /* NOLINTBEGIN(clang-analyzer-*): these are the faults */
    volatile char *volatile name = malloc(20);
    name[10 * (size_t)two] = 1;
    free((void *)name);
    name[18] = 2;
    struct queue *volatile queue = malloc(sizeof *queue);
    queue->slot = &two;
    queue->counts[two] = 8;
    slot = queue->slot;
    return *slot;
    /* NOLINTEND(clang-analyzer-*) */
}
