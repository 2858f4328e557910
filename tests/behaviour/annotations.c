/*
 * The calls of ichnaea.h, on a global, a heap block and a mapping. It compiles as C and as C++.
 */
#include "expect.h"

static volatile int isolated ICHNAEA_ISOLATE_GLOBAL;
ICHNAEA_ISOLATE_GLOBAL static volatile int prefixed = 5;
static volatile int ordinary = 1;

static void exercise(volatile int *object, const char *name)
{
    *object = 0;
    CHECK(ichnaea_register_object(object, sizeof *object, name, "int") == 0);
    EXPECT("watch %s size=4 stack=...,exercise*,main", name);
    for (int i = 1; i <= ROUNDS; i++) {
        *object = i;
        EXPECT("write %s old=%d new=%d", name, i - 1, i);
    }
    CHECK(ichnaea_mark(name) == 0);
    EXPECT("mark name=%s", name);
    CHECK(ichnaea_unregister_object(object) == 0);
    EXPECT("unwatch %s size=4", name);
    *object = -1;
}

int main(void)
{
    CHECK((uintptr_t)&isolated / PAGE != (uintptr_t)&ordinary / PAGE && prefixed == 5);
    exercise(&isolated, "isolated");
    exercise(&ordinary, "ordinary");
    exercise((int *)map_pages(1), "mapped");
    int *block = (int *)malloc(sizeof *block);
    exercise(block, "block");
    free(block);

    if (ichnaea_register_object)
        CHECK(ichnaea_register_obj(&prefixed, sizeof prefixed, "prefixed", NULL) == 0);
    CHECK(prefixed == 5);
    EXPECT("watch prefixed");
    EXPECT("read prefixed value=5");
    EXPECT("unwatch prefixed");
    return 0;
}
