/* The cache of mappings, against an array that has an entry for each page. */
#include "runtime/base/maps_cache.h"
#include "runtime/harness.h"

#include <string.h>
#include <sys/mman.h>

enum { PAGES = 40, STEPS = 20000 };

/* A page is unknown if its `end` is 0. */
static struct mapping model[PAGES];

static struct mapping page_of(struct mapping mapping, uintptr_t address)
{
    mapping.file_offset += mapping.inode != 0 ? address - mapping.start : 0;
    mapping.start = address;
    mapping.end = address + PAGE_BYTES;
    return mapping;
}

static bool same(struct mapping first, struct mapping second)
{
    return first.start == second.start && first.end == second.end && first.file_offset == second.file_offset &&
           first.device == second.device && first.inode == second.inode && first.protection == second.protection &&
           first.shared == second.shared;
}

/* Neighbours that could be one mapping must be one, or the cache would grow with each change. */
static void check_against_model(void)
{
    size_t runs = 0;
    for (size_t page = 0; page < PAGES; page++) {
        const uintptr_t address = page * PAGE_BYTES;
        struct mapping found;
        const bool is_known = maps_cache_find(address + (random_below(2) == 0 ? 0 : PAGE_BYTES - 1), &found);
        assert_int_equal(is_known, model[page].end != 0);
        if (!is_known)
            continue;
        assert_true(same(page_of(found, address), model[page]));
        const bool continues =
            page != 0 && model[page - 1].end != 0 && same(page_of(model[page - 1], address), model[page]);
        assert_int_equal(found.start == address, !continues);
        runs += !continues;
    }
    assert_int_equal(maps_cache_count(), runs);
}

/* There are few kinds, so that neighbours often match, or differ in one field only. */
static void add(uintptr_t start, uintptr_t end, int protection)
{
    struct mapping mapping = {.start = start, .end = end, .protection = protection, .shared = random_below(4) == 0};
    mapping.inode = random_below(3);
    if (mapping.inode != 0) {
        mapping.device = random_below(2);
        mapping.file_offset = start + random_below(2) * PAGE_BYTES;
    }
    maps_cache_add(&mapping);
    for (uintptr_t address = start; address < end; address += PAGE_BYTES)
        model[address / PAGE_BYTES] = page_of(mapping, address);
}

static void change_at_random(void)
{
    const size_t first = random_below(PAGES);
    const size_t past = min_u64(first + random_below(random_below(8) == 0 ? PAGES : 5), PAGES);
    const int protection = random_below(2) == 0 ? PROT_READ : PROT_READ | PROT_WRITE;
    const uint64_t choice = random_below(4);
    if (choice == 0) {
        maps_cache_forget(first * PAGE_BYTES, past * PAGE_BYTES);
        memset(&model[first], 0, (past - first) * sizeof *model);
    } else if (choice == 1 || first == past) {
        maps_cache_protect(first * PAGE_BYTES, past * PAGE_BYTES, protection);
        for (size_t page = first; page < past; page++)
            model[page].protection = protection;
    } else {
        add(first * PAGE_BYTES, past * PAGE_BYTES, protection);
    }
}

static void random_changes_match_the_model(void **state)
{
    (void)state;
    for (unsigned step = 0; step < STEPS; step++) {
        check_against_model();
        change_at_random();
    }
    maps_cache_forget(0, UINTPTR_MAX);
    assert_int_equal(maps_cache_count(), 0);
}

static void a_lack_of_memory_empties_the_cache(void **state)
{
    (void)state;
    struct mapping mapping = {.end = PAGE_BYTES};
    maps_cache_add(&mapping);
    mappings_refuse();
    for (unsigned i = 0; i < 1000000 && maps_cache_count() != 0; i++) {
        mapping = (struct mapping){.start = mapping.end + PAGE_BYTES, .end = mapping.end + 2 * PAGE_BYTES};
        maps_cache_add(&mapping);
    }
    mappings_allow();
    assert_int_equal(maps_cache_count(), 0);
    maps_cache_add(&mapping);
    assert_true(maps_cache_find(mapping.start, &mapping));
    assert_false(maps_cache_find(0, &mapping));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_changes_match_the_model),
        cmocka_unit_test(a_lack_of_memory_empties_the_cache),
    };
    return cmocka_run_group_tests(tests, harness_setup, NULL);
}
