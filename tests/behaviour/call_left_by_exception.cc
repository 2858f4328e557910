/*
 * An exception passes through traced functions and runs their destructors, and their calls end as it does.
 *
 * record: -w state --call thrower --call passer
 */
#include "expect.h"

#include <stdexcept>

volatile int state;

struct Witness {
    NOINLINE ~Witness()
    {
        state = 1;
    }
};

extern "C" OPAQUE int thrower(int value)
{
    if (value % 3 != 0)
        throw std::runtime_error("expected");
    return value;
}

extern "C" OPAQUE int passer(int value)
{
    const Witness witness;
    return thrower(value) + 1;
}

int main()
{
    for (int i = 0; i < 2 * ROUNDS; i++) {
        try {
            CHECK(passer(i) == i + 1);
            state = 2;
        } catch (const std::runtime_error &) {
            state = 3;
        }
        const char *unwound = i % 3 != 0 ? "true" : "none";
        EXPECT("call name=passer args=?%d?", i);
        EXPECT("call name=thrower stack=thrower,passer,main");
        EXPECT("return name=thrower unwound=%s", unwound);
        EXPECT("write state new=1 stack=*Witness*,passer*,main");
        EXPECT("return name=passer unwound=%s", unwound);
        EXPECT("write state new=%d stack=main*", i % 3 != 0 ? 3 : 2);
    }
    return 0;
}
