/* For --stall. One thread keeps reading a member for as long as another takes to store to it once. */
#include "turns.h"

#include <stdatomic.h>

#define publish(word) __atomic_store_n(&(word), 1, __ATOMIC_RELEASE)
#define peek(word) __atomic_load_n(&(word), __ATOMIC_ACQUIRE)

struct {
    volatile int plain;
    atomic_int typed;
    int builtin;
    int hidden;
    volatile int spin;
} words;

static int step;

static STEP void store(void)
{
    switch (step) {
    case 0:
        words.plain = 1;
        break;
    case 1:
        atomic_store_explicit(&words.typed, 1, memory_order_release);
        break;
    case 2:
        __atomic_store_n(&words.builtin, 1, __ATOMIC_RELEASE);
        break;
    case 3:
        for (int i = 0; i < 1; i++, publish(words.hidden)) {
        }
        break;
    default:
        require(__sync_lock_test_and_set(&words.spin, 2) == 0);
        words.spin = 1;
    }
}

static STEP int load(void)
{
    switch (step) {
    case 0:
        return words.plain;
    case 1:
        return words.typed;
    case 2:
        return __atomic_load_n(&words.builtin, __ATOMIC_ACQUIRE);
    case 3:
        return peek(words.hidden);
    default:
        return words.spin;
    }
}

static void *keep_reading(void *unused)
{
    for (int round = 0; load() != 1; round++) {
        if (round == 100) {
            pass_turn(1);
        }
        sched_yield();
    }
    return unused;
}

static void *store_once(void *unused)
{
    await_turn(1);
    store();
    return unused;
}

int main(void)
{
    for (step = 0; step < 5; step++) {
        run_both(keep_reading, store_once, NULL);
    }
    return 0;
}
