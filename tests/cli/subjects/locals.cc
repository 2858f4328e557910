// Locals and arguments as C++ has them.
// NOLINTBEGIN(misc-non-private-member-variables-in-classes,performance-unnecessary-value-param)
#include <stdexcept>
#include <vector>

#ifdef __clang__
#define APART __attribute__((noinline))
#else
#define APART __attribute__((noipa))
#endif

APART void put(volatile int *place, int value)
{
    *place = value;
    __asm__ volatile("" : : "r"(place) : "memory");
}

APART void scribble()
{
    volatile int all[900];
    for (volatile int &one : all) {
        one = -1;
    }
}

struct Scribbler {
    APART ~Scribbler()
    {
        scribble();
    }
};

struct Tally {
    Tally() = default;
    APART Tally(const Tally &other) : count(other.count)
    {
    }
    int count;
};

namespace shapes
{

struct Shape {
    int id = 0;
    int sides = 0;

    APART void grow(int by)
    {
        int x;
        put(&x, by);
        put(&sides, sides + x);
    }
};

} // namespace shapes

APART void bump(int &count)
{
    put(&count, 5);
}

APART void bump(long wide)
{
    int narrow;
    put(&narrow, static_cast<int>(wide));
}

APART void by_value(Tally tally)
{
    put(&tally.count, 7);
}

APART Tally made()
{
    Tally result;
    put(&result.count, 8);
    return result;
}

APART void throws(int value)
{
    int lost[400];
    put(lost, value);
    throw std::runtime_error("thrown");
}

APART void passes(int value)
{
    Scribbler on_the_way;
    throws(value);
}

APART void catches()
{
    int tries;
    for (int i = 1; i <= 2; i++) {
        try {
            put(&tries, i);
            passes(i);
        } catch (const std::exception &) {
            scribble();
            put(&tries, 10 * i);
        }
    }
}

APART void fill(std::vector<int> &numbers)
{
    numbers = std::vector<int>(2);
}

APART void collects()
{
    std::vector<int> numbers;
    fill(numbers);
    put(&numbers[1], 11);
}

int main()
{
    static shapes::Shape shape;
    shape.grow(3);
    shape.grow(4);
    static int count;
    bump(count);
    bump(6L);
    static Tally tally;
    by_value(tally);
    put(&count, made().count + 1);
    catches();
    collects();
    scribble();
    return 0;
}
// NOLINTEND(misc-non-private-member-variables-in-classes,performance-unnecessary-value-param)
