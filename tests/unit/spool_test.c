#include "export/spool.h"

#include <setjmp.h>
#include <stdarg.h>
#include <unistd.h>

#include <cmocka.h>

static void buckets_keep_their_order_across_spills(void **state)
{
    (void)state;
    struct spool *spool = spool_create(3, 10, g_get_tmp_dir());
    g_autoptr(GString) item = g_string_new(NULL);
    for (unsigned i = 0; i < 21; i++) {
        g_string_printf(item, "%u ", i);
        assert_true(spool_add(spool, i % 2, item, NULL));
    }
    struct output output;
    output_init_descriptor(&output, STDOUT_FILENO);
    for (unsigned bucket = 3; bucket > 0; bucket--) {
        assert_true(spool_write(spool, bucket - 1, &output, NULL));
    }
    assert_string_equal(output.text->str, "1 3 5 7 9 11 13 15 17 19 0 2 4 6 8 10 12 14 16 18 20 ");
    g_string_free(output.text, TRUE);
    spool_destroy(spool);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(buckets_keep_their_order_across_spills)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
