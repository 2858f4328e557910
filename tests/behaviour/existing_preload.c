/*
 * The user's own LD_PRELOAD stays in force, and is what the program sees.
 *
 * record: -w alpha_state
 * preload: alpha
 */
#include "expect.h"

#include <dlfcn.h>

int main(void)
{
    void (*set)(int) = (void (*)(int))dlsym(RTLD_DEFAULT, "library_set");
    CHECK(set != NULL);
    set(5);
    puts(getenv("LD_PRELOAD"));
    EXPECT("write alpha_state new=1");
    EXPECT("write alpha_state new=5");
    EXPECT("write alpha_state new=-1");
    return 0;
}
