/* Hands a value from one thread of an OpenMP team to the other in each way, and prints as handing_over.c does. */
#include <omp.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum { START, BARRIER, LOOP, CRITICAL, NAMED, LOCK, NEST_LOCK, ORDERED, TASK, END, WAYS };

volatile int values[WAYS];

static _Alignas(4096) atomic_int given; /* orders the threads unseen */
static omp_lock_t lock;
static omp_nest_lock_t nest_lock;

static void give(int way)
{
    values[way] = way + 1;
    given = way + 1;
}

static void take(int way, const char *name)
{
    if (values[way] != way + 1) {
        abort();
    }
    printf("%s %s\n", name, way == BARRIER || way == LOOP ? "barrier" : "openmp");
}

static void await_gift(int way)
{
    while (given <= way) {
        sched_yield();
    }
}

static void give_or_take(int way, const char *name)
{
    omp_get_thread_num() == 0 ? give(way) : take(way, name);
}

static void line_up(int way)
{
#pragma omp barrier
    if (omp_get_thread_num() != 0) {
        await_gift(way);
    }
}

static void use_locks(void)
{
    line_up(CRITICAL);
#pragma omp critical
    give_or_take(CRITICAL, "critical");
    line_up(NAMED);
#pragma omp critical(named)
    give_or_take(NAMED, "named_critical");
    line_up(LOCK);
    while (!omp_test_lock(&lock)) {
        sched_yield();
    }
    give_or_take(LOCK, "omp_lock_t");
    omp_unset_lock(&lock);
    line_up(NEST_LOCK);
    omp_set_nest_lock(&nest_lock);
    omp_set_nest_lock(&nest_lock);
    omp_unset_nest_lock(&nest_lock);
    give_or_take(NEST_LOCK, "omp_nest_lock_t");
    omp_unset_nest_lock(&nest_lock);
#pragma omp barrier
}

static void work(void)
{
    const int is_first = omp_get_thread_num() == 0;
    if (!is_first) {
        take(START, "start");
        give(BARRIER);
    }
#pragma omp barrier
    if (is_first) {
        take(BARRIER, "barrier");
        give(LOOP);
    }
#pragma omp for schedule(dynamic)
    for (int i = 0; i < 2; i++) {
        sched_yield();
    }
    if (!is_first) {
        take(LOOP, "loop");
    }
    use_locks();
#pragma omp for ordered schedule(static, 1)
    for (int i = 0; i < 2; i++) {
#pragma omp ordered
        give_or_take(ORDERED, "ordered");
    }
    if (is_first) {
#pragma omp task
        give(TASK);
        await_gift(TASK);
#pragma omp taskwait
        take(TASK, "task");
    }
#pragma omp barrier
    if (!is_first) {
        give(END);
    }
}

int main(void)
{
    omp_init_lock(&lock);
    omp_init_nest_lock(&nest_lock);
    omp_set_dynamic(0);
    give(START);
#pragma omp parallel num_threads(2)
    work();
    take(END, "end");
    return 0;
}
