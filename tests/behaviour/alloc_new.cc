/*
 * --alloc takes the blocks of every form of new, and an exception from new still gets through.
 *
 * record: --alloc create
 * compile: -std=c++17 -fsized-deallocation
 * varies: values
 */
#include "expect.h"

#include <new>

struct Plain {
    volatile int value;
};

struct alignas(128) Wide {
    volatile int value;
};

template <typename T> NOINLINE static T *create(int way)
{
    if (way < 2)
        return way == 0 ? new T : new (std::nothrow) T;
    return way == 2 ? new T[3] : new (std::nothrow) T[3];
}

template <typename T> NOINLINE static void exercise()
{
    for (int way = 0; way < 4; way++) {
        T *object = create<T>(way);
        CHECK((uintptr_t)object % alignof(T) == 0);
        EXPECT("watch create size=%zu stack=...,create*", sizeof(T) * (way < 2 ? 1 : 3));
        object->value = way;
        EXPECT("write create offset=0 new=%d", way);
        if (way < 2)
            delete object;
        else
            delete[] object;
        EXPECT("unwatch create stack=...,exercise*");
    }
}

int main()
{
    exercise<Plain>();
    exercise<Wide>();
    const volatile size_t too_much = SIZE_MAX / 4;
    try {
        char *volatile block = new char[too_much];
        delete[] block;
    } catch (const std::bad_alloc &) {
        return 0;
    }
    return 1;
}
