/*
 * The main thread is told the native size of its stack, although guarding splits the mapping that glibc measures.
 *
 * record: -w measure::size --writes
 * varies: values
 * glibc: musl's pthread_getattr_np gives the part of the main stack that is mapped
 */
#include "expect.h"

#include <pthread.h>
#include <sys/resource.h>

enum { LIMIT = 4 << 20, ENVIRONMENT = 1 << 18 };

static OPAQUE size_t measure(void)
{
    volatile char room[1 << 17];
    pthread_attr_t attributes;
    void *start;
    size_t size;
    room[0] = 0;
    CHECK(pthread_getattr_np(pthread_self(), &attributes) == 0);
    CHECK(pthread_attr_getstack(&attributes, &start, &size) == 0);
    CHECK((uintptr_t)room - (uintptr_t)start < size);
    pthread_attr_destroy(&attributes);
    return size;
}

int main(void)
{
    struct rlimit limit;
    CHECK(getrlimit(RLIMIT_STACK, &limit) == 0);
    limit.rlim_cur = LIMIT;
    CHECK(setrlimit(RLIMIT_STACK, &limit) == 0);
    const size_t size = measure();
    CHECK(size <= LIMIT && size > LIMIT - ENVIRONMENT);
    EXPECT("write measure::size new=%zu", size);
    return 0;
}
