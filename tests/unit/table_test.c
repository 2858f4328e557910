/* The runtime's hash table, against an array that has a place for each key. */
#include "runtime/arch/sys.h"
#include "runtime/base/table.h"
#include "runtime/harness.h"

#include <pthread.h>

enum { KEYS = 5000, WRITERS = 2, KEYS_PER_WRITER = 100000 };

static void *value_for(uint64_t key)
{
    return (void *)(key * 2 + 1);
}

static void check_random_changes(uint64_t stride)
{
    struct table table = {NULL};
    void *model[KEYS + 1] = {0};
    for (uint64_t step = 1; step <= 40000; step++) {
        const uint64_t number = 1 + random_below(KEYS);
        if (random_below(100) == 0) {
            const uint64_t end = min_u64(number + random_below(50), KEYS + 1);
            table_remove_range(&table, number * stride, end * stride);
            for (uint64_t i = number; i < end; i++)
                model[i] = NULL;
        } else {
            model[number] = random_below(4) == 0 ? NULL : value_for(step);
            assert_true(table_put(&table, number * stride, model[number]));
        }
        assert_ptr_equal(table_get(&table, number * stride), model[number]);
        for (uint64_t i = 1; step % 200 == 0 && i <= KEYS; i++)
            assert_ptr_equal(table_get(&table, i * stride), model[i]);
    }
    table_clear(&table);
    for (uint64_t i = 1; i <= KEYS; i++)
        assert_null(table_get(&table, i * stride));
}

static void random_changes_match_the_model(void **state)
{
    (void)state;
    check_random_changes(1);
    check_random_changes(PAGE_BYTES);
    check_random_changes(UINT64_C(1) << 40);
}

static void an_empty_table_has_nothing(void **state)
{
    (void)state;
    struct table table = {NULL};
    table_clear(&table);
    assert_null(table_get(&table, 1));
    assert_true(table_put(&table, 1, NULL));
    assert_null(table_get(&table, 1));
}

static void a_table_that_cannot_grow_keeps_its_keys(void **state)
{
    (void)state;
    struct table table = {NULL};
    uint64_t refused = 1;
    assert_true(table_put(&table, refused, value_for(refused)));
    mappings_refuse();
    while (refused < 1000000 && table_put(&table, refused, value_for(refused)))
        refused++;
    mappings_allow();
    assert_in_range(refused, 2, 999999);
    assert_null(table_get(&table, refused));
    assert_true(table_put(&table, refused, value_for(refused)));
    for (uint64_t key = 1; key <= refused; key++)
        assert_ptr_equal(table_get(&table, key), value_for(key));
}

struct writer {
    struct thread block;
    struct table *table;
    uint64_t first_key;
    _Atomic uint64_t written;
};

static void *write_keys(void *argument)
{
    struct writer *writer = argument;
    harness_adopt_thread(&writer->block);
    for (uint64_t key = writer->first_key; writer->written < KEYS_PER_WRITER; key++, writer->written++)
        table_put(writer->table, key, value_for(key));
    return NULL;
}

static void a_reader_misses_no_key_while_writers_grow_the_table(void **state)
{
    (void)state;
    static struct table table;
    static struct writer writers[WRITERS];
    pthread_t threads[WRITERS];
    for (uint64_t i = 0; i < WRITERS; i++) {
        writers[i].table = &table;
        writers[i].first_key = 1 + i * KEYS_PER_WRITER;
        assert_int_equal(pthread_create(&threads[i], NULL, write_keys, &writers[i]), 0);
    }
    for (uint64_t i = 0; i < WRITERS; i++) {
        for (uint64_t written = 0; written < KEYS_PER_WRITER; written = writers[i].written) {
            const uint64_t key = writers[i].first_key + written / 2;
            assert_true(written == 0 || table_get(&table, key) == value_for(key));
        }
        assert_int_equal(pthread_join(threads[i], NULL), 0);
    }
    for (uint64_t key = 1; key <= WRITERS * KEYS_PER_WRITER; key++)
        assert_ptr_equal(table_get(&table, key), value_for(key));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_changes_match_the_model),
        cmocka_unit_test(an_empty_table_has_nothing),
        cmocka_unit_test(a_table_that_cannot_grow_keeps_its_keys),
        cmocka_unit_test(a_reader_misses_no_key_while_writers_grow_the_table),
    };
    return cmocka_run_group_tests(tests, harness_setup, NULL);
}
