#include "record/plan/spec.h"

#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

typedef bool parser(const char *text, struct spec *spec, GError **error);

struct example {
    const char *text;
    const char *expected; /* its parts between spaces, or the start of the error */
};

static char *describe(parser *parse, const char *text)
{
    struct spec spec;
    g_autoptr(GError) error = NULL;
    if (!parse(text, &spec, &error)) {
        spec_deinit(&spec);
        return g_strndup(error->message + strlen("syntax error at "),
                         strcspn(error->message, ":") - strlen("syntax error at "));
    }
    GString *out = g_string_new(NULL);
    for (char **qualifier = spec.qualifiers; *qualifier != NULL; qualifier++) {
        g_string_append_printf(out, "in(%s) ", *qualifier);
    }
    if (spec.name != NULL) {
        g_string_append(out, spec.name);
    } else {
        g_string_append_printf(out, "%" PRIu64, spec.address + (uint64_t)spec.line);
    }
    for (guint i = 0; i < spec.steps->len; i++) {
        const struct step *step = &g_array_index(spec.steps, struct step, i);
        if (step->kind == STEP_INDEX) {
            g_string_append_printf(out, " [%" PRId64 "]", step->index);
        } else {
            g_string_append_printf(out, " %s", step->kind == STEP_MEMBER ? step->member : "follow");
        }
    }
    if (spec.size != 0) {
        g_string_append_printf(out, " size(%" PRIu64 ")", spec.size);
    }
    spec_deinit(&spec);
    return g_string_free(out, FALSE);
}

static void check(parser *parse, const struct example *examples, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        g_autofree char *description = describe(parse, examples[i].text);
        assert_string_equal(description, examples[i].expected);
    }
}

static void data_is_named_as_in_c(void **state)
{
    (void)state;
    static const struct example examples[] = {
        {" & config . limits [ 0x1F ] . max ", "config limits [31] max"},
        {"p[-2]", "p [-2]"},
        {"*p->q", "p follow q follow"},
        {"(*p).q", "p follow q"},
        {"**p", "p follow follow"},
        {"libstdc++.so.6:std::cout", "in(libstdc++.so.6) std::cout"},
        {"lib-a.so:src/parser.c:*p/2K", "in(lib-a.so) in(src/parser.c) p follow size(2048)"},
        {"*parser.c:p", "in(parser.c) p follow"},
        {"a.c:::x", "in(a.c) ::x"},
        {"(anonymous namespace)::f(int, char*)::calls", "f::calls"},
        {"Pool<a::b, char *>::used", "Pool<a::b, char *>::used"},
        {"calls.12", "calls.12"},
        {"widget.Base::id", "widget Base::id"},
        {"0XaB/0x10", "171 size(16)"},
        {"*", "*"},
        {"*stat*.hits", "*stat* hits"},
        {"*::count", "*::count"},
    };
    check(spec_parse, examples, G_N_ELEMENTS(examples));
}

static void errors_name_their_column(void **state)
{
    (void)state;
    static const struct example examples[] = {
        {"", "column 1"},         {"a..b", "column 3"},   {"a[", "column 3"},      {"a[-x]", "column 4"},
        {"a[1", "column 4"},      {"a b", "column 3"},    {"p-", "column 2"},      {"p->", "column 4"},
        {"a/0", "column 3"},      {"a/4G", "column 3"},   {"a/8.b", "column 4"},   {"0x404040", "column 9"},
        {"0xZ/8", "column 3"},    {":a", "column 1"},     {"a:b:c:d", "column 5"}, {"(a", "column 3"},
        {"v<int::x", "column 9"}, {"größe+", "column 6"},
    };
    check(spec_parse, examples, G_N_ELEMENTS(examples));
}

static void code_is_named_by_function_or_line(void **state)
{
    (void)state;
    static const struct example examples[] = {
        {"pool.c:42", "in(pool.c) 42"},
        {"libfoo.so:pool.c: 7", "in(libfoo.so) in(pool.c) 7"},
        {"libc.so.6:mem*", "in(libc.so.6) mem*"},
        {"ns::make(int)", "ns::make(int)"},
        {"pool.c:0", "column 8"},
        {"pool.c:", "column 8"},
        {"pool.c:4x", "column 9"},
        {"42", "column 1"},
    };
    check(spec_parse_site, examples, G_N_ELEMENTS(examples));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(data_is_named_as_in_c),
        cmocka_unit_test(errors_name_their_column),
        cmocka_unit_test(code_is_named_by_function_or_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
