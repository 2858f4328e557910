// Which classes the Itanium C++ ABI passes by address, and the arguments that it adds.
#include "passing.h"

#include <atomic>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#pragma GCC diagnostic ignored "-Wmissing-braces"

volatile long sink;

// The shapes of these classes and parameters are what is under test.
// NOLINTBEGIN(misc-non-private-member-variables-in-classes, performance-*, readability-named-parameter)

struct Empty {
};
struct Plain : Empty {
    int id;
    Plain(int value) : id(value)
    {
    }
    template <typename T> explicit Plain(T &&, T &&) : id(0)
    {
    }
    Plain(const Plain &) = default;
    Plain &operator=(const Plain &other)
    {
        if (this != &other) {
            id = other.id;
        }
        return *this;
    }
};
struct Destroys {
    int id;
    ~Destroys()
    {
        sink = id;
    }
};
struct Copies {
    int id;
    Copies(int value) : id(value)
    {
    }
    Copies(const Copies &other) : id(other.id)
    {
    }
};
template <typename T> struct Moves {
    T id;
    Moves(T value) : id(value)
    {
    }
    Moves(Moves &&other) : id(other.id)
    {
    }
};
struct Defaults {
    int id;
    Defaults(int value) : id(value)
    {
    }
    Defaults(const Defaults &) = default;
    ~Defaults() = default;
};
struct DefaultsLater {
    int id;
    ~DefaultsLater();
};
DefaultsLater::~DefaultsLater() = default;
struct MovesOnly {
    int id;
    MovesOnly(int value) : id(value)
    {
    }
    MovesOnly(const MovesOnly &) = delete;
    MovesOnly(MovesOnly &&) = default;
};
struct Pinned {
    int id;
    Pinned(int value) : id(value)
    {
    }
    Pinned(const Pinned &) = delete;
};
struct AssignsOnly {
    int id;
    AssignsOnly(int value) : id(value)
    {
    }
    AssignsOnly &operator=(AssignsOnly &&) = default;
};
struct Virtual {
    int id;
    Virtual(int value) : id(value)
    {
    }
    virtual int get()
    {
        return id;
    }
};
struct Holds {
    Destroys parts[1];
};
struct Inherits : Destroys {
};
struct HasStatic {
    static Destroys shared;
    Destroys *pointer;
    int id;
};

#define ROUND_TRIP(Type, name)                                                                                         \
    TRACED Type name(Type value, int after)                                                                            \
    {                                                                                                                  \
        sink = *reinterpret_cast<volatile unsigned char *>(&value);                                                    \
        return {after};                                                                                                \
    }

ROUND_TRIP(Plain, t_plain)
ROUND_TRIP(Destroys, t_destroys)
ROUND_TRIP(Copies, t_copies)
ROUND_TRIP(Moves<int>, t_moves)
ROUND_TRIP(Defaults, t_defaults)
ROUND_TRIP(DefaultsLater, t_defaults_later)
ROUND_TRIP(MovesOnly, t_moves_only)
ROUND_TRIP(Pinned, t_pinned)
ROUND_TRIP(AssignsOnly, t_assigns_only)
ROUND_TRIP(Virtual, t_virtual)
ROUND_TRIP(Holds, t_holds)
ROUND_TRIP(Inherits, t_inherits)
ROUND_TRIP(std::atomic<int>, t_atomic)

TRACED std::unique_ptr<int> t_make(int id, int size)
{
    return std::make_unique<int>(id + size);
}
TRACED std::string t_string(std::string text, int after)
{
    return text + char('0' + after);
}
TRACED Empty t_empty(int before, Empty, int after)
{
    return sink = before + after, Empty{};
}
TRACED int t_static(HasStatic value, int after)
{
    return value.id + after;
}
TRACED std::pair<int, double> t_pair(std::string_view text, int after)
{
    return {text.size() + after, 2.5};
}
TRACED int t_members(int Virtual::*data, int (Virtual::*method)(), std::nullptr_t, const int &reference, int after)
{
    Virtual object(reference);
    return object.*data + (object.*method)() + after;
}
template <typename... Rest> TRACED long t_pack(int first, Rest... rest)
{
    return (first + ... + rest);
}

struct Root {
    int id = 0;
};
struct Middle : virtual Root {
    __attribute__((noinline)) Middle(int value)
    {
        sink = id = value;
    }
    __attribute__((noinline)) ~Middle()
    {
        sink = id;
    }
    Destroys t_method(int value);
};
TRACED Destroys Middle::t_method(int value)
{
    return {id + value};
}
struct Leaf : Middle {
    Leaf() : Middle(6)
    {
    }
};

// NOLINTEND(misc-non-private-member-variables-in-classes, performance-*, readability-named-parameter)

int main()
{
    CASE(t_plain(1, 2), "t_plain(value={id=1}, after=2) = {id=2}");
    CASE(t_destroys({1}, 2), "t_destroys(value=0x*, after=2) = {id=2}");
    CASE(t_copies(1, 2), "t_copies(value=0x*, after=2) = {id=2}");
    CASE(t_moves(1, 2), "t_moves(value=0x*, after=2) = {id=2}");
    CASE(t_defaults(1, 2), "t_defaults(value={id=1}, after=2) = {id=2}");
    CASE(t_defaults_later({1}, 2), "t_defaults_later(value=0x*, after=2) = {id=2}");
    CASE(t_moves_only(1, 2), "t_moves_only(value={id=1}, after=2) = {id=2}");
    CASE(t_pinned(1, 2), "t_pinned(value=0x*, after=2) = {id=2}");
    CASE(t_assigns_only(1, 2), "t_assigns_only(value=0x*, after=2) = {id=2}");
    CASE(t_virtual(1, 2), "t_virtual(value=0x*, after=2) = {_vptr*, id=2}");
    CASE(t_holds({1}, 2), "t_holds(value=0x*, after=2) = {parts?0?.id=2}");
    CASE(t_inherits({1}, 2), "t_inherits(value=0x*, after=2) = {id=2}");
    CASE(t_atomic(1, 2), "t_atomic(value=0x*, after=2) = {_M_i=2}");
    CASE(t_make(11, 22), "t_make(id=11, size=22) = {*=0x*}");
    CASE(t_string("ab", 2), "t_string(text=0x*, after=2) = *");
    CASE(t_empty(1, {}, 2), "t_empty(before=1, {}, after=2) = {}");
    CASE(t_static({nullptr, 1}, 2), "t_static(value={pointer=NULL, id=1}, after=2) = 3");
    CASE(t_pair("abc", 2), "t_pair(text={_M_len=3, _M_str=*}, after=2) = {first=5, second=2.5}");
    CASE(t_members(&Virtual::id, &Virtual::get, nullptr, 3, 2), "t_members(data=0x8, method=<01*>, *, after=2) = 8");
    CASE(t_pack(1, 2L, short(3)), "t_pack<long, short>(first=1, *2, *3) = 6");
    Middle whole(5);
    CASE(whole.t_method(2), "Middle::t_method(this=0x*, value=2) = {id=7}");
    Leaf leaf;
}
