#include "base/output.h"
#include "cli/command.h"
#include "cli/record_arguments.h"
#include "record/attach/attach.h"
#include "record/host/program.h"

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
    if (!(options->pids != NULL ? attach_and_record : launch_and_record)(options, &result, &error)) {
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
        status = record(&arguments.options);
    } else {
        status = report_failure(error);
    }
    record_arguments_deinit(&arguments);
    return status;
}

static const struct command record_command = {"record", "Run a program, and record who touches its objects.", 10, run};
REGISTER_COMMAND(record_command);
