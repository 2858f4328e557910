/* The shared clocks of `races`, compared with a plain array for each thread and lock. */
#include "analysis/races/clocks.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

enum { THREADS = 300, CHECKED_LOCKS = 64 };

struct world {
    struct clocks clocks;
    struct clock *known[THREADS];
    int32_t epochs[THREADS];
    struct stamp locks[CHECKED_LOCKS];
    int32_t plain_known[THREADS][THREADS];
    int32_t plain_locks[CHECKED_LOCKS][THREADS];
};

static void join_plain(int32_t *clock, const int32_t *other)
{
    for (unsigned i = 0; i < THREADS; i++) {
        clock[i] = MAX(clock[i], other[i]);
    }
}

static struct stamp release(struct world *world, uint32_t thread)
{
    return (struct stamp){world->known[thread], thread, ++world->epochs[thread]};
}

static void use_lock(struct world *world, uint32_t thread, unsigned lock, bool acquires)
{
    if (acquires) {
        clock_learn(&world->clocks, &world->known[thread], &world->locks[lock]);
        join_plain(world->plain_known[thread], world->plain_locks[lock]);
    }
    const struct stamp past = release(world, thread);
    if (acquires) {
        stamp_set(&world->clocks, &world->locks[lock], past);
    } else {
        stamp_add(&world->clocks, &world->locks[lock], &past);
    }
    join_plain(world->plain_locks[lock], world->plain_known[thread]);
    world->plain_locks[lock][thread] = past.epoch;
}

/* Each round leaves a lock behind that is never used again. The first checked lock rests until the end. */
static bool run(unsigned rounds)
{
    struct world *world = g_new0(struct world, 1);
    struct stamp *idle = g_new0(struct stamp, rounds);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    clocks_init(&world->clocks);
    for (unsigned round = 0; round < rounds; round++) {
        const uint32_t thread = g_rand_int(random) % THREADS;
        const bool is_first_lock = round == 500 || round == 501 || round + 1 == rounds;
        use_lock(world, thread, is_first_lock ? 0 : 1 + g_rand_int(random) % (CHECKED_LOCKS - 1),
                 round + 1 == rounds || round % 4 != 0);
        stamp_set(&world->clocks, &idle[round], release(world, thread));
    }
    const bool has_merged = world->clocks.merged_uses != 0;
    for (uint32_t thread = 0; thread < THREADS; thread++) {
        for (uint32_t slot = 0; slot < THREADS; slot++) {
            const int32_t expected = world->plain_known[thread][slot];
            assert_in_range(clock_epoch(world->known[thread], slot), expected,
                            has_merged ? world->epochs[slot] : expected);
        }
        clock_abandon(&world->clocks, &world->known[thread]);
    }
    assert_in_range(world->clocks.bytes, 1, 33 << 20);
    for (unsigned i = 0; i < rounds + CHECKED_LOCKS; i++) {
        stamp_set(&world->clocks, i < rounds ? &idle[i] : &world->locks[i - rounds], (struct stamp){0});
    }
    clocks_deinit(&world->clocks);
    assert_int_equal(world->clocks.bytes, 0);
    g_free(idle);
    g_free(world);
    return has_merged;
}

static void within_the_budget_they_are_exact(G_GNUC_UNUSED void **state)
{
    assert_false(run(5000));
}

static void beyond_it_they_know_no_less(G_GNUC_UNUSED void **state)
{
    assert_true(run(100000));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(within_the_budget_they_are_exact),
        cmocka_unit_test(beyond_it_they_know_no_less),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
