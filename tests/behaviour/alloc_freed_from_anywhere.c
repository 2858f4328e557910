/*
 * A moved block can be freed through a function pointer, by a name looked up at run time, and by a later library.
 *
 * record: --alloc site
 * load: frees
 * dynamic: it looks up free with dlsym
 * glibc: it uses RTLD_DEEPBIND
 */
#include "expect.h"

#include <dlfcn.h>

static void (*volatile initialised)(void *) = free;

static NOINLINE void *site(void)
{
    return malloc(10);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    initialised(site());
    void (*looked_up)(void *) = (void (*)(void *))dlsym(RTLD_DEFAULT, "free");
    CHECK(looked_up == initialised && looked_up == free);
    looked_up(site());

    const int modes[] = {RTLD_LAZY, RTLD_NOW | RTLD_DEEPBIND};
    for (size_t i = 0; i < LENGTH(modes); i++) {
        void *library = dlopen(argv[1], modes[i]);
        CHECK(library != NULL);
        void (*library_free)(void *, int) = (void (*)(void *, int))dlsym(library, "library_free");
        library_free(site(), 0);
        library_free(site(), 1);
        CHECK(dlclose(library) == 0);
    }
    EXPECT_TOTAL(6, "watch site");
    EXPECT_TOTAL(6, "unwatch site stack=...,main");
    return 0;
}
