/* The page tree, against a list of the leaves that were asked for. It never shrinks, so the tests share one. */
#include "runtime/guard/pages.h"
#include "runtime/harness.h"

#define LEAF_SPAN ((uintptr_t)1 << PAGES_LEAF_SHIFT)
#define BRANCH_SPAN ((uintptr_t)1 << PAGES_BRANCH_SHIFT)

static struct leaf {
    uintptr_t start;
    struct page *first;
} leaves[1024];
static size_t leaf_count;

static struct page *model_find(uintptr_t address)
{
    for (size_t i = 0; i < leaf_count; i++) {
        if (address - leaves[i].start < LEAF_SPAN)
            return leaves[i].first + (address - leaves[i].start) / PAGE_BYTES;
    }
    return NULL;
}

/* The address of the first entry from the page `start` on, or UINTPTR_MAX. */
static uintptr_t model_next(uintptr_t start)
{
    uintptr_t next = UINTPTR_MAX;
    for (size_t i = 0; i < leaf_count; i++) {
        if (leaves[i].start + LEAF_SPAN > start)
            next = min_u64(next, max_u64(start, leaves[i].start));
    }
    return next;
}

static void create(uintptr_t start, uintptr_t end)
{
    assert_true(pages_create(start, end));
    for (uintptr_t at = start / LEAF_SPAN * LEAF_SPAN; at < end; at += LEAF_SPAN) {
        if (model_find(at) != NULL)
            continue;
        struct page *first = page_find(at);
        assert_non_null(first);
        assert_memory_equal(first, (struct page[LEAF_SPAN / PAGE_BYTES]){{0}}, LEAF_SPAN / PAGE_BYTES * sizeof *first);
        for (size_t i = 0; i < leaf_count; i++)
            assert_ptr_not_equal(first, leaves[i].first);
        assert_true(leaf_count < COUNT_OF(leaves));
        leaves[leaf_count++] = (struct leaf){at, first};
    }
}

static void check_walk(uintptr_t start, uintptr_t end)
{
    uintptr_t expected = model_next(page_floor(start));
    FOR_EACH_PAGE (page, address, start, end) {
        assert_true(address < end);
        assert_int_equal(address, expected);
        assert_ptr_equal(page, model_find(address));
        expected = model_next(address + PAGE_BYTES);
    }
    assert_true(expected >= end);
}

/* Close to the edge of a leaf, which is close to the edge of a branch. */
static uintptr_t random_address(void)
{
    const uintptr_t leaf = (1 + random_below(12)) * 3 / 2 * BRANCH_SPAN + (random_below(24) - 12) * LEAF_SPAN;
    return leaf + (random_below(5) - 2) * PAGE_BYTES + random_below(3) - 1;
}

static void an_empty_tree_has_no_entries(void **state)
{
    (void)state;
    assert_null(page_find(0));
    assert_false(page_has(BRANCH_SPAN, PAGE_SHARED));
    check_walk(0, UINTPTR_MAX);
}

static void random_ranges_match_the_model(void **state)
{
    (void)state;
    for (unsigned step = 0; step < 60; step++) {
        const uintptr_t start = random_address();
        create(start, start + 1 + random_below(step % 4 == 0 ? 3 * LEAF_SPAN : PAGE_BYTES));
        for (unsigned i = 0; i < 200; i++) {
            const uintptr_t address = random_address();
            assert_ptr_equal(page_find(address), model_find(address));
        }
        const uintptr_t from = random_address();
        check_walk(from, from + random_below(4 * LEAF_SPAN));
        check_walk(random_address(), random_address());
    }
    check_walk(0, UINTPTR_MAX);
}

static void a_flag_is_found_only_in_ranges_that_touch_its_page(void **state)
{
    (void)state;
    const uintptr_t at = 100 * BRANCH_SPAN;
    create(at - PAGE_BYTES, at + 2 * PAGE_BYTES);
    page_find(at)->flags = PAGE_SHARED;
    create(at - 2 * LEAF_SPAN, at + 2 * LEAF_SPAN);
    assert_true(page_has(at + PAGE_BYTES - 1, PAGE_SHARED));
    assert_false(page_has(at - 1, PAGE_SHARED) || page_has(at + PAGE_BYTES, PAGE_SHARED));
    assert_true(pages_any(0, at + 1, PAGE_SHARED));
    assert_true(pages_any(at + PAGE_BYTES - 1, UINTPTR_MAX, PAGE_SHARED));
    assert_false(pages_any(0, at, PAGE_SHARED));
    assert_false(pages_any(at + PAGE_BYTES, UINTPTR_MAX, PAGE_SHARED));
    page_find(at)->flags = ~PAGE_SHARED & UINT8_MAX;
    assert_false(page_has(at, PAGE_SHARED) || pages_any(0, UINTPTR_MAX, PAGE_SHARED));
}

static void the_tree_reaches_both_ends_of_user_space(void **state)
{
    (void)state;
    create(0, 1);
    create(USER_ADDRESS_END - 1, USER_ADDRESS_END);
    assert_null(page_find(USER_ADDRESS_END));
    assert_null(page_find(UINTPTR_MAX));
    check_walk(0, UINTPTR_MAX);
    check_walk(USER_ADDRESS_END, UINTPTR_MAX);
}

static void a_lack_of_memory_leaves_the_tree_usable(void **state)
{
    (void)state;
    const uintptr_t start = 200 * BRANCH_SPAN;
    const uintptr_t end = start + 256 * LEAF_SPAN;
    mappings_refuse();
    const bool created = pages_create(start, end);
    mappings_allow();
    assert_false(created);
    assert_null(page_find(end - 1));
    create(start, end);
    check_walk(start - BRANCH_SPAN, end + BRANCH_SPAN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_empty_tree_has_no_entries),
        cmocka_unit_test(random_ranges_match_the_model),
        cmocka_unit_test(a_flag_is_found_only_in_ranges_that_touch_its_page),
        cmocka_unit_test(the_tree_reaches_both_ends_of_user_space),
        cmocka_unit_test(a_lack_of_memory_leaves_the_tree_usable),
    };
    return cmocka_run_group_tests(tests, harness_setup, NULL);
}
