/* The runtime's allocators: the pool, the buffer and memory_take. */
#include "runtime/arch/sys.h"
#include "runtime/base/memory.h"
#include "runtime/harness.h"

#include <string.h>
#include <sys/mman.h>

enum { ITEM_SIZE = 24, MOST_ITEMS = 3 * POOL_BLOCK_ITEMS };

static void assert_filled(const uint8_t *bytes, size_t size, uint8_t filler)
{
    size_t same = 0;
    while (same < size && bytes[same] == filler)
        same++;
    assert_int_equal(same, size);
}

static uint8_t filler_for(size_t number)
{
    return (uint8_t)(1 + number % 255);
}

static void pool_items_start_clear_stay_apart_and_are_reused(void **state)
{
    (void)state;
    static struct pool pool;
    static uint32_t live[MOST_ITEMS];
    static uint8_t *places[MOST_ITEMS + 1];
    size_t count = 0;
    size_t peak = 0;
    while (count < MOST_ITEMS) {
        if (count > 0 && random_below(3) == 0) {
            uint32_t *chosen = &live[random_below(count)];
            assert_filled(places[*chosen], ITEM_SIZE, filler_for(*chosen));
            pool_free(&pool, ITEM_SIZE, *chosen);
            assert_filled(places[*chosen] + sizeof(uint32_t), ITEM_SIZE - sizeof(uint32_t), filler_for(*chosen));
            places[*chosen] = NULL;
            *chosen = live[--count];
            continue;
        }
        const uint32_t index = pool_take(&pool, ITEM_SIZE);
        live[count++] = index;
        peak = max_u64(peak, count);
        assert_in_range(index, 1, peak);
        assert_null(places[index]);
        places[index] = pool_at(&pool, ITEM_SIZE, index);
        assert_filled(places[index], ITEM_SIZE, 0);
        memset(places[index], filler_for(index), ITEM_SIZE);
    }
    for (uint32_t index = 1; index <= MOST_ITEMS; index++) {
        assert_ptr_equal(pool_at(&pool, ITEM_SIZE, index), places[index]);
        assert_filled(places[index], ITEM_SIZE, filler_for(index));
    }
}

static void a_full_pool_gives_only_what_is_freed(void **state)
{
    (void)state;
    enum { LAST = POOL_BLOCKS * POOL_BLOCK_ITEMS - 1 };
    static struct pool pool = {.last = LAST - 1};
    assert_int_equal(pool_take(&pool, ITEM_SIZE), LAST);
    assert_int_equal(pool_take(&pool, ITEM_SIZE), 0);
    pool_free(&pool, ITEM_SIZE, LAST);
    assert_int_equal(pool_take(&pool, ITEM_SIZE), LAST);
    assert_int_equal(pool_take(&pool, ITEM_SIZE), 0);
}

static void a_buffer_keeps_its_bytes_as_it_grows(void **state)
{
    (void)state;
    static uint8_t model[MEBIBYTE];
    struct buffer buffer = {0};
    for (size_t size = 0, step = 0; size < sizeof model; step++) {
        /* Some steps fill the buffer to the last byte, or one byte further. */
        const size_t wanted = step % 50 == 49 ? buffer.capacity - size + random_below(2) : random_below(300);
        const size_t more = min_u64(wanted, sizeof model - size);
        uint8_t *added = buffer_extend(&buffer, more);
        assert_ptr_equal(added, buffer.bytes + size);
        assert_int_equal(buffer.size, size + more);
        assert_true(buffer.size <= buffer.capacity);
        memset(added, filler_for(step), more);
        memset(model + size, filler_for(step), more);
        size += more;
    }
    assert_memory_equal(buffer.bytes, model, sizeof model);
    buffer_release(&buffer);
}

static bool is_mapped(void *page)
{
    unsigned char resident;
    return mincore(page, PAGE_BYTES, &resident) == 0;
}

static void a_buffer_gives_back_the_memory_that_it_leaves(void **state)
{
    (void)state;
    struct buffer buffer = {0};
    buffer_release(&buffer);
    void *first = buffer_extend(&buffer, 0);
    assert_true(is_mapped(first));
    void *second = buffer_extend(&buffer, MEBIBYTE);
    assert_false(is_mapped(first));
    assert_true(is_mapped(second));
    buffer_release(&buffer);
    assert_false(is_mapped(second));
    assert_true(buffer.bytes == NULL && buffer.size == 0 && buffer.capacity == 0);
}

static void taken_memory_is_clear_aligned_and_apart(void **state)
{
    (void)state;
    struct {
        uint8_t *bytes;
        size_t size;
    } pieces[500];
    for (size_t i = 0; i < COUNT_OF(pieces); i++) {
        pieces[i].size = 1 + random_below(UINT64_C(1) << random_below(20));
        pieces[i].bytes = memory_take(pieces[i].size);
        assert_non_null(pieces[i].bytes);
        assert_int_equal((uintptr_t)pieces[i].bytes % 16, 0);
        assert_filled(pieces[i].bytes, pieces[i].size, 0);
        memset(pieces[i].bytes, filler_for(i), pieces[i].size);
    }
    for (size_t i = 0; i < COUNT_OF(pieces); i++)
        assert_filled(pieces[i].bytes, pieces[i].size, filler_for(i));
}

static void a_lack_of_memory_changes_nothing(void **state)
{
    (void)state;
    static struct pool pool;
    struct buffer buffer = {0};
    memset(buffer_extend(&buffer, 10), 7, 10);
    mappings_refuse();
    const uint32_t index = pool_take(&pool, ITEM_SIZE);
    const void *added = buffer_extend(&buffer, MEBIBYTE);
    const void *taken = memory_take(MEBIBYTE);
    mappings_allow();
    assert_int_equal(index, 0);
    assert_null(added);
    assert_null(taken);
    assert_int_equal(pool_take(&pool, ITEM_SIZE), 1);
    assert_int_equal(buffer.size, 10);
    assert_filled(buffer.bytes, 10, 7);
    buffer_release(&buffer);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pool_items_start_clear_stay_apart_and_are_reused),
        cmocka_unit_test(a_full_pool_gives_only_what_is_freed),
        cmocka_unit_test(a_buffer_keeps_its_bytes_as_it_grows),
        cmocka_unit_test(a_buffer_gives_back_the_memory_that_it_leaves),
        cmocka_unit_test(taken_memory_is_clear_aligned_and_apart),
        cmocka_unit_test(a_lack_of_memory_changes_nothing),
    };
    return cmocka_run_group_tests(tests, harness_setup, NULL);
}
