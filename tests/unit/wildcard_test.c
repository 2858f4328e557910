/* Wildcards match as GLib's patterns do where the text is UTF-8, and accept any other text too. */
#include "base/wildcard.h"

#include <glib.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

/* The wildcards come last. */
static const char *const symbols[] = {"a", "b", "\xc3\xa9", "\xe2\x82\xac", "?", "*"};

static char *random_text(GRand *random, gint32 choices)
{
    GString *text = g_string_new(NULL);
    for (gint32 left = g_rand_int_range(random, 0, 6); left > 0; left--) {
        g_string_append(text, symbols[g_rand_int_range(random, 0, choices)]);
    }
    return g_string_free(text, FALSE);
}

static void agrees_with_glib(void **state)
{
    (void)state;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (unsigned i = 0; i < 100000; i++) {
        g_autofree char *pattern = random_text(random, G_N_ELEMENTS(symbols));
        g_autofree char *text = random_text(random, G_N_ELEMENTS(symbols) - 2);
        if (wildcard_matches(pattern, text) != (g_pattern_match_simple(pattern, text) != FALSE)) {
            fail_msg("'%s' and '%s'", pattern, text);
        }
    }
}

static void takes_text_that_is_not_utf8(void **state)
{
    (void)state;
    assert_true(wildcard_matches("*b?", "ab\xf0"));
    assert_false(wildcard_matches("a*?x", "ab\xf0"));
    assert_false(wildcard_matches("ab??", "ab\xf0"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_glib),
        cmocka_unit_test(takes_text_that_is_not_utf8),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
