#include "hunt/runner.h"

#include "base/output.h"
#include "base/shell.h"
#include "format/output_name.h"
#include "hunt/input.h"
#include "hunt/recorder.h"
#include "record/host/program.h"
#include "record/launch/launch.h"
#include "record/tracefile/trace_file.h"
#include "symbols/module_file.h"
#include "trace/store/conclusion.h"
#include "trace/store/open.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#define DEFAULT_RUNS 40U
/* Without --runs, the program is taken not to fail after this many runs, or this many seconds. */
#define DEFAULT_TRIES 20U
#define DEFAULT_TRYING_SECONDS 30.0
#define FIXED_TRIES 12U
#define DEFAULT_TIMEOUT 30.0
#define IDLE_TIMEOUT 8.0
#define PERSONALITY_QUERY 0xffffffffUL

struct runner {
    struct runner_options options;
    char *partial_path; /* where every run records, since the path is on the program's stack */
    char *output;       /* where the kept trace is, or NULL before there is one */
    struct input input;
    sigset_t native_mask;
    sigset_t interruptions;
    int signals;
    struct recorder_report *report;
    unsigned runs;
    unsigned misses;    /* runs that did not fail as the program had, or would */
    unsigned successes; /* of runner_reproduce and runner_find_failure */
    bool can_fix_addresses;
    bool fixes_addresses;
    bool interrupted;
    bool output_has_failure;
    bool has_failed;
    bool has_run_controls;
};

static bool can_fix_addresses(void)
{
    const int native = personality(PERSONALITY_QUERY);
    return native >= 0 && personality((unsigned long)native | ADDR_NO_RANDOMIZE) >= 0 &&
           personality((unsigned long)native) >= 0;
}

static bool check_program(const char *name, GError **error)
{
    struct program program;
    const bool fine = program_init(&program, name, error);
    struct module_file *file = fine && program.image != NULL ? module_file_open(program.image, NULL, NULL) : NULL;
    const bool is_go = file != NULL && module_file_has_go(file);
    module_file_close(file);
    program_deinit(&program);
    return fine &&
           (!is_go || fail_with(error,
                                "%s is in Go, whose stacks and heap a hunt cannot follow; Go's traceback "
                                "names the fault, and `ichnaea record -w main.NAME` shows who wrote a package variable",
                                name));
}

static bool check_output(const char *output, GError **error)
{
    g_autofree char *typed = g_path_get_dirname(output);
    if (output_name_is_pattern(typed)) {
        return fail_with(error, "each run has a new process id, so put %%p in the file's name and not in '%s'", typed);
    }
    g_autofree char *path = trace_file_name(output, 0);
    g_autofree char *folder = g_path_get_dirname(path);
    struct rotation rotation;
    const bool fine = rotation_init(&rotation, path, error);
    rotation_undo(&rotation);
    rotation_deinit(&rotation);
    return fine && (access(folder, W_OK | X_OK) == 0 ||
                    fail_with(error, "cannot create %s: %s; name another file with -o", output, g_strerror(errno)));
}

/* The signals are blocked and not ignored, so that each run can start with what the hunt started with. */
static bool take_over_signals(struct runner *runner, GError **error)
{
    static const int interruptions[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    sigemptyset(&runner->interruptions);
    for (size_t i = 0; i < G_N_ELEMENTS(interruptions); i++) {
        struct sigaction action;
        sigaction(interruptions[i], NULL, &action);
        if (action.sa_handler != SIG_IGN || interruptions[i] == SIGINT) {
            sigaddset(&runner->interruptions, interruptions[i]);
        }
    }
    sigset_t blocked = runner->interruptions;
    sigaddset(&blocked, SIGPIPE);
    sigaddset(&blocked, SIGXFSZ);
    sigprocmask(SIG_BLOCK, &blocked, &runner->native_mask);
    runner->signals = signalfd(-1, &runner->interruptions, SFD_CLOEXEC | SFD_NONBLOCK);
    runner->report = mmap(NULL, sizeof *runner->report, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    return (runner->signals >= 0 && runner->report != MAP_FAILED) ||
           fail_with(error, "cannot prepare for the runs: %s", g_strerror(errno));
}

/* Its length never varies, and no other hunt in that folder has it. */
static char *choose_partial_path(const char *output)
{
    g_autofree char *path = trace_file_name(output, 0);
    g_autofree char *folder = g_path_get_dirname(path);
    return g_strdup_printf("%s/.ichnaea-hunt-%08x", folder, g_random_int());
}

struct runner *runner_create(const struct runner_options *options, GError **error)
{
    launch_fill_standard_streams();
    struct runner *runner = g_new(struct runner, 1);
    *runner = (struct runner){.options = *options,
                              .partial_path = choose_partial_path(options->output),
                              .signals = -1,
                              .report = MAP_FAILED,
                              .can_fix_addresses = can_fix_addresses()};
    runner->fixes_addresses = runner->can_fix_addresses;
    if (!input_init(&runner->input, error) || !check_program(options->command[0], error) ||
        !check_output(options->output, error) || !take_over_signals(runner, error)) {
        runner_destroy(runner);
        return NULL;
    }
    return runner;
}

void runner_destroy(struct runner *runner)
{
    input_deinit(&runner->input);
    if (runner->signals >= 0) {
        close(runner->signals);
    }
    if (runner->report != MAP_FAILED) {
        munmap(runner->report, sizeof *runner->report);
    }
    g_free(runner->partial_path);
    g_free(runner->output);
    g_free(runner);
}

static GStrv record_words(const struct runner *runner, const char *const *first, const char *const *options)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_addv(words, (const char **)first);
    for (const char *const *folder = runner->options.debug_dirs; folder != NULL && *folder != NULL; folder++) {
        g_strv_builder_add_many(words, "--debug-dir", *folder, NULL);
    }
    if (options != NULL) {
        g_strv_builder_addv(words, (const char **)options);
    }
    g_strv_builder_add(words, "--");
    g_strv_builder_addv(words, (const char **)runner->options.command);
    return g_strv_builder_end(words);
}

char *runner_command_line(const struct runner *runner, const char *const *options)
{
    g_auto(GStrv) words = record_words(runner, (const char *const[]){"ichnaea", "record", NULL}, options);
    return shell_join((const char *const *)words);
}

/* Feeds the input until the recorder has ended, which closes `lifeline`. */
static void await_recorder(struct runner *runner, pid_t recorder, int lifeline)
{
    bool is_ending = false;
    for (;;) {
        struct pollfd awaited[] = {{.fd = lifeline, .events = POLLIN},
                                   {.fd = runner->signals, .events = POLLIN},
                                   input_awaited(&runner->input)};
        enum { CHECK_MS = 200 };
        poll(awaited, G_N_ELEMENTS(awaited), CHECK_MS);
        if (awaited[0].revents != 0 || waitpid(recorder, NULL, WNOHANG) != 0) {
            break;
        }
        struct signalfd_siginfo signal;
        runner->interrupted |= awaited[1].revents != 0 && read(runner->signals, &signal, sizeof signal) > 0;
        if (awaited[2].revents != 0) {
            input_advance(&runner->input);
        }
        if (!is_ending && (runner->interrupted || runner->input.has_no_room)) {
            kill(recorder, SIGTERM);
            is_ending = true;
        }
    }
    waitpid(recorder, NULL, 0);
    /* There are some only if the recorder was killed. */
    launch_kill_descendants();
}

static double timeout_of(const struct runner *runner, const struct run_request *request)
{
    const double first = runner->options.timeout != 0 ? runner->options.timeout : DEFAULT_TIMEOUT;
    return request->timeout != 0 ? request->timeout : first;
}

static bool record(struct runner *runner, const struct run_request *request, int messages, GError **error)
{
    g_auto(GStrv) arguments = record_words(
        runner, (const char *const[]){"record", "--quiet", "--output", runner->partial_path, NULL}, request->options);
    struct recorder_job job = {.arguments = arguments,
                               .parse = runner->options.parse,
                               .max_size = request->max_size,
                               .timeout = timeout_of(runner, request),
                               .idle_timeout = runner->options.timeout == 0 && !runner->has_failed ? IDLE_TIMEOUT : 0,
                               .fixes_addresses = runner->fixes_addresses,
                               .messages = messages,
                               .runner = getpid(),
                               .signal_mask = &runner->native_mask,
                               .report = runner->report};
    int lifeline[2];
    if (messages < 0 || pipe2(lifeline, O_CLOEXEC) != 0) {
        return fail_with(error, "cannot prepare a run: %s", g_strerror(errno));
    }
    /* The program may leave the terminal that it writes to in another mode. */
    struct termios terminal;
    const bool has_terminal = tcgetpgrp(STDERR_FILENO) == getpgrp() && tcgetattr(STDERR_FILENO, &terminal) == 0;
    prctl(PR_SET_CHILD_SUBREAPER, 1UL);
    const bool has_input = input_begin(&runner->input, &job.input, error);
    const pid_t recorder = has_input ? fork() : -1;
    if (recorder == 0) {
        input_end(&runner->input);
        recorder_run(&job);
    }
    const int cause = errno;
    close(lifeline[1]);
    if (job.input >= 0) {
        close(job.input);
    }
    if (recorder > 0) {
        await_recorder(runner, recorder, lifeline[0]);
    }
    close(lifeline[0]);
    input_end(&runner->input);
    if (has_terminal) {
        tcsetattr(STDERR_FILENO, TCSANOW, &terminal);
    }
    return recorder > 0 || (has_input && fail_with(error, "cannot start a process: %s", g_strerror(cause)));
}

/* Moves the partial file to the output, in place of this hunt's earlier trace. Any other trace of that name is kept. */
static void publish(struct runner *runner, const struct run *run)
{
    const GPtrArray *processes = trace_processes(run->trace);
    const uint32_t pid = processes->len != 0 ? ((const struct trace_process *)processes->pdata[0])->pid : 0;
    g_autofree char *path = trace_file_name(runner->options.output, (int)pid);
    const bool is_new_name = g_strcmp0(path, runner->output) != 0;
    g_autoptr(GError) error = NULL;
    struct rotation rotation = {0};
    if (is_new_name && !rotation_init(&rotation, path, &error)) {
        complain("%s", error->message);
        rotation_undo(&rotation);
    } else if (rename(runner->partial_path, path) != 0) {
        complain("cannot rename %s to %s: %s", runner->partial_path, path, g_strerror(errno));
        rotation_undo(&rotation);
    } else {
        rotation_commit(&rotation);
        if (is_new_name && runner->output != NULL) {
            unlink(runner->output);
        }
        g_free(runner->output);
        runner->output = g_strdup(path);
    }
    rotation_deinit(&rotation);
}

static bool copy_as_it_is(int from, int to, off_t size)
{
    if (ftruncate(to, 0) != 0 || lseek(to, 0, SEEK_SET) != 0) {
        return false;
    }
    off_t done = 0;
    while (done < size && sendfile(to, from, &done, (size_t)(size - done)) > 0) {
    }
    return done == size;
}

void runner_keep(struct runner *runner, const struct run *run, const GArray *conclusion)
{
    struct stat status;
    if (run->file < 0 || fstat(run->file, &status) != 0) {
        return;
    }
    const int copy = open(runner->partial_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, status.st_mode & ACCESSPERMS);
    if (copy < 0) {
        return;
    }
    const bool copied = conclusion_copy_trace(run->file, copy, conclusion) ||
                        (status.st_nlink == 0 && copy_as_it_is(run->file, copy, status.st_size));
    if (close(copy) == 0 && copied) {
        publish(runner, run);
    }
    unlink(runner->partial_path);
}

static void take_trace(struct runner *runner, struct run *run, GError **error)
{
    const struct recorder_report *report = runner->report;
    runner->runs++;
    run->trace = trace_open_lazily(runner->partial_path, error);
    if (run->trace != NULL) {
        run->file = open(runner->partial_path, O_RDONLY | O_CLOEXEC);
        run->failure = failure_find(run->trace);
        run->end = run->failure != NULL ? RUN_FAILED : runner->input.has_no_room ? RUN_INPUT_LIMIT : report->end;
        /* Only a Ctrl-C interrupts the hunt. This signal came from the program, by way of its process group. */
        const bool was_signalled = run->end == RUN_INTERRUPTED && !runner->interrupted;
        run->end = was_signalled ? RUN_KILLED : run->end;
        run->status = was_signalled ? SIGTERM : report->status;
        run->seconds = report->seconds;
        run->recorded = report->recorded;
        run->wanted_terminal = report->wanted_terminal;
        if (run->failure != NULL || !runner->output_has_failure) {
            publish(runner, run);
            runner->output_has_failure = run->failure != NULL;
        }
    }
    unlink(runner->partial_path);
}

static char *read_messages(int descriptor, const GError *error)
{
    GString *text = g_string_new(NULL);
    char piece[BUFSIZ];
    for (ssize_t size = 0; (size = pread(descriptor, piece, sizeof piece, (off_t)text->len)) > 0;) {
        g_string_append_len(text, piece, size);
    }
    if (error != NULL) {
        text_add(text, "ichnaea: ");
        text_safe(text, error->message);
        text_add(text, "\n");
    }
    return g_string_free(text, FALSE);
}

struct run *runner_run(struct runner *runner, const struct run_request *request)
{
    struct run *run = g_new(struct run, 1);
    *run = (struct run){.end = runner_runs_left(runner) == 0 ? RUN_NONE_LEFT : RUN_REFUSED, .file = -1};
    g_autoptr(GError) error = NULL;
    const int messages = memfd_create("messages", MFD_CLOEXEC);
    *runner->report = (struct recorder_report){0};
    if (run->end != RUN_NONE_LEFT && !runner_interrupted(runner) && record(runner, request, messages, &error) &&
        runner->report->has_trace) {
        take_trace(runner, run, &error);
    }
    if (runner_interrupted(runner) && run->end != RUN_FAILED) {
        run->end = RUN_INTERRUPTED;
    }
    run->messages = read_messages(messages, error);
    if (messages >= 0) {
        close(messages);
    }
    return run;
}

/* Whether another run might end differently, at no great cost. */
static bool is_worth_repeating(const struct runner *runner, const struct run *run)
{
    return (run->end == RUN_EXITED || run->end == RUN_KILLED || run->end == RUN_FAILED) && run->recorded &&
           runner_runs_left(runner) != 0;
}

struct run *runner_find_failure(struct runner *runner)
{
    double seconds = 0;
    for (;;) {
        struct run *run = runner_run(runner, &(struct run_request){0});
        seconds += run->seconds;
        if (run->end == RUN_FAILED) {
            runner->has_failed = true;
            runner->successes++;
            return run;
        }
        if (!is_worth_repeating(runner, run) || (run->wanted_terminal && run->status != 0 && runner->runs > 1) ||
            (runner->options.runs == 0 && (runner->runs >= DEFAULT_TRIES || seconds > DEFAULT_TRYING_SECONDS))) {
            return run;
        }
        run_free(run);
        runner->misses++;
        /* Fixed addresses may hide the failure, so after many runs every other one has random ones. */
        runner->fixes_addresses = runner->can_fix_addresses && (runner->runs < FIXED_TRIES || runner->runs % 2 != 0);
    }
}

bool run_failed_like(const struct run *run, const struct failure *wanted)
{
    return run->end == RUN_FAILED && failure_same(run->failure, wanted);
}

/* Tells, once, whether watching hides the failure or the first run failed by luck. It takes runs with nothing watched.
 */
static bool proves_unsteady(struct runner *runner, const struct failure *wanted)
{
    enum { CONTROLS = 3, RUNS_TO_SPARE = 10 };
    bool is_unsteady = false;
    if (runner->misses != 0 || runner->has_run_controls || runner_runs_left(runner) < RUNS_TO_SPARE) {
        return false;
    }
    runner->has_run_controls = true;
    for (unsigned i = 0; i < CONTROLS && !is_unsteady; i++) {
        struct run *control = runner_run(runner, &(struct run_request){0});
        is_unsteady = !run_failed_like(control, wanted);
        run_free(control);
    }
    return is_unsteady;
}

struct run *runner_reproduce(struct runner *runner, const struct run_request *request, const struct failure *wanted)
{
    enum { TRIES_PER_ODDS = 4, LEAST_TRIES = 2 };
    for (unsigned tries = 1, counted = 0;; tries++) {
        struct run *run = runner_run(runner, request);
        if (run_failed_like(run, wanted)) {
            runner->misses += tries - 1 - counted;
            runner->successes++;
            return run;
        }
        if (!is_worth_repeating(runner, run)) {
            return run;
        }
        /* A failure in another place is more likely to come from watching than from chance. */
        if (tries == LEAST_TRIES && run->end != RUN_FAILED && proves_unsteady(runner, wanted)) {
            runner->misses += tries + 1;
            counted = tries;
        }
        const unsigned odds = (runner->misses + runner->successes - 1) / MAX(runner->successes, 1) + 1;
        if (tries >= (runner->misses != 0 ? TRIES_PER_ODDS * odds : LEAST_TRIES)) {
            return run;
        }
        run_free(run);
    }
}

void run_free(struct run *run)
{
    if (run == NULL) {
        return;
    }
    g_free(run->failure);
    trace_close(run->trace);
    if (run->file >= 0) {
        close(run->file);
    }
    g_free(run->messages);
    g_free(run);
}

unsigned runner_runs(const struct runner *runner)
{
    return runner->runs;
}

bool runner_can_fix_addresses(const struct runner *runner)
{
    return runner->can_fix_addresses;
}

unsigned runner_runs_left(const struct runner *runner)
{
    return (runner->options.runs != 0 ? runner->options.runs : DEFAULT_RUNS) - runner->runs;
}

bool runner_interrupted(const struct runner *runner)
{
    return runner->interrupted || poll(&(struct pollfd){.fd = runner->signals, .events = POLLIN}, 1, 0) > 0;
}

bool runner_awaits_input(const struct runner *runner)
{
    return runner->input.kind == INPUT_STREAM && !runner->input.is_whole;
}

const char *runner_output(const struct runner *runner)
{
    return runner->output != NULL ? runner->output : runner->options.output;
}

const struct runner_options *runner_options(const struct runner *runner)
{
    return &runner->options;
}
