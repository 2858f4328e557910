/* Names that only C++ has. Each variable is written once, with a value of its own. */
namespace app
{
volatile int counter;
namespace inner
{
volatile int counter;
volatile int unique;
} // namespace inner
} // namespace app

namespace
{
volatile int unnamed;
}

struct Base {
    volatile long id;
    static volatile int instances;
};
volatile int Base::instances;

struct Tagged {
    volatile long id;
    volatile int tag;
};

struct Widget : Base, Tagged {
    volatile int width;
};

struct Left : virtual Tagged {
    volatile int left;
};

struct Right : virtual Tagged {
    volatile int right;
};

struct Diamond : Left, Right {
};

template <typename Element> struct Pool {
    static volatile int used;
};
template <typename Element> volatile int Pool<Element>::used;

Widget widget;
Diamond diamond;

namespace app
{
__attribute__((noinline)) int visit(int step)
{
    static volatile int visits;
    visits = visits + step;
    return 0;
}
} // namespace app

int main()
{
    app::counter = 1;
    app::inner::counter = 2;
    app::inner::unique = 3;
    unnamed = 4;
    Base::instances = 5;
    widget.Base::id = 6;
    widget.Tagged::id = 7;
    widget.tag = 8;
    widget.width = 9;
    Pool<unsigned int>::used = 10;
    Pool<char *>::used = 11;
    diamond.tag = 12;
    return app::visit(13);
}
