#include "symbols/probe_arguments.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#define NONE PROBE_NO_REGISTER
#define TABLE 0x4000

static bool look_up(const char *name, void *context, uint64_t *address)
{
    (void)context;
    *address = TABLE;
    return strcmp(name, "table.0") == 0;
}

static void each_form_is_understood(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        struct probe_argument expected;
    } examples[] = {
        {"-4@%r13d", {0, PROBE_ARG_REGISTER, 4, 1, 13, NONE, 0, {0}}},
        {"1@%bh", {0, PROBE_ARG_REGISTER, 1, 0, 3, NONE, 8, {0}}},
        {"%si", {0, PROBE_ARG_REGISTER, 2, 0, 6, NONE, 0, {0}}},
        {"8f@%rax", {0, PROBE_ARG_REGISTER, 8, 0, 0, NONE, 0, {0}}},
        {"-2@$-7", {-7, PROBE_ARG_CONSTANT, 2, 1, NONE, NONE, 0, {0}}},
        {"8@$table.0+8", {TABLE + 8, PROBE_ARG_CONSTANT, 8, 0, NONE, NONE, 0, {0}}},
        {"8@-0x18(%rbp)", {-24, PROBE_ARG_MEMORY, 8, 0, 5, NONE, 0, {0}}},
        {"4@(%rsp,%r9,4)", {0, PROBE_ARG_MEMORY, 4, 0, 4, 9, 2, {0}}},
        {"4@table.0(,%rdi,8)", {TABLE, PROBE_ARG_SYMBOL, 4, 0, NONE, 7, 3, {0}}},
        {"4@16+table.0(%rip)", {TABLE + 16, PROBE_ARG_SYMBOL, 4, 0, NONE, NONE, 0, {0}}},
        {"4@table.0-4(%rip)", {TABLE - 4, PROBE_ARG_SYMBOL, 4, 0, NONE, NONE, 0, {0}}},
    };
    for (size_t i = 0; i < sizeof examples / sizeof *examples; i++) {
        struct probe_arguments parsed;
        probe_arguments_parse(examples[i].text, look_up, NULL, &parsed);
        assert_true(parsed.understood);
        assert_int_equal(parsed.count, 1);
        assert_memory_equal(&parsed.list[0], &examples[i].expected, sizeof examples[i].expected);
    }
}

static void a_bad_argument_spares_the_next(void **state)
{
    (void)state;
    static const char *const examples[] = {
        "3@%eax 1@$9",    "8@%xmm0 1@$9", "8@absent(%rip) 1@$9",
        "8@4(%rip) 1@$9", "8@(%rax 1@$9", "8@(%rax,%rbx,3) 1@$9",
        "8@%fs:16 1@$9",  "8@ 1@$9",      "8@-table.0 \t1@$9",
    };
    for (size_t i = 0; i < sizeof examples / sizeof *examples; i++) {
        struct probe_arguments parsed;
        probe_arguments_parse(examples[i], look_up, NULL, &parsed);
        assert_false(parsed.understood);
        assert_int_equal(parsed.count, 2);
        assert_int_equal(parsed.list[0].form, PROBE_ARG_UNKNOWN);
        assert_int_equal(parsed.list[1].value, 9);
    }
}

static void surplus_arguments_are_dropped(void **state)
{
    (void)state;
    struct probe_arguments parsed;
    probe_arguments_parse("$1 $2 $3 $4 $5 $6 $7 $8 $9 $10 $11 $12 $13", look_up, NULL, &parsed);
    assert_int_equal(parsed.count, PLAN_MAX_PROBE_ARGS);
    assert_false(parsed.understood);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_form_is_understood),
        cmocka_unit_test(a_bad_argument_spares_the_next),
        cmocka_unit_test(surplus_arguments_are_dropped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
