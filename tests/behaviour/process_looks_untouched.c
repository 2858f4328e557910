/*
 * The program finds the environment, and the free descriptors, that it finds natively.
 *
 * record: -w idle
 */
#include "expect.h"

int idle;

int main(void)
{
    for (char **entry = environ; *entry; entry++)
        printf("%.*s\n", (int)strcspn(*entry, "="), *entry);
    for (int i = 0; i < 20; i++)
        printf("%d\n", dup(0));
    fflush(stdout);
    EXPECT_TOTAL(0, "access idle");
    return 0;
}
