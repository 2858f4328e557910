#include "analysis/policy.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

/* Whether a function of that name may make the access itself, whatever file it is in. */
static bool policy_rule_allows(const struct policy_rule *rule, const char *function)
{
    bool allowed = false;
    for (unsigned i = 0; !allowed && i < rule->patterns->len; i++) {
        const struct policy_pattern *pattern = rule->patterns->pdata[i];
        allowed = pattern->place == NULL && policy_pattern_names(pattern, function);
    }
    return allowed;
}

static GPtrArray *parse(const char *text)
{
    g_autoptr(GError) error = NULL;
    GPtrArray *rules = policy_parse(text, strlen(text), &error);
    assert_string_equal(error == NULL ? "" : error->message, "");
    return rules;
}

static void reads_targets_and_functions(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"write config.timeout: load_config, reload_*", "config.timeout", "reload_all"},
        {"\xef\xbb\xbf\r\n# note\r\n\t\r\nwrite\tconfig\t:\ta ,\tb\t# c\r\n", "config", "b"},
        {"read ns::counter: ns::bump", "ns::counter", "ns::bump"},
        {"read ns::counter:ns::bump", "ns::counter", "ns::bump"},
        {"write parser.c:depth: parse", "parser.c:depth", "parse"},
        {"write demo.c:12:parse", "demo.c:12", "parse"},
        {"write '*current'.state: step", "*current.state", "step"},
        {"write x: a, Map<int, long>::put, b", "x", "Map<int, long>::put"},
        {"write x: Box::operator<<, Box::operator->, b", "x", "Box::operator->"},
        {"write x: operator new, b", "x", "operator new"},
        {"write x: main::{lambda()#1}::operator(), b # c", "x", "main::{lambda()#1}::operator()"},
        {"write x: *.*\xff?\xe0", "x", "a.b.\xff\xff!\xe0"},
        {"write x: a\nwrite x: b,", "x", "a"},
        {"write x: under, a", "x", "under"},
        {"write x: ::a", "x", "a"},
        {"write x: [libz.so.1], a", "x", "[libz.so.1]"},
        {"write x: (anonymous namespace)::Box::~Box", "x", "(anonymous namespace)::Box::~Box"},
        {"write x: Box::get(int, char const*) const &", "x", "Box::get(int, char const*) const &"},
        {"write x: unsigned int* twice<int>(int)", "x", "unsigned int* twice<int>(int)"},
        {"write x: name[abi:cxx11](), f() [clone .cold]", "x", "f() [clone .cold]"},
        {"write x: main::$_0::operator(), f.part.0, Map<*>::*", "x", "Map<int>::put"},
        {"write x: <T as Show>::show, gr\xc3\xb6\xc3\x9ft", "x", "<T as Show>::show"},
        {"write x: operator_count, Box::operator bool", "x", "operator_count"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GPtrArray) rules = parse(cases[i][0]);
        assert_int_equal(rules->len, 1);
        const struct policy_rule *rule = rules->pdata[0];
        assert_string_equal(rule->target, cases[i][1]);
        assert_true(policy_rule_allows(rule, cases[i][2]));
        assert_false(policy_rule_allows(rule, "c"));
    }
}

static void reads_utf16(void **state)
{
    (void)state;
    static const char text[] = "\xff\xfer\0e\0a\0d\0 \0x\0:\0 \0f\0";
    g_autoptr(GPtrArray) rules = policy_parse(text, sizeof text - 1, NULL);
    assert_non_null(rules);
    assert_true(policy_rule_allows(rules->pdata[0], "f"));
}

static void names_the_wrong_line(void **state)
{
    (void)state;
    static const char *const wrong[] = {
        "poke x: f",    "write x f",    "write : f",        "write",         "write x: f,, g",     "write x: f g",
        "write x: f<a", "write x: \"f", "write x: \"f\" g", "write ns::x f", "write x: \"\\x00\"",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++) {
        g_autofree char *text = g_strconcat("# one\r\n\rread x: f\n", wrong[i], "\n", NULL);
        g_autoptr(GError) error = NULL;
        assert_null(policy_parse(text, strlen(text), &error));
        assert_true(g_str_has_prefix(error->message, "line 4: "));
    }
}

static void refuses_what_is_no_function(void **state)
{
    (void)state;
    static const char *const wrong[] = {
        "!f",
        "! f",
        "-f",
        "~f",
        "^f",
        "not f",
        "+f",
        "&f",
        "!a.c:f",
        "a.c:!f",
        "f|g",
        "f;",
        "f() g()",
        "f (old)",
        "f.",
        "f:",
        "a.c:",
        "a.c:12",
        "a.c",
        "libz.so.1",
        "a:b:c",
        "0x1234",
        "f+12",
        "f=1",
        "f // why",
        "/f/",
        "`f`",
        "[f, g]",
        "{f, g}",
        "(f)",
        "<none>",
        "under f g",
        "under !f",
        "f\\",
        "f\xc2\xa0g",
        "\xe2\x80\x9cg\xe2\x80\x9d",
        "f\xef\xbc\x8cg",
        "f\"",
        "f::",
        "void f(int)",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++) {
        g_autofree char *text = g_strconcat("\nwrite x: a, ", wrong[i], NULL);
        g_autoptr(GError) error = NULL;
        g_autoptr(GPtrArray) rules = policy_parse(text, strlen(text), &error);
        assert_string_equal(rules == NULL ? "refused" : wrong[i], "refused");
        assert_true(g_str_has_prefix(error->message, "line 2: "));
    }
}

static void reads_back_any_name(void **state)
{
    (void)state;
    static const char *const names[] = {"",
                                        "a:",
                                        "a: b",
                                        "a#b",
                                        "operator*",
                                        "operator,",
                                        "a\n\x1b\xff",
                                        "\"\\'",
                                        "a:b",
                                        "main.c",
                                        "~a",
                                        "1",
                                        "::a",
                                        "gr\xc3\xb6\xc3\x9f",
                                        "\xc3\xa9<\xe2\x82\xac>",
                                        "\xc2\xa0",
                                        "e\xcc\x81",
                                        "\xe9",
                                        "\\x41"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autoptr(GString) text = g_string_new("write ");
        policy_append_target(text, names[i]);
        policy_append_function(g_string_append(text, ": "), names[i]);
        g_autoptr(GPtrArray) rules = parse(text->str);
        const struct policy_rule *rule = rules->pdata[0];
        assert_string_equal(rule->target, names[i]);
        assert_true(policy_rule_allows(rule, names[i]));
        assert_false(policy_rule_allows(rule, "operator+"));
    }
}

static void keeps_names_readable(void **state)
{
    (void)state;
    static const char *const spellings[][2] = {{"größe", "größe"},
                                               {"設定::読む", "設定::読む"},
                                               {"café<€>", "\"café<€>\""},
                                               {"caf\xe9", "\"caf\\xe9\""},
                                               {"a\xe2\x80\x8fz", "\"a\\xe2\\x80\\x8fz\""}};
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
        g_autoptr(GString) text = g_string_new(NULL);
        policy_append_target(text, spellings[i][0]);
        assert_string_equal(text->str, spellings[i][1]);
        policy_append_function(g_string_truncate(text, 0), spellings[i][0]);
        assert_string_equal(text->str, spellings[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_targets_and_functions), cmocka_unit_test(reads_utf16),
        cmocka_unit_test(names_the_wrong_line),        cmocka_unit_test(refuses_what_is_no_function),
        cmocka_unit_test(reads_back_any_name),         cmocka_unit_test(keeps_names_readable),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
