#include "analysis/learn.h"
#include "analysis/names.h"
#include "analysis/policy_check.h"
#include "base/json.h"
#include "cli/command.h"
#include "cli/reading.h"
#include "export/junit.h"
#include "print/misuse_text.h"
#include "print/summary_text.h"

#define FORMAT_NAMES "text, json or junit"

enum format { FORMAT_TEXT, FORMAT_JSON, FORMAT_JUNIT, FORMAT_COUNT };

static bool choose_format(const char *name, bool json, enum format *format)
{
    static const char *const names[] = {[FORMAT_TEXT] = "text", [FORMAT_JSON] = "json", [FORMAT_JUNIT] = "junit"};
    const char *wanted = name != NULL ? name : names[json ? FORMAT_JSON : FORMAT_TEXT];
    *format = FORMAT_TEXT;
    while (*format < FORMAT_COUNT && g_ascii_strcasecmp(wanted, names[*format]) != 0) {
        (*format)++;
    }
    if (*format == FORMAT_COUNT) {
        complain("there is no format '%s'; --format takes " FORMAT_NAMES, wanted);
        return false;
    }
    if (json && *format != FORMAT_JSON) {
        complain("--json and --format %s ask for different output; give only one of them", wanted);
        return false;
    }
    return true;
}

static int verdict_status(const struct trace *trace)
{
    return trace_summary(trace)->complete ? EXIT_FINE : EXIT_FINDING;
}

/* Damage may only show when the events are decoded. */
static void read_to_end(struct trace *trace)
{
    struct event_reader *reader = event_reader_create(trace, NULL);
    while (event_reader_next(reader) != NULL) {
    }
    event_reader_destroy(reader);
}

/* Returns the exit status, which is `status` unless the program misused the heap. */
static int write_result(struct reading *reading, enum format format, const struct policy_result *result, int status)
{
    g_autoptr(GArray) misuse = misuse_find(reading->trace);
    status = misuse->len != 0 ? EXIT_FINDING : status;
    struct output *output = reading_start_output(reading);
    GString *out = output->text;
    if (format == FORMAT_JUNIT) {
        junit_append_report(out, reading->trace, reading->input, result, misuse);
        return status;
    }
    if (format == FORMAT_JSON) {
        json_open(out, '{');
        json_bool(json_key(out, "ok"), status == EXIT_FINE);
        verdict_append_json(out, reading->trace);
        if (result != NULL) {
            policy_result_append_json(out, result);
        }
        misuse_append_json(out, reading->trace, misuse);
        text_add(out, "}\n");
        return status;
    }
    summary_append_verdict(out, reading->trace, output->colour);
    if (result != NULL) {
        policy_result_append_text(out, result, output->colour);
    }
    misuse_append_text(out, reading->trace, misuse, SIZE_MAX, output->colour);
    return status;
}

static GPtrArray *load_policy(const char *path)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *text = NULL;
    size_t size = 0;
    if (!g_file_get_contents(strcmp(path, "-") == 0 ? "/dev/stdin" : path, &text, &size, &error)) {
        complain("cannot read the policy: %s", error->message);
        return NULL;
    }
    GPtrArray *rules = policy_parse(text, size, &error);
    if (rules == NULL) {
        complain("%s: %s", path, error->message);
    } else if (strlen(text) == size && !g_utf8_validate(text, -1, NULL)) {
        complain("warning: %s is not UTF-8, so names with accents in it may match nothing; save it as UTF-8", path);
    }
    if (rules != NULL && rules->len == 0) {
        complain(
            "warning: %s has no rules, so it restricts nothing; `ichnaea check --learn` prints rules to start from",
            path);
    }
    return rules;
}

/* Each file's rules stay apart, so that none can loosen another's. */
static GPtrArray *load_policies(char *const *paths)
{
    g_autoptr(GHashTable) loaded = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) all = NULL;
    for (char *const *path = paths; *path != NULL; path++) {
        if (!g_hash_table_add(loaded, *path)) {
            continue;
        }
        GPtrArray *rules = load_policy(*path);
        if (rules == NULL) {
            return NULL;
        }
        for (guint i = 0; i < rules->len; i++) {
            ((struct policy_rule *)rules->pdata[i])->file = *path;
        }
        if (all == NULL) {
            all = rules;
        } else {
            g_ptr_array_extend_and_steal(all, rules);
        }
    }
    return g_steal_pointer(&all);
}

static void print_messages(const char *heading, const GArray *messages)
{
    for (unsigned i = 0; i < messages->len; i++) {
        const struct rule_message *message = &g_array_index(messages, struct rule_message, i);
        complain("%s%s: %s", heading, message->rule->file, message->text);
    }
}

static int check_policies(struct reading *reading, enum format format, char *const *paths)
{
    g_autoptr(GPtrArray) rules = load_policies(paths);
    if (rules == NULL || !reading_open(reading)) {
        return EXIT_ERROR;
    }
    struct policy_result result;
    policy_check(&result, reading->trace, rules);
    print_messages("warning: ", result.warnings);
    print_messages("", result.unjudged);
    int status = result.unjudged->len > 0 ? EXIT_ERROR : verdict_status(reading->trace);
    if (result.violations->len > 0 && !result.has_inapplicable_rules) {
        status = EXIT_FINDING;
    }
    status = write_result(reading, format, &result, status);
    policy_result_deinit(&result);
    return status;
}

static int learn(struct reading *reading, enum format format)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) policy = g_string_new(NULL);
    if (!policy_learn(policy, reading->trace, &error)) {
        complain("%s", error->message);
        return EXIT_ERROR;
    }
    verdict_warn(reading->trace, reading->input);
    GString *out = reading_start_output(reading)->text;
    if (format == FORMAT_JSON) {
        json_open(out, '{');
        verdict_append_json(out, reading->trace);
        json_string(json_key(out, "policy"), policy->str);
        text_add(out, "}\n");
    } else {
        text_add(out, policy->str);
    }
    return verdict_status(reading->trace);
}

static int check(struct reading *reading, const char *format_name, char *const *policies, bool learning)
{
    enum format format = FORMAT_TEXT;
    if (!choose_format(format_name, reading->json, &format)) {
        return EXIT_ERROR;
    }
    if (learning && format == FORMAT_JUNIT) {
        complain("--learn prints a policy, which has no JUnit form; save the policy, then check a trace with --policy "
                 "FILE --format junit");
        return EXIT_ERROR;
    }
    if (policies != NULL && learning) {
        complain("--learn prints a policy and --policy reads one; give only one of them");
        return EXIT_ERROR;
    }
    if (policies != NULL) {
        return check_policies(reading, format, policies);
    }
    if (!reading_open(reading)) {
        return EXIT_ERROR;
    }
    if (learning) {
        return learn(reading, format);
    }
    read_to_end(reading->trace);
    return write_result(reading, format, NULL, verdict_status(reading->trace));
}

static int run(int argc, char **argv)
{
    g_auto(GStrv) policies = NULL;
    g_autofree char *format = NULL;
    gboolean learning = FALSE;
    const GOptionEntry entries[] = {
        {"policy", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &policies,
         "Also check the rules in this file, or in standard input if it is -. You can give several files.", "FILE"},
        {"learn", 0, 0, G_OPTION_ARG_NONE, &learning, "Print a policy that the trace satisfies.", NULL},
        {"format", 'f', 0, G_OPTION_ARG_FILENAME, &format,
         "Print the result in this format, which is one of " FORMAT_NAMES ".", "FORMAT"},
        {0},
    };
    const struct reading_syntax syntax = {
        .summary = "Check that a trace is complete, and that only the allowed functions touched each object.",
        .statuses = "  0\tAll is well.\n"
                    "  1\tThe trace is incomplete, breaks a rule or shows misuse of the heap.\n"
                    "  2\tA rule cannot be judged, or there was another error.\n",
        .examples = "  ichnaea check\n"
                    "  ichnaea check --learn > config.policy\n"
                    "  echo 'write config.timeout: load_config, reload_*' > config.policy\n"
                    "  ichnaea check --policy config.policy\n"
                    "  ichnaea check --policy config.policy --format junit > report.xml\n",
        .options = READING_INPUT | READING_TYPES | READING_JSON | READING_COLOUR,
        .entries = entries,
    };
    struct reading reading;
    const bool parsed = reading_parse(&reading, &syntax, argc, argv);
    return reading_finish(&reading, parsed ? check(&reading, format, policies, learning) : EXIT_ERROR);
}

static const struct command command = {"check", "Check that a trace is complete and obeys a policy.", 70, run};
REGISTER_COMMAND(command);
