// Names and bytes that would break a policy file, a page, a database or a terminal if they were taken as they are.
#include "ichnaea.h"

#include <cstring>

namespace store
{

int total;

template <typename Key, typename Value> struct Map {
    static void put(Key key, Value value)
    {
        total += static_cast<int>(key + value);
    }
};

struct Cursor {
    int operator*() const
    {
        return total++;
    }
    bool operator<(int limit) const
    {
        return total < limit;
    }
};

} // namespace store

static char text[64];

int main()
{
    static const char hostile[] = "</script><img src=x>'); --\x1b[2J\xff#: ;\n";
    ichnaea_register_object(text, sizeof text, hostile, "char[64]");
    std::memcpy(text, hostile, sizeof hostile);
    ichnaea_mark(hostile);
    store::Map<int, long>::put(1, 2);
    const store::Cursor cursor;
    [] { store::total = 9; }();
    return *cursor == 9 && cursor < 20 ? 0 : 1;
}
