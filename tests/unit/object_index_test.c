/* The object index, against a search through all objects. No address here is ever accessed. */
#include "runtime/harness.h"
#include "runtime/objects/index.h"
#include "runtime/objects/object.h"

enum { MOST_OBJECTS = 200, ARENA_SIZE = 64 * PAGE_BYTES };

/* It lies across two branches of the page tree. */
#define ARENA (((uintptr_t)1 << PAGES_BRANCH_SHIFT) - ARENA_SIZE / 2)

static struct range model[MOST_OBJECTS + 1]; /* by index in the pool; empty if there is no such object */

/* Returns the object, or 0 if the index refused it. */
static uint32_t add(uintptr_t address, size_t size)
{
    const uint32_t index = pool_take(&object_pool, sizeof(struct object));
    assert_in_range(index, 1, MOST_OBJECTS);
    *object_at(index) = (struct object){.address = address, .size = (uint32_t)size};
    assert_true(pages_create(address, address + size));
    const uint32_t epoch = page_epoch;
    if (!index_add(index)) {
        pool_free(&object_pool, sizeof(struct object), index);
        return 0;
    }
    assert_int_not_equal(page_epoch, epoch);
    model[index] = (struct range){address, address + size};
    return index;
}

static void remove_if_present(uint32_t index)
{
    if (model[index].end == 0)
        return;
    const uint32_t epoch = page_epoch;
    index_remove(index);
    assert_int_not_equal(page_epoch, epoch);
    pool_free(&object_pool, sizeof(struct object), index);
    model[index] = (struct range){0};
}

static void count_visit(void *context, uint32_t object)
{
    unsigned *visits = context;
    assert_in_range(object, 1, MOST_OBJECTS);
    visits[object]++;
}

static void check_range(uintptr_t start, size_t size)
{
    const uintptr_t end = size > UINTPTR_MAX - start ? UINTPTR_MAX : start + size;
    unsigned visits[MOST_OBJECTS + 1] = {0};
    index_visit(start, size, count_visit, visits);
    bool any_overlaps = false;
    bool any_shares_a_line = false;
    for (uint32_t i = 1; i <= MOST_OBJECTS; i++) {
        const bool overlaps = max_u64(start, model[i].start) < min_u64(end, model[i].end);
        if (visits[i] != (unsigned)overlaps)
            fail_msg("%#lx+%zu gave %u visits to %#lx..%#lx", start, size, visits[i], model[i].start, model[i].end);
        any_overlaps |= overlaps;
        any_shares_a_line |= (start & -LINE_BYTES) < model[i].end && (model[i].start & -LINE_BYTES) < end;
    }
    if (any_overlaps || !any_shares_a_line)
        assert_int_equal(index_may_overlap(start, size), any_overlaps);
}

/* Each test ends here, which shows that removal leaves nothing behind. */
static void remove_all(void)
{
    for (uint32_t i = 1; i <= MOST_OBJECTS; i++)
        remove_if_present(i);
    check_range(0, SIZE_MAX);
    uint32_t free_links = 0;
    for (uint32_t link = link_pool.first_free; link != 0; link = *(const uint32_t *)link_at(link))
        assert_true(++free_links <= link_pool.last);
    assert_int_equal(free_links, link_pool.last);
}

/* Often on the edge of a line or a page, or one byte to either side. */
static size_t random_offset(size_t limit)
{
    static const size_t units[] = {1, LINE_BYTES, PAGE_BYTES};
    const size_t edge = random_below(limit) & -units[random_below(COUNT_OF(units))];
    return max_u64(edge + random_below(3), 1) - 1;
}

static size_t random_size(void)
{
    return random_offset(random_below(8) == 0 ? 4 * PAGE_BYTES : 3 * LINE_BYTES);
}

static void check_random_changes(uint32_t most_objects)
{
    for (unsigned step = 0; step < 5000; step++) {
        const uint32_t chosen = 1 + (uint32_t)random_below(most_objects);
        struct range changed = model[chosen];
        if (changed.end != 0) {
            remove_if_present(chosen);
        } else {
            const uintptr_t address = ARENA + random_offset(ARENA_SIZE);
            const uint32_t added = add(address, max_u64(random_size(), 1));
            assert_int_not_equal(added, 0);
            changed = model[added];
        }
        check_range(changed.start, changed.end - changed.start);
        check_range(changed.start - 1, 1);
        check_range(changed.end - 1, 1);
        check_range(changed.end, 1);
        for (unsigned i = 0; i < 8; i++) {
            const uintptr_t start = ARENA + random_offset(ARENA_SIZE);
            check_range(start, random_size());
        }
    }
    check_range(0, SIZE_MAX);
    remove_all();
}

static void random_changes_match_the_model(void **state)
{
    (void)state;
    check_random_changes(8);
    check_random_changes(MOST_OBJECTS);
}

static void objects_with_the_same_bytes_are_kept_apart(void **state)
{
    (void)state;
    uint32_t twins[5];
    for (size_t i = 0; i < COUNT_OF(twins); i++) {
        twins[i] = add(ARENA - 1, PAGE_BYTES + 2);
        assert_int_not_equal(twins[i], 0);
    }
    /* This takes from the middle of each list, then from both ends. */
    for (size_t i = 0; i < COUNT_OF(twins); i++) {
        remove_if_present(twins[(2 + 2 * i) % COUNT_OF(twins)]);
        check_range(ARENA - 1, 1);
        check_range(ARENA, PAGE_BYTES);
        check_range(ARENA + PAGE_BYTES, 1);
    }
    remove_all();
}

static void objects_may_be_huge_or_at_the_ends_of_user_space(void **state)
{
    (void)state;
    assert_int_not_equal(add(0, 1), 0);
    assert_int_not_equal(add(USER_ADDRESS_END - 1, 1), 0);
    assert_int_not_equal(add(ARENA + 1, UINT32_MAX), 0);
    const uintptr_t starts[] = {0, 1, ARENA + UINT32_MAX, USER_ADDRESS_END - 1, USER_ADDRESS_END, UINTPTR_MAX};
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        check_range(starts[i], 0);
        check_range(starts[i], 1);
        check_range(starts[i], SIZE_MAX);
    }
    remove_all();
}

/* Makes the pool look full, and returns what undoes that. */
static struct pool exhaust(struct pool *pool)
{
    const struct pool before = *pool;
    pool->first_free = 0;
    pool->last = POOL_BLOCKS * POOL_BLOCK_ITEMS - 1;
    return before;
}

static void objects_that_share_no_line_take_no_links(void **state)
{
    (void)state;
    const struct pool before = exhaust(&link_pool);
    assert_int_not_equal(add(ARENA, 2 * PAGE_BYTES + 1), 0);
    assert_int_not_equal(add(ARENA + 2 * PAGE_BYTES + LINE_BYTES, 100), 0);
    check_range(ARENA, ARENA_SIZE);
    link_pool = before;
    remove_all();
}

static void an_addition_that_runs_out_of_links_changes_nothing(void **state)
{
    (void)state;
    enum { LINKS_NEEDED = 6 }; /* two lines, two pages and two lines */
    assert_int_not_equal(add(ARENA + 1, 4 * PAGE_BYTES - 2), 0);
    for (unsigned spare = 0; spare <= LINKS_NEEDED; spare++) {
        uint32_t links[LINKS_NEEDED];
        for (unsigned i = 0; i < spare; i++)
            links[i] = pool_take(&link_pool, sizeof(struct link));
        const struct pool before = exhaust(&link_pool);
        for (unsigned i = 0; i < spare; i++)
            pool_free(&link_pool, sizeof(struct link), links[i]);
        const uint32_t added = add(ARENA + PAGE_BYTES - 100, 2 * PAGE_BYTES + 200);
        assert_int_equal(added != 0, spare == LINKS_NEEDED);
        check_range(ARENA, ARENA_SIZE);
        remove_if_present(added);
        link_pool = before;
        for (unsigned i = 0; i < spare; i++)
            pool_free(&link_pool, sizeof(struct link), links[i]);
    }
    remove_all();
}

static void an_addition_that_runs_out_of_line_tables_changes_nothing(void **state)
{
    (void)state;
    const uintptr_t untouched = 4 * ARENA;
    const struct pool before = exhaust(&line_table_pool);
    const uint32_t added = add(untouched, PAGE_BYTES + 1);
    line_table_pool = before;
    assert_int_equal(added, 0);
    remove_all();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_changes_match_the_model),
        cmocka_unit_test(objects_with_the_same_bytes_are_kept_apart),
        cmocka_unit_test(objects_may_be_huge_or_at_the_ends_of_user_space),
        cmocka_unit_test(objects_that_share_no_line_take_no_links),
        cmocka_unit_test(an_addition_that_runs_out_of_links_changes_nothing),
        cmocka_unit_test(an_addition_that_runs_out_of_line_tables_changes_nothing),
    };
    return cmocka_run_group_tests(tests, harness_setup, NULL);
}
