/*
 * Library calls work, lazily bound too, when their table shares a page with an object.
 *
 * record: -w beside_table
 * compile: -Wl,-z,lazy -Wl,-z,norelro
 */
#include "expect.h"

volatile int beside_table = 1;

int main(void)
{
    for (int i = 1; i <= ROUNDS; i++) {
        char text[16];
        snprintf(text, sizeof text, "%d", i + 1);
        beside_table = (int)strtol(text, NULL, 10);
        EXPECT("write beside_table old=%d new=%d", i, i + 1);
    }
    return 0;
}
