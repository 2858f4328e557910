#include "base/output.h"
#include "cli/command.h"
#include "cli/options.h"
#include "cli/record_arguments.h"
#include "hunt/no_failure.h"
#include "hunt/search.h"

#include <getopt.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_RUNS = 100000 };

struct hunt_arguments {
    struct runner_options options;
    GPtrArray *debug_dirs;
    bool json;
    bool help;
};

static int print_help(void)
{
    puts("Usage: ichnaea hunt [OPTION]... [--] PROGRAM [ARG]...\n\n"
         "Run a program that crashes several times, and find the access that doomed it. Each run\n"
         "gets the same standard input, and the program's own output goes to standard error.\n\n"
         "      --runs N            run it at most that often (40)\n"
         "      --timeout SECONDS   how long it may take to crash with nothing watched (30)\n"
         "  -o, --output FILE       the last trace (" TRACE_DEFAULT_NAME ")\n"
         "      --debug-dir DIR     also look there for debug files\n"
         "      --json              print the result as JSON\n"
         "  -h, --help              print this\n\n"
         "Examples:\n"
         "  ichnaea hunt -- ./server < request\n"
         "  ichnaea hunt --runs 100 -- ./test_threads\n\n"
         "The exit status is 0 if a cause was found, 1 if not or if the program did not crash,\n"
         "and 2 on an error.");
    return EXIT_FINE;
}

static bool apply_option(struct hunt_arguments *arguments, int code, const char *value, GError **error)
{
    struct runner_options *options = &arguments->options;
    guint64 runs = 0;
    char *end = NULL;
    switch (code) {
    case 'r':
        if (!g_ascii_string_to_unsigned(value, 10, 1, MOST_RUNS, &runs, NULL)) {
            return fail_with(error, "--runs takes a number from 1 to %d, not '%s'", MOST_RUNS, value);
        }
        options->runs = (unsigned)runs;
        return true;
    case 't':
        options->timeout = g_ascii_strtod(value, &end);
        return ((*end == '\0' || strcmp(end, "s") == 0) && options->timeout > 0 && options->timeout < G_MAXINT32) ||
               fail_with(error, "--timeout takes a number of seconds, such as 120 or 0.5, not '%s'", value);
    case 'o':
        options->output = value;
        return (value[0] != '\0' && strcmp(value, "-") != 0) ||
               fail_with(error, "--output takes a file's name: a trace cannot be written to a stream");
    case 'd':
        g_ptr_array_add(arguments->debug_dirs, (void *)value);
        return g_file_test(value, G_FILE_TEST_IS_DIR) || fail_with(error, "--debug-dir: '%s' is not a folder", value);
    default:
        arguments->json |= code == 'j';
        arguments->help |= code == 'h';
        return true;
    }
}

static bool parse_arguments(struct hunt_arguments *arguments, int argc, char **argv, GError **error)
{
    static const struct option names[] = {{"runs", required_argument, NULL, 'r'},
                                          {"timeout", required_argument, NULL, 't'},
                                          {"output", required_argument, NULL, 'o'},
                                          {"debug-dir", required_argument, NULL, 'd'},
                                          {"json", no_argument, NULL, 'j'},
                                          {"help", no_argument, NULL, 'h'},
                                          {0}};
    g_autoptr(GHashTable) given = g_hash_table_new(g_str_hash, g_str_equal);
    opterr = 0;
    for (int code = 0, word = 1; (code = getopt_long(argc, argv, "+:o:h", names, NULL)) != -1; word = optind) {
        if (code == ':') {
            return fail_with(error, "%s takes a value; `ichnaea hunt --help` says which", argv[word]);
        }
        if (code == '?') {
            return fail_with(error, "hunt has no option '%s'; `ichnaea hunt --help` lists them", argv[word]);
        }
        const struct option *option = names;
        while (option->val != code) {
            option++;
        }
        const char *value = optarg != NULL ? optarg : "";
        const struct option_use use = {option->name, "value", value, .is_compatible = code == 'd'};
        if (!apply_option(arguments, code, value, error) || !options_check_repeat(given, &use, error)) {
            return false;
        }
    }
    g_ptr_array_add(arguments->debug_dirs, NULL);
    arguments->options.debug_dirs = (const char *const *)arguments->debug_dirs->pdata;
    arguments->options.command = (const char *const *)argv + optind;
    return arguments->help || argv[optind] != NULL ||
           fail_with(error, "name the program that crashes, as in `ichnaea hunt -- ./server < request`");
}

static bool parse_record_arguments(int argc, char **argv, struct record_options *options, GError **error)
{
    static struct record_arguments arguments;
    const bool parsed = record_arguments_parse(&arguments, argc, argv, error);
    *options = arguments.options;
    return parsed;
}

static int conclude(struct runner *runner, const struct run *first, bool json, struct output *output)
{
    if (first->end == RUN_FAILED && first->failure->process->crash_state == NULL) {
        fputs(first->messages, stderr);
        complain("the crash came where the program was not traced, so there is nothing to follow; the reasons "
                 "above say why");
        return EXIT_ERROR;
    }
    if (first->end == RUN_FAILED) {
        return search_for_cause(runner, first, json, output) ? EXIT_FINE : EXIT_FINDING;
    }
    if (first->end == RUN_REFUSED || (first->end != RUN_INTERRUPTED && !first->recorded)) {
        fputs(first->messages[0] != '\0' ? first->messages : "ichnaea: the recorder was killed\n", stderr);
        return EXIT_ERROR;
    }
    /* These say what was not traced, where a crash would have gone unseen. */
    if (first->end == RUN_EXITED) {
        fputs(first->messages, stderr);
    }
    (json ? no_failure_append_json : no_failure_append_text)(output->text, runner, first);
    return EXIT_FINDING;
}

static void warn_of_pipes(const char *const *command)
{
    struct stat input = {0};
    fstat(STDIN_FILENO, &input);
    for (const char *const *word = command + 1; *word != NULL; word++) {
        struct stat status;
        if (stat(*word, &status) == 0 && S_ISFIFO(status.st_mode) && status.st_ino != input.st_ino) {
            complain("warning: %s is a pipe, so only the first run can read what it holds; name a file instead", *word);
        }
    }
}

static int hunt(const struct hunt_arguments *arguments, GError **error)
{
    struct runner *runner = runner_create(&arguments->options, error);
    if (runner == NULL) {
        return EXIT_ERROR;
    }
    const unsigned runs = runner_runs_left(runner);
    complain(runs == 1 ? "%s will run at most %u time"
                       : "%s will run several times (at most %u), and repeat whatever it does to files and the network",
             arguments->options.command[0], runs);
    if (isatty(STDIN_FILENO)) {
        complain("the terminal is not passed on, so its standard input is empty; add `< FILE` to give it some");
    }
    if (!runner_can_fix_addresses(runner)) {
        complain("address randomisation cannot be turned off here, so the hunt may need more and slower runs; in a "
                 "container, allow the personality system call");
    }
    warn_of_pipes(arguments->options.command);
    struct run *first = runner_find_failure(runner);
    struct output output;
    output_init(&output, false);
    const int status = conclude(runner, first, arguments->json, &output);
    run_free(first);
    runner_destroy(runner);
    return output_finish(&output, error) ? status : EXIT_ERROR;
}

static int run(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) debug_dirs = g_ptr_array_new();
    struct hunt_arguments arguments = {.options = {.output = TRACE_DEFAULT_NAME, .parse = parse_record_arguments},
                                       .debug_dirs = debug_dirs};
    int status = EXIT_ERROR;
    if (parse_arguments(&arguments, argc, argv, &error)) {
        status = arguments.help ? print_help() : hunt(&arguments, &error);
    }
    if (error != NULL) {
        complain("%s", error->message);
    }
    return status;
}

static const struct command hunt_command = {"hunt", "rerun a program that crashes, and find the cause", 15, run};
REGISTER_COMMAND(hunt_command);
