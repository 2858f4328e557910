/* The set of ranges, against an array that has a flag for each address. */
#include "runtime/base/range_set.h"
#include "runtime/harness.h"

enum { ADDRESSES = 200, LONGEST = 12 };

static struct range model_within(const bool *added, uintptr_t start, uintptr_t end)
{
    struct range within = {.start = UINTPTR_MAX};
    for (uintptr_t address = start; address < end; address++) {
        if (added[address])
            within = (struct range){min_u64(within.start, address), address + 1};
    }
    return within;
}

static void check_query(const struct range_set *set, const bool *added, bool is_exact)
{
    const uintptr_t start = random_below(ADDRESSES);
    const uintptr_t end = start + random_below(ADDRESSES - start + 1);
    const struct range found = range_set_within(set, start, end);
    const struct range expected = model_within(added, start, end);
    assert_true(found.end == 0 || (start <= found.start && found.start < found.end && found.end <= end));
    assert_true(found.start <= expected.start && found.end >= expected.end);
    assert_true(!is_exact || (found.start == expected.start && found.end == expected.end));
}

static void answers_are_exact_while_there_is_room_and_then_miss_nothing(void **state)
{
    (void)state;
    for (unsigned round = 0; round < 300; round++) {
        struct range_set set = {0};
        bool added[ADDRESSES] = {false};
        for (unsigned count = 0; count < 4 * RANGE_SET_ROOM; count++) {
            for (unsigned i = 0; i < 20; i++)
                check_query(&set, added, count <= RANGE_SET_ROOM);
            const uintptr_t start = random_below(ADDRESSES - LONGEST);
            const uintptr_t end = start + 1 + random_below(LONGEST);
            range_set_add(&set, start, end);
            for (uintptr_t address = start; address < end; address++)
                added[address] = true;
            assert_in_range(set.count, 1, RANGE_SET_ROOM);
        }
    }
}

static void ranges_that_touch_take_one_place(void **state)
{
    (void)state;
    struct range_set set = {0};
    range_set_add(&set, 20, 30);
    range_set_add(&set, 30, 40);
    range_set_add(&set, 10, 20);
    range_set_add(&set, 15, 35);
    assert_int_equal(set.count, 1);
}

static void a_full_set_widens_the_nearest_range(void **state)
{
    (void)state;
    struct range_set set = {0};
    for (uintptr_t i = 0; i < RANGE_SET_ROOM; i++)
        range_set_add(&set, 100 * i, 100 * i + 10);
    range_set_add(&set, 280, 290);
    range_set_add(&set, UINTPTR_MAX - 1, UINTPTR_MAX);
    assert_int_equal(range_set_within(&set, 210, 300).start, 280);
    assert_int_equal(range_set_within(&set, 210, 300).end, 300);
    assert_int_equal(range_set_within(&set, 310, 400).end, 0);
    assert_int_equal(range_set_within(&set, 0, UINTPTR_MAX).end, UINTPTR_MAX);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(answers_are_exact_while_there_is_room_and_then_miss_nothing),
        cmocka_unit_test(ranges_that_touch_take_one_place),
        cmocka_unit_test(a_full_set_widens_the_nearest_range),
    };
    return cmocka_run_group_tests(tests, harness_setup, NULL);
}
