/*
 * After dlclose, another library at the same address has its own objects, sites and names.
 *
 * record: -w alpha_state -w beta_state
 * load: alpha beta
 * glibc: musl's dlclose unloads nothing
 */
#include "expect.h"

#include <dlfcn.h>

static void use_library(const char *path, const char *name, int first, int factor)
{
    void *library = dlopen(path, RTLD_NOW);
    CHECK(library != NULL);
    void (*set)(int) = (void (*)(int))dlsym(library, "library_set");
    EXPECT("watch %s_state", name);
    EXPECT("write %s_state old=0 new=%d stack=%s_start,...,use_library", name, first, name);
    for (int i = 0; i < ROUNDS; i++) {
        set(i);
        EXPECT("write %s_state new=%d module=lib%s.so stack=library_set,use_library", name, i * factor, name);
    }
    CHECK(dlclose(library) == 0);
    EXPECT("unwatch %s_state", name);
}

int main(int argc, char **argv)
{
    CHECK(argc == 3);
    for (int i = 0; i < 2; i++) {
        use_library(argv[1], "alpha", 1, 1);
        use_library(argv[2], "beta", 2, 2);
    }
    EXPECT_TOTAL(2, "write alpha_state new=-1 stack=alpha_end");
    return 0;
}
