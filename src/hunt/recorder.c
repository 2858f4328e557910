#include "hunt/recorder.h"

#include "base/output.h"
#include "record/launch/launch.h"
#include "record/tracefile/meta_list.h"
#include "trace/query/deaths.h"

#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#define LOOK_INTERVAL 0.04
/* How long other processes may go on after one has crashed, as a server does after its worker. */
#define GRACE_SECONDS 1.0
/* A program that only polls uses less processor time than this in `idle_timeout`. */
#define BUSY_SECONDS 0.05
#define PERSONALITY_QUERY 0xffffffffUL

struct supervision {
    const struct recorder_job *job;
    double started; /* the other times are from then */
    double looked;
    double crashed; /* or 0 */
    double last_busy;
    double processor_time; /* at `last_busy` */
    bool was_ended;
};

static double seconds_on(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* A handler that caught a crash may have ended the process in another way. */
static bool has_crashed(struct trace_header *trace, size_t mapped_size, const struct process_meta *process)
{
    const uint64_t offset = process->caught_crash;
    if (process->state == PROCESS_EXITED && offset != 0 && offset % sizeof offset == 0 &&
        offset <= MIN(trace->end, mapped_size) - sizeof(struct crash_meta)) {
        return (((const struct crash_meta *)trace_at(trace, offset))->state.flags & CRASH_SURVIVED) == 0;
    }
    return process->state == PROCESS_CRASHED && death_is_crash(&(struct death){.signal = process->signal});
}

static void look_at_processes(struct supervision *supervision, struct trace_header *trace, size_t mapped_size)
{
    g_autoptr(GPtrArray) processes = meta_list_processes(trace, mapped_size);
    /* A new process counts as work, and so does the end of one, which changes the sum. */
    double processor_time = processes->len;
    for (guint i = 0; i < processes->len; i++) {
        const struct process_meta *process = processes->pdata[i];
        clockid_t clock = 0;
        if (process->state == PROCESS_RUNNING && clock_getcpuclockid((pid_t)process->pid, &clock) == 0) {
            processor_time += seconds_on(clock);
        }
        if (supervision->crashed == 0 && has_crashed(trace, mapped_size, process)) {
            supervision->crashed = supervision->looked;
        }
    }
    if (ABS(processor_time - supervision->processor_time) > BUSY_SECONDS) {
        supervision->processor_time = processor_time;
        supervision->last_busy = supervision->looked;
    }
}

static bool wants_end(void *data, struct trace_header *trace, size_t mapped_size, int signal)
{
    struct supervision *supervision = data;
    const struct recorder_job *job = supervision->job;
    if (supervision->started == 0) {
        supervision->started = seconds_on(CLOCK_MONOTONIC);
    }
    const double now = seconds_on(CLOCK_MONOTONIC) - supervision->started;
    if (now - supervision->looked >= LOOK_INTERVAL) {
        supervision->looked = now;
        look_at_processes(supervision, trace, mapped_size);
    }
    const bool is_idle = job->idle_timeout != 0 && now - supervision->last_busy > job->idle_timeout;
    job->report->end = signal != 0 ? RUN_INTERRUPTED : is_idle ? RUN_IDLE : RUN_TIMED_OUT;
    supervision->was_ended = signal != 0 || is_idle || now > job->timeout ||
                             (supervision->crashed != 0 && now - supervision->crashed > GRACE_SECONDS);
    return supervision->was_ended;
}

static void ended(void *data, const struct trace_header *trace)
{
    const struct supervision *supervision = data;
    struct recorder_report *report = supervision->job->report;
    report->seconds = supervision->started != 0 ? seconds_on(CLOCK_MONOTONIC) - supervision->started : 0;
    report->wanted_terminal = trace->lacked_terminal != 0;
}

/* A limit of one byte also stops a dump to a pipe, which a limit of 0 does not. */
static void forbid_core_dumps(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_CORE, &limit) == 0) {
        limit.rlim_cur = MIN(limit.rlim_max, 1);
        setrlimit(RLIMIT_CORE, &limit);
    }
}

static void prepare_process(const struct recorder_job *job)
{
    setsid();
    prctl(PR_SET_PDEATHSIG, (unsigned long)SIGTERM);
    if (getppid() != job->runner) {
        _exit(1);
    }
    if (job->fixes_addresses) {
        personality((unsigned long)personality(PERSONALITY_QUERY) | ADDR_NO_RANDOMIZE);
    }
    forbid_core_dumps();
    if (job->input >= 0) {
        dup2(job->input, STDIN_FILENO);
    }
    dup2(STDERR_FILENO, STDOUT_FILENO);
    FILE *messages = fdopen(job->messages, "a");
    if (messages != NULL) {
        setvbuf(messages, NULL, _IONBF, 0);
        stderr = messages;
    }
    sigprocmask(SIG_SETMASK, job->signal_mask, NULL);
}

void recorder_run(const struct recorder_job *job)
{
    prepare_process(job);
    g_autoptr(GError) error = NULL;
    struct supervision supervision = {.job = job};
    const struct launch_supervisor supervisor = {wants_end, ended, &supervision};
    struct record_options options;
    struct launch_result result;
    const bool parsed = job->parse((int)g_strv_length(job->arguments), job->arguments, &options, &error);
    options.config.options |= OPTION_HUNTED;
    options.max_size = job->max_size != 0 ? job->max_size : options.max_size;
    if (!parsed || !launch_and_supervise(&options, &supervisor, &result, &error)) {
        complain("%s", error->message);
        _exit(1);
    }
    struct recorder_report *report = job->report;
    if (!supervision.was_ended) {
        report->end = result.signal != 0 ? RUN_KILLED : RUN_EXITED;
        report->status = result.signal != 0 ? result.signal : result.status;
    }
    report->recorded = result.recorded;
    report->has_trace = true;
    if (getppid() != job->runner) {
        unlink(options.output);
    }
    _exit(0);
}
