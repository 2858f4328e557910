/*
 * A thread-local of a library that is loaded later is watched in threads that are older and younger than the library,
 * wherever the linker puts it, and again after a reload.
 *
 * record: -w library_local
 * load: locals static_locals
 * dynamic: a static glibc crashes on the thread-locals of a library that it loads
 * glibc: musl's dlclose unloads nothing
 */
#include "expect.h"

#include <dlfcn.h>
#include <semaphore.h>

enum { LOADS = 4 };

static volatile int *(*set)(int);
static sem_t loaded, used;

THREAD(use)
{
    for (int i = 0, old = 3; i < ROUNDS; old = i++) {
        volatile int *address = set(i);
        EXPECT("write library_local old=%d new=%d tid=%d address=%p stack=library_local_set", old, i, gettid(),
               (void *)address);
    }
    return NULL;
}

/* It outlasts the library at both ends, so that its objects begin and end in the same way each time. */
THREAD(use_each)
{
    sem_post(&used);
    for (int i = 0; i < LOADS; i++) {
        sem_wait(&loaded);
        use(NULL);
        sem_post(&used);
    }
    sem_wait(&loaded);
    return NULL;
}

int main(int argc, char **argv)
{
    CHECK(argc == 3 && sem_init(&loaded, 0, 0) == 0 && sem_init(&used, 0, 0) == 0);
    pthread_t older = start_thread(use_each, NULL);
    sem_wait(&used);
    for (int i = 0; i < LOADS; i++) {
        void *library = dlopen(argv[1 + i / 2], RTLD_NOW);
        CHECK(library != NULL);
        set = (volatile int *(*)(int))dlsym(library, "library_local_set");
        use(NULL);
        sem_post(&loaded);
        sem_wait(&used);
        join_thread(start_thread(use, NULL));
        CHECK(dlclose(library) == 0);
    }
    sem_post(&loaded);
    join_thread(older);
    ALLOW("write library_local stack=...,dlopen*");
    EXPECT_TOTAL(3 * LOADS, "watch library_local");
    EXPECT_TOTAL(3 * LOADS, "unwatch library_local");
    return 0;
}
