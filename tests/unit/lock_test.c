/* A thread that has waited long for a lock gets the next turn. */
#include "runtime/base/lock.h"
#include "runtime/harness.h"

#include <pthread.h>
#include <unistd.h>

static void *take_and_release(void *lock)
{
    lock_take(lock, (uint64_t)gettid(), LOCK_PRIVATE);
    lock_release(lock, (uint64_t)gettid());
    return NULL;
}

static void a_long_waiter_claims_the_lock_until_it_has_it(void **state)
{
    (void)state;
    enum { MOST_POLLS = 60000 };
    struct trace_lock lock = {0};
    pthread_t waiter;
    lock_take(&lock, (uint64_t)gettid(), LOCK_PRIVATE);
    assert_int_equal(pthread_create(&waiter, NULL, take_and_release, &lock), 0);
    uint64_t claim = 0;
    for (int i = 0; i < MOST_POLLS && (claim = lock.claimed_at) == 0; i++)
        usleep(1000);
    lock_release(&lock, (uint64_t)gettid());
    assert_int_equal(pthread_join(waiter, NULL), 0);
    assert_int_not_equal(claim, 0);
    assert_int_equal(lock.claimed_at, 0);
}

static void others_keep_off_until_a_claim_lapses(void **state)
{
    (void)state;
    const uint64_t claim = cpu_ticks();
    struct trace_lock lock = {.claimed_at = claim};
    take_and_release(&lock);
    assert_true(cpu_ticks() - claim >= LOCK_CLAIM_TICKS);
    assert_int_equal(lock.claimed_at, 0);
}

static void a_claim_in_the_far_future_is_void(void **state)
{
    (void)state;
    struct trace_lock lock = {.claimed_at = cpu_ticks() + (UINT64_C(1) << 60)};
    take_and_release(&lock);
    assert_int_equal(lock.claimed_at, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_long_waiter_claims_the_lock_until_it_has_it),
        cmocka_unit_test(others_keep_off_until_a_claim_lapses),
        cmocka_unit_test(a_claim_in_the_far_future_is_void),
    };
    return cmocka_run_group_tests(tests, harness_setup, NULL);
}
