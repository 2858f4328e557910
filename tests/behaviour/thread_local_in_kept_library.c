/*
 * A library's thread-local is watched in a thread that is older than the library, and in one that is newer.
 *
 * record: -w library_local -w own
 * load: alpha locals
 * varies: values
 * dynamic: a static glibc crashes on the thread-locals of a library that it loads
 */
#include "expect.h"

#include <dlfcn.h>

__thread volatile int own = 7;
static pthread_barrier_t loaded;
static volatile int *(*set)(int);

static void use(int value)
{
    volatile int *address = set(value);
    EXPECT("write library_local old=3 new=%d address=%p", value, (void *)address);
    own = value;
    EXPECT("write own old=7 new=%d address=%p", value, (void *)&own);
}

THREAD(older)
{
    pthread_barrier_wait(&loaded);
    use(1);
    return NULL;
}

THREAD(newer)
{
    use(2);
    return NULL;
}

int main(int count, char **arguments)
{
    CHECK(count == 3 && pthread_barrier_init(&loaded, NULL, 2) == 0);
    const pthread_t first = start_thread(older, NULL);
    CHECK(dlopen(arguments[1], RTLD_NOW) != NULL);
    set = (volatile int *(*)(int))dlsym(dlopen(arguments[2], RTLD_NOW), "library_local_set");
    pthread_barrier_wait(&loaded);
    join_thread(first);
    join_thread(start_thread(newer, NULL));
    use(4);
    return 0;
}
