#include "base/output.h"
#include "cli/command.h"
#include "cli/options.h"
#include "cli/record_arguments.h"
#include "cli/values.h"
#include "hunt/no_failure.h"
#include "hunt/search.h"

#include <sys/stat.h>
#include <unistd.h>

enum { MOST_RUNS = 100000 };

/* The options as typed. */
struct hunt_arguments {
    char *runs;
    char *timeout;
    char *output;
    char **debug_dirs;
    gboolean json;
    GPtrArray *command;
};

static bool parse_arguments(struct hunt_arguments *arguments, int argc, char **argv, GError **error)
{
    const GOptionEntry entries[] = {
        {"runs", 0, 0, G_OPTION_ARG_FILENAME, &arguments->runs, "Run the program at most N times. The default is 40.",
         "N"},
        {"timeout", 0, 0, G_OPTION_ARG_FILENAME, &arguments->timeout,
         "Give the program this long to crash while nothing is watched, such as 500ms or 2m. The default is 30s.",
         "TIME"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &arguments->output,
         "Keep the last trace in FILE, in which %p stands for the program's process id in that run. The default "
         "is " TRACE_DEFAULT_NAME ".",
         "FILE"},
        {"debug-dir", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &arguments->debug_dirs,
         "Also look for debug files in this folder.", "DIR"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &arguments->json, "Print JSON in place of text.", NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GArray) options = syntax_options_create();
    syntax_add_options(options, entries);
    syntax_add_options(options, colour_options);
    syntax_add_help(options);
    const struct syntax syntax = {
        .command = "hunt",
        .operands = "[--] PROGRAM [ARG]...",
        .summary = "Find the access that makes a program crash, by running the program several times. Each run gets "
                   "the same standard input, and the program's own output goes to standard error.",
        .options = options,
        .examples = "  ichnaea hunt -- ./server < request\n"
                    "  ichnaea hunt --runs 100 --timeout 2m -- ./test_threads\n",
        .statuses = "  0\tA cause was found.\n"
                    "  1\tNo cause was found, or the program did not crash.\n"
                    "  2\tThere was an error.\n",
        .runs_program = true,
    };
    const bool parsed = options_parse(&syntax, argc, argv, arguments->command, error);
    g_ptr_array_add(arguments->command, NULL);
    return parsed;
}

static bool read_options(const struct hunt_arguments *arguments, struct runner_options *options, GError **error)
{
    guint64 runs = 0;
    int64_t timeout_us = 0;
    if (arguments->runs != NULL && !g_ascii_string_to_unsigned(arguments->runs, 10, 1, MOST_RUNS, &runs, NULL)) {
        return fail_with(error, "--runs takes a number from 1 to %d, not '%s'", MOST_RUNS, arguments->runs);
    }
    if (arguments->timeout != NULL && !value_parse_duration("timeout", arguments->timeout, &timeout_us, error)) {
        return false;
    }
    for (char **folder = arguments->debug_dirs; folder != NULL && *folder != NULL; folder++) {
        if (!value_check_folder("debug-dir", *folder, error)) {
            return false;
        }
    }
    options->runs = (unsigned)runs;
    options->timeout = (double)timeout_us / G_USEC_PER_SEC;
    options->output = arguments->output != NULL ? arguments->output : TRACE_DEFAULT_NAME;
    options->debug_dirs = (const char *const *)arguments->debug_dirs;
    options->command = (const char *const *)arguments->command->pdata;
    return value_check_output("output", options->output, error) &&
           (options->command[0] != NULL ||
            fail_with(error, "name the program that crashes, as in `ichnaea hunt -- ./server < request`"));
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
        complain("the program crashed while it was not being traced, so there is nothing to follow; the messages "
                 "above say why it was not traced");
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

static int hunt(const struct runner_options *options, bool json, GError **error)
{
    struct runner *runner = runner_create(options, error);
    if (runner == NULL) {
        return EXIT_ERROR;
    }
    const unsigned runs = runner_runs_left(runner);
    complain(runs == 1 ? "%s will run at most %u time"
                       : "%s will run several times (at most %u), and repeat whatever it does to files and the network",
             options->command[0], runs);
    if (isatty(STDIN_FILENO)) {
        complain(
            "the terminal is not passed on, so the program's standard input is empty; add `< FILE` to give it input");
    }
    if (!runner_can_fix_addresses(runner)) {
        complain("address randomisation cannot be turned off here, so the hunt may need more and slower runs; in a "
                 "container, allow the personality system call");
    }
    warn_of_pipes(options->command);
    struct run *first = runner_find_failure(runner);
    struct output output;
    output_init(&output, false);
    const int status = conclude(runner, first, json, &output);
    run_free(first);
    runner_destroy(runner);
    return output_finish(&output, error) ? status : EXIT_ERROR;
}

static int run(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) command = g_ptr_array_new();
    struct hunt_arguments arguments = {.command = command};
    struct runner_options options = {.parse = parse_record_arguments};
    int status = EXIT_ERROR;
    if (parse_arguments(&arguments, argc, argv, &error) && read_options(&arguments, &options, &error)) {
        status = hunt(&options, arguments.json, &error);
    }
    g_free(arguments.runs);
    g_free(arguments.timeout);
    g_free(arguments.output);
    g_strfreev(arguments.debug_dirs);
    if (error != NULL) {
        complain("%s", error->message);
    }
    return status;
}

static const struct command hunt_command = {"hunt", "Run a crashing program several times, and find the cause.", 15,
                                            run};
REGISTER_COMMAND(hunt_command);
