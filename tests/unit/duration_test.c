/* Lengths of time as people type them. */
#include "base/duration.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <glib.h>

#define SECONDS(count) ((int64_t)(count)*G_USEC_PER_SEC)

static void times_have_their_length(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        int64_t microseconds;
    } cases[] = {
        {"10", SECONDS(10)},
        {"0.5", 500000},
        {".5s", 500000},
        {"1e2", SECONDS(100)},
        {"1e2s", SECONDS(100)},
        {"1e-9", 1},
        {"250us", 250},
        {"500ms", 500000},
        {"1.5s", 1500000},
        {"2m", SECONDS(120)},
        {" 2 Min ", SECONDS(120)},
        {"1h30m", SECONDS(5400)},
        {"1h 30m", SECONDS(5400)},
        {"0h5m", SECONDS(300)},
        {"1m0.1s", 60100000},
        {"1d1h1m1s1ms", SECONDS(90061) + 1000},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        assert_int_equal(duration_parse(cases[i].text), cases[i].microseconds);
    }
}

static void other_text_is_refused(void **state)
{
    (void)state;
    static const char *const texts[] = {"",     "0",     "0s",   "-1",   "-1s", "m",    "5x",  "1h30", "30m1h",
                                        "1m1m", "1h-5m", "1,5s", "1:30", "nan", "nans", "inf", "1e30", "99999d"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        assert_int_equal(duration_parse(texts[i]), 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(times_have_their_length),
                                       cmocka_unit_test(other_text_is_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
