#include "symbols/probe_arguments.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#define NONE PROBE_NO_REGISTER
#define TABLE 0x4000
#define SLOT 0x3f00
#define BELOW_THREAD (-0x40)

static bool look_up(const char *name, enum symbol_use use, void *context, uint64_t *number)
{
    (void)context;
    static const struct {
        const char *name;
        enum symbol_use use;
        int64_t number;
    } symbols[] = {
        {"table.0", SYMBOL_ADDRESS, TABLE},
        {"gr\xc3\xb6\xc3\x9f"
         "e",
         SYMBOL_ADDRESS, TABLE},
        {"puts", SYMBOL_GOT_SLOT, SLOT},
        {"depth", SYMBOL_THREAD_OFFSET, BELOW_THREAD},
        {"depth", SYMBOL_BLOCK_OFFSET, 16},
    };
    for (size_t i = 0; i < sizeof symbols / sizeof *symbols; i++) {
        if (strcmp(name, symbols[i].name) == 0 && use == symbols[i].use) {
            *number = (uint64_t)symbols[i].number;
            return true;
        }
    }
    return false;
}

static void each_form_is_understood(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        struct probe_argument expected;
    } examples[] = {
        {"-4@%r13d", {0, PROBE_ARG_REGISTER, 4, 1, 13, NONE, 0, 0, 0}},
        {"1@%bh", {0, PROBE_ARG_REGISTER, 1, 0, 3, NONE, 8, 0, 0}},
        {"%si", {0, PROBE_ARG_REGISTER, 2, 0, 6, NONE, 0, 0, 0}},
        {"8f@%rax", {0, PROBE_ARG_REGISTER, 8, 0, 0, NONE, 0, 0, 1}},
        {"-4f@%xmm12", {0, PROBE_ARG_VECTOR, 4, 0, 12, NONE, 0, 0, 1}},
        {"8@%fs:16", {16, PROBE_ARG_MEMORY, 8, 0, NONE, NONE, 0, PROBE_SEGMENT_FS, 0}},
        {"8@%gs:(%rax)", {0, PROBE_ARG_MEMORY, 8, 0, 0, NONE, 0, PROBE_SEGMENT_GS, 0}},
        {"%fs:depth@TPOFF+4", {BELOW_THREAD + 4, PROBE_ARG_MEMORY, 8, 0, NONE, NONE, 0, PROBE_SEGMENT_FS, 0}},
        {"2@%fs:4+depth@tpoff(%rax,%rax)", {BELOW_THREAD + 4, PROBE_ARG_MEMORY, 2, 0, 0, 0, 0, PROBE_SEGMENT_FS, 0}},
        {"4@depth@dtpoff(%rbp)", {16, PROBE_ARG_MEMORY, 4, 0, 5, NONE, 0, 0, 0}},
        {"8@puts@GOTPCREL(%rip)", {SLOT, PROBE_ARG_SYMBOL, 8, 0, NONE, NONE, 0, 0, 0}},
        {"8@table.0@GOTPCREL(%rip)", {TABLE, PROBE_ARG_ADDRESS, 8, 0, NONE, NONE, 0, 0, 0}},
        {"4@(table.0+4)(%rip)", {TABLE + 4, PROBE_ARG_SYMBOL, 4, 0, NONE, NONE, 0, 0, 0}},
        {"4@gr\xc3\xb6\xc3\x9f"
         "e(%rip)",
         {TABLE, PROBE_ARG_SYMBOL, 4, 0, NONE, NONE, 0, 0, 0}},
        {"4@(%rsp, %r9, 4)", {0, PROBE_ARG_MEMORY, 4, 0, 4, 9, 2, 0, 0}},
        {"-2@$-7", {-7, PROBE_ARG_CONSTANT, 2, 1, NONE, NONE, 0, 0, 0}},
        {"8@$table.0+8", {TABLE + 8, PROBE_ARG_CONSTANT, 8, 0, NONE, NONE, 0, 0, 0}},
        {"8@-0x18(%rbp)", {-24, PROBE_ARG_MEMORY, 8, 0, 5, NONE, 0, 0, 0}},
        {"4@(%rsp,%r9,4)", {0, PROBE_ARG_MEMORY, 4, 0, 4, 9, 2, 0, 0}},
        {"4@table.0(,%rdi,8)", {TABLE, PROBE_ARG_SYMBOL, 4, 0, NONE, 7, 3, 0, 0}},
        {"4@16+table.0(%rip)", {TABLE + 16, PROBE_ARG_SYMBOL, 4, 0, NONE, NONE, 0, 0, 0}},
        {"4@table.0-4(%rip)", {TABLE - 4, PROBE_ARG_SYMBOL, 4, 0, NONE, NONE, 0, 0, 0}},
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
        "3@%eax 1@$9",    "8@%xmm16 1@$9",     "2f@%ax 1@$9",          "16f@(%rax) 1@$9",  "8@absent(%rip) 1@$9",
        "8@4(%rip) 1@$9", "8@(%rax 1@$9",      "8@(%rax,%rbx,3) 1@$9", "8@%fs:depth 1@$9", "8@depth@tpoff(%rip) 1@$9",
        "8@ 1@$9",        "8@-table.0 \t1@$9",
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

static void intel_syntax_is_counted_but_not_read(void **state)
{
    (void)state;
    struct probe_arguments parsed;
    probe_arguments_parse("-4@DWORD PTR 12[rdx] 8@[rsp - 40] 8@4096", look_up, NULL, &parsed);
    assert_false(parsed.understood);
    assert_int_equal(parsed.count, 3);
    assert_int_equal(parsed.list[2].form, PROBE_ARG_UNKNOWN);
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
        cmocka_unit_test(intel_syntax_is_counted_but_not_read),
        cmocka_unit_test(surplus_arguments_are_dropped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
