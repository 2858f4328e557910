/*
 * Probes and calls in a library are set before its constructor runs, each time that it is loaded.
 *
 * record: --probe plugin:run --call plugin_run
 * load: probed
 * glibc: musl's dlclose unloads nothing
 */
#include "expect.h"

#include <dlfcn.h>

static void expect_run(int value)
{
    EXPECT("call name=plugin_run args=?%d? module=libprobed.so", value);
    EXPECT("probe name=plugin:run args=?%d?", value);
    EXPECT("return name=plugin_run result=%d", value);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    for (int load = 0; load < 3; load++) {
        void *library = dlopen(argv[1], RTLD_NOW);
        CHECK(library != NULL);
        expect_run(-1);
        int (*run)(int) = (int (*)(int))dlsym(library, "plugin_run");
        for (int i = 0; i < ROUNDS; i++) {
            CHECK(run(i) == i);
            expect_run(i);
        }
        CHECK(dlclose(library) == 0);
    }
    return 0;
}
