/* Puts threads in a fixed order by an atomic that is not watched, so that the trace shows no order between them. */
#ifndef TURNS_H
#define TURNS_H

#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define STEP __attribute__((noinline))

static struct __attribute__((aligned(4096))) {
    int number;
} turn;

static inline void pass_turn(int number)
{
    __atomic_store_n(&turn.number, number, __ATOMIC_RELEASE);
}

static inline void await_turn(int number)
{
    while (__atomic_load_n(&turn.number, __ATOMIC_ACQUIRE) != number) {
        usleep(100);
    }
}

static inline void require(bool condition)
{
    if (!condition) {
        abort();
    }
}

static inline void run_both(void *(*first)(void *), void *(*second)(void *), void *argument)
{
    pthread_t threads[2];
    pass_turn(0);
    pthread_create(&threads[0], NULL, first, argument);
    pthread_create(&threads[1], NULL, second, argument);
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
}

#endif
