/* Watches a byte of its own code, before or after it turns on MemoryDenyWriteExecute, and then runs that code. */
#include "../expect.h"

#include <sys/prctl.h>

enum { SET_MDWE = 65 };

OPAQUE static int answer(void)
{
    return 42;
}

int main(int count, char **arguments)
{
    const bool is_early = count > 1 && strcmp(arguments[1], "before") == 0;
    if (is_early)
        watch((const void *)answer, 1, "code");
    skip_unless(prctl(SET_MDWE, 1, 0, 0, 0) == 0, "the kernel lacks PR_SET_MDWE");
    if (!is_early)
        watch((const void *)answer, 1, "code");
    return answer() != 42;
}
