/*
 * A copy-relocated variable of libc has one history, whichever module touches it.
 *
 * record: -w optind
 * dynamic: a static program has no copy relocations
 * glibc: it counts the writes of glibc's getopt
 */
#include "expect.h"

int main(void)
{
    char *arguments[] = {"program", "-a", "-b", NULL};
    while (getopt(3, arguments, "ab") != -1)
        continue;
    int parsed = *(volatile int *)&optind;
    CHECK(parsed == 3);
    EXPECT_TOTAL(3, "write optind module=" LIBC);
    EXPECT_SOME("read optind module=" LIBC);
    EXPECT("read optind value=3 stack=main");
    return 0;
}
