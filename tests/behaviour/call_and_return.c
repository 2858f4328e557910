/*
 * A traced function's entry has its arguments and its return the result, with the accesses between them.
 *
 * record: -w depth --call sum --call factorial
 */
#include "expect.h"

volatile int depth;

long sum(long a, int b, short c, signed char d, unsigned e, long f);
int factorial(int n);

OPAQUE long sum(long a, int b, short c, signed char d, unsigned e, long f)
{
    return a + b + c + d + e + f;
}

OPAQUE int factorial(int n) // NOLINT(misc-no-recursion): the case under test
{
    const int result = n <= 1 ? 1 : n * factorial(n - 1);
    depth = n;
    return result;
}

int main(void)
{
    for (int i = 0; i < ROUNDS; i++) {
        CHECK(sum(i, -2, -3, -4, 5, -6) == i - 10);
        EXPECT("call name=sum args=?%d,?-2,?-3,?-4,?5,?-6? stack=sum,main", i);
        EXPECT("return name=sum result=%d duration_ns=* unwound=none", i - 10);

        CHECK(factorial(3) == 6);
        EXPECT("call name=factorial args=?3? stack=factorial,main");
        EXPECT("call name=factorial args=?2? stack=factorial,factorial,main");
        EXPECT("call name=factorial args=?1? stack=factorial,factorial,factorial,main");
        EXPECT("write depth new=1 stack=factorial,factorial,factorial,main");
        EXPECT("return name=factorial result=1");
        EXPECT("write depth new=2 stack=factorial,factorial,main");
        EXPECT("return name=factorial result=2");
        EXPECT("write depth new=3 stack=factorial,main");
        EXPECT("return name=factorial result=6");
    }
    return 0;
}
