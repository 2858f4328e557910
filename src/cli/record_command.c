#include "base/output.h"
#include "cli/command.h"
#include "cli/record_arguments.h"
#include "record/attach/attach.h"
#include "record/host/program.h"

static int print_help(void)
{
    puts("Usage: ichnaea record [OPTION]... [--] PROGRAM [ARG]...\n"
         "       ichnaea record [OPTION]... -p PID [--duration SECONDS]\n\n"
         "Run a program, and record every access to the objects that you name, in all of its\n"
         "threads and child processes. Options that take a name can be repeated, and take globs.\n");
    record_arguments_print_options();
    puts("\nA SPEC is one of:\n"
         "  config  ns::counter  'stats_*'          a global, static or thread-local\n"
         "  libc.so.6:optind  parser.c:depth        the one in that module or file\n"
         "  parse::calls                            a function's static\n"
         "  'config.limits[2].max'                  a member or element\n"
         "  '*current'  'current->state'            what a pointer points to, as it changes\n"
         "  buffer/64  0x404040/8                   that many bytes\n\n"
         "Examples:\n"
         "  ichnaea record -w config.timeout --changes -- ./server\n"
         "  ichnaea record --alloc session_new --ring 16M -- ./server\n"
         "  ichnaea record -w config -p 4321 --duration 10\n"
         "  ichnaea record -w journal --io --call 'commit_*' -- make check\n\n"
         "The exit status is the program's, or 128+N after signal N; 125 if recording failed,\n"
         "126 if the program cannot be run, and 127 if it is not found.");
    return EXIT_FINE;
}

static int report_failure(const GError *error)
{
    complain("%s", error->message);
    if (error->domain != PROGRAM_ERROR) {
        return RECORD_FAILED_STATUS;
    }
    return error->code == PROGRAM_ERROR_NOT_FOUND ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

static int record(const struct record_options *options)
{
    g_autoptr(GError) error = NULL;
    struct launch_result result;
    if (!(options->pid != 0 ? attach_and_record : launch_and_record)(options, &result, &error)) {
        return report_failure(error);
    }
    return result.recorded ? result.status : RECORD_FAILED_STATUS;
}

static int run(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    struct record_arguments arguments;
    int status = EXIT_FINE;
    if (record_arguments_parse(&arguments, argc, argv, &error)) {
        status = arguments.help ? print_help() : record(&arguments.options);
    } else {
        status = report_failure(error);
    }
    record_arguments_deinit(&arguments);
    return status;
}

static const struct command record_command = {"record", "run a program and record who touches its objects", 10, run};
REGISTER_COMMAND(record_command);
