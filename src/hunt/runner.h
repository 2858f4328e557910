/*
 * Records one program again and again, each time with the same input, arguments, environment and folder.
 *
 * A run has no terminal, dumps no core, and leaves no process behind. Address randomisation is off, unless the system
 * forbids that or the program fails only with it on.
 */
#ifndef ICHNAEA_HUNT_RUNNER_H
#define ICHNAEA_HUNT_RUNNER_H

#include "analysis/failure.h"
#include "record/interface/options.h"

/* Parses a command line of `record`, in a process that ends after one run and so need not free anything. */
typedef bool record_parser(int argc, char **argv, struct record_options *options, GError **error);

/* The strings must outlive the runner. */
struct runner_options {
    const char *const *command;
    const char *output;
    const char *const *debug_dirs; /* or NULL */
    unsigned runs;                 /* 0 for the default */
    double timeout;                /* seconds for the first run; 0 for the default */
    record_parser *parse;
};

struct run_request {
    const char *const *options; /* of `record`, as a user would type them: {"-w", "config", NULL}; or NULL */
    double timeout;             /* seconds; 0 for that of the first run */
    uint64_t max_size;          /* of the trace; 0 for the default. The program runs on when it is reached */
};

enum run_end {
    RUN_FAILED,      /* some process crashed: see `failure` */
    RUN_EXITED,      /* with `status`, which may be 0 */
    RUN_KILLED,      /* by the signal `status`, which is no crash */
    RUN_TIMED_OUT,   /* and was ended */
    RUN_IDLE,        /* it used no processor time for long, and was ended */
    RUN_INPUT_LIMIT, /* it read more input than can be kept, and was ended */
    RUN_REFUSED,     /* `record` did not start the program, and `messages` says why. This does not count as a run */
    RUN_INTERRUPTED, /* by Ctrl-C, now or earlier */
    RUN_NONE_LEFT,   /* --runs is used up, so nothing ran */
};

struct run {
    enum run_end end;
    int status;
    double seconds;
    struct trace *trace;     /* not NULL from RUN_FAILED to RUN_INPUT_LIMIT */
    struct failure *failure; /* not NULL for RUN_FAILED */
    bool recorded;           /* false if `record` would have exited with 125, as when a name was never found */
    bool wanted_terminal;    /* the program asked for a terminal, in vain */
    char *messages;          /* what `record --quiet` would have printed; never NULL */
    int file;                /* the trace's descriptor, or -1 */
};

struct runner;

/* Refuses a program that cannot be recorded, and an output that cannot be written. Takes over Ctrl-C. */
struct runner *runner_create(const struct runner_options *options, GError **error);
/* Runs stay valid after this, until each is freed. */
void runner_destroy(struct runner *runner);

/* Runs the program with nothing watched until it fails, or it seems that it will not. Returns the last run. */
struct run *runner_find_failure(struct runner *runner);

/* Makes one run. Never NULL. Its trace becomes the output file, unless it did not fail and an earlier one did. */
struct run *runner_run(struct runner *runner, const struct run_request *request);

/* Repeats runner_run while the program ends in another way than `wanted`, as often as its failures so far suggest.
 * Returns the last run, which the caller checks with run_failed_like. */
struct run *runner_reproduce(struct runner *runner, const struct run_request *request, const struct failure *wanted);

bool run_failed_like(const struct run *run, const struct failure *wanted);
void run_free(struct run *run);

/* Makes the run's trace the output file, and stores in it an array of struct conclusion_line if it is sealed. */
void runner_keep(struct runner *runner, const struct run *run, const GArray *conclusion);

/* False where address randomisation cannot be turned off, as in most containers. */
bool runner_can_fix_addresses(const struct runner *runner);
unsigned runner_runs(const struct runner *runner);
unsigned runner_runs_left(const struct runner *runner);
/* After Ctrl-C, long work should stop. */
bool runner_interrupted(const struct runner *runner);
/* Whether the standard input is a stream that has not ended. */
bool runner_awaits_input(const struct runner *runner);
/* The name of the output file, in which %p is replaced once a run has been kept. */
const char *runner_output(const struct runner *runner);
const struct runner_options *runner_options(const struct runner *runner);

/* "ichnaea record OPTIONS -- PROGRAM ARGS", quoted for a shell. Print it through text_safe, and free it. */
char *runner_command_line(const struct runner *runner, const char *const *options);

#endif
