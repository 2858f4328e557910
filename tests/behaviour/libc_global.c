/*
 * A copy-relocated variable of libc has one history, whichever module touches it.
 *
 * record: -w optind
 */
#include "expect.h"

int main(void)
{
    char *arguments[] = {"program", "-a", "-b", NULL};
    while (getopt(3, arguments, "ab") != -1)
        continue;
    int parsed = *(volatile int *)&optind;
    CHECK(parsed == 3);
    EXPECT_TOTAL(3, "write optind module=libc.so.6");
    EXPECT_SOME("read optind module=libc.so.6");
    EXPECT("read optind value=3 stack=main");
    return 0;
}
