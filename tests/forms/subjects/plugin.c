/* For tour.c to load. */
#include <stdlib.h>

volatile int plugin_state;

void plugin_work(void);
void plugin_work(void)
{
    volatile char *block = malloc(10);
    block[9] = 1;
    free((void *)block);
    plugin_state = 4;
}
