#include "export/junit.h"

#include "base/text.h"
#include "print/misuse_text.h"
#include "print/summary_text.h"
#include "trace/query/run.h"

enum case_result { CASE_PASSED, CASE_FAILURE, CASE_ERROR, CASE_RESULT_COUNT };

struct suite {
    const struct trace *trace;
    const char *name;
    GString *cases;
    unsigned counts[CASE_RESULT_COUNT];
};

struct problem {
    enum case_result result;
    const char *type;
    const char *text;
};

/* XML has no way to write a control character or a byte that is not UTF-8, so those are spelt out first. */
static void append_escaped(GString *out, const char *text, size_t size)
{
    g_autoptr(GString) safe = g_string_new(NULL);
    text_safe_bytes(safe, text, size);
    g_autofree char *escaped = g_markup_escape_text(safe->str, (gssize)safe->len);
    text_add(out, escaped);
}

static void append_attribute(GString *out, const char *key, const char *value)
{
    g_string_append_printf(out, " %s=\"", key);
    append_escaped(out, value, strlen(value));
    text_add(out, "\"");
}

static void append_lines(GString *out, const char *text)
{
    while (*text != '\0') {
        const size_t length = strcspn(text, "\n");
        append_escaped(out, text, length);
        text_add(out, "\n");
        text += length + (text[length] == '\n');
    }
}

/* The first line and, if that only introduces a list, the list's first item. */
static char *headline(const char *text)
{
    const size_t length = strcspn(text, "\n");
    if (length == 0 || text[length - 1] != ':') {
        return g_strndup(text, length);
    }
    const char *item = text + length + strspn(text + length, "\n -");
    return g_strdup_printf("%.*s %.*s", (int)length, text, (int)strcspn(item, "\n"), item);
}

/* The class is the trace, so that a server keeps apart the results of one rule on several traces. */
static void add_case(struct suite *suite, const char *name, struct problem problem)
{
    GString *out = suite->cases;
    suite->counts[problem.result]++;
    text_add(out, "    <testcase");
    append_attribute(out, "classname", suite->name);
    append_attribute(out, "name", name);
    if (problem.result == CASE_PASSED) {
        text_add(out, " time=\"0\"/>\n");
        return;
    }
    const char *element = problem.result == CASE_FAILURE ? "failure" : "error";
    g_autofree char *message = headline(problem.text);
    g_string_append_printf(out, " time=\"0\">\n      <%s", element);
    append_attribute(out, "type", problem.type);
    append_attribute(out, "message", message);
    append_lines(g_string_append_c(out, '>'), problem.text);
    g_string_append_printf(out, "</%s>\n    </testcase>\n", element);
}

/* What an incomplete trace does not show may still have happened. */
static struct problem nothing_found(const struct trace *trace)
{
    return (struct problem){trace_summary(trace)->complete ? CASE_PASSED : CASE_ERROR, "unproven",
                            "The trace shows nothing wrong, but it is incomplete, so it proves nothing."};
}

static void add_verdict(struct suite *suite)
{
    g_autoptr(GString) text = g_string_new(NULL);
    summary_append_verdict(text, suite->trace, false);
    const enum case_result result = trace_summary(suite->trace)->complete ? CASE_PASSED : CASE_FAILURE;
    add_case(suite, "trace is complete", (struct problem){result, "incomplete", text->str});
}

static void add_rule(struct suite *suite, const struct policy_result *policy, const struct policy_rule *rule)
{
    struct problem problem = nothing_found(suite->trace);
    for (unsigned i = 0; i < policy->unjudged->len; i++) {
        const struct rule_message *message = &g_array_index(policy->unjudged, struct rule_message, i);
        if (message->rule == rule) {
            problem = (struct problem){CASE_ERROR, "unjudged", message->text};
        }
    }
    g_autoptr(GString) violations = g_string_new(NULL);
    policy_result_append_violations(violations, policy, rule, false);
    if (violations->len != 0) {
        problem = (struct problem){CASE_FAILURE, "violation", violations->str};
    }
    g_autofree char *name = g_strdup_printf("%s %s (%s)", policy_access_name(rule->access), rule->target, rule->file);
    add_case(suite, name, problem);
}

static void add_misuse(struct suite *suite, const GArray *misuse)
{
    g_autoptr(GString) text = g_string_new(NULL);
    misuse_append_text(text, suite->trace, misuse, SIZE_MAX, false);
    add_case(suite, "heap is not misused",
             misuse->len != 0 ? (struct problem){CASE_FAILURE, "misuse", text->str} : nothing_found(suite->trace));
}

static void append_property(GString *out, const char *name, const char *value)
{
    if (value != NULL) {
        text_add(out, "      <property");
        append_attribute(out, "name", name);
        append_attribute(out, "value", value);
        text_add(out, "/>\n");
    }
}

void junit_append_report(GString *out, const struct trace *trace, const char *name, const struct policy_result *policy,
                         const GArray *misuse)
{
    g_autoptr(GString) cases = g_string_new(NULL);
    struct suite suite = {.trace = trace, .name = name, .cases = cases};
    add_verdict(&suite);
    for (unsigned i = 0; policy != NULL && i < policy->rules->len; i++) {
        add_rule(&suite, policy, policy->rules->pdata[i]);
    }
    if ((trace_summary(trace)->config.options & OPTION_MISUSE) != 0) {
        add_misuse(&suite, misuse);
    }

    const unsigned *counts = suite.counts;
    g_autofree char *totals = g_strdup_printf(" tests=\"%u\" failures=\"%u\" errors=\"%u\" time=\"0\"",
                                              counts[CASE_PASSED] + counts[CASE_FAILURE] + counts[CASE_ERROR],
                                              counts[CASE_FAILURE], counts[CASE_ERROR]);
    g_autofree char *run_id = trace_run_id(trace);
    text_add(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    g_string_append_printf(out, "<testsuites name=\"ichnaea check\"%s>\n  <testsuite", totals);
    append_attribute(out, "name", name);
    g_string_append_printf(out, "%s skipped=\"0\">\n    <properties>\n", totals);
    append_property(out, "run", run_id);
    append_property(out, "host", trace_summary(trace)->host[0]);
    g_string_append_printf(out, "    </properties>\n%s  </testsuite>\n</testsuites>\n", cases->str);
}
