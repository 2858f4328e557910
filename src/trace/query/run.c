#include "trace/query/run.h"

#include "trace/query/deaths.h"

/* Older releases store no id, nor does a bare preload. This makes one from facts that every release keeps when it
 * seals a trace, as a UUID of version 8. */
static char *derived_id(const struct trace *trace)
{
    const struct trace_summary *summary = trace_summary(trace);
    const GPtrArray *processes = trace_processes(trace);
    const struct trace_process *first = processes->len != 0 ? processes->pdata[0] : NULL;
    g_autofree char *command = g_strjoinv("\n", (char **)summary->command);
    g_autofree char *facts =
        g_strdup_printf("%" G_GUINT64_FORMAT "\n%u\n%s\n%s", summary->started_realtime_ns,
                        first != NULL ? first->pid : 0, summary->host[0] != NULL ? summary->host[0] : "", command);
    g_autofree char *hex = g_compute_checksum_for_string(G_CHECKSUM_SHA256, facts, -1);
    return g_strdup_printf("%.8s-%.4s-8%.3s-8%.3s-%.12s", hex, hex + 8, hex + 12, hex + 15, hex + 18);
}

char *trace_run_id(const struct trace *trace)
{
    const char *stored = trace_summary(trace)->run_id[0];
    return stored != NULL && g_uuid_string_is_valid(stored) ? g_strdup(stored) : derived_id(trace);
}

/* The last program that the first process ran, or NULL. */
static const struct trace_process *main_process(const struct trace *trace)
{
    const GPtrArray *processes = trace_processes(trace);
    for (guint i = 0; i < processes->len; i++) {
        const struct trace_process *process = processes->pdata[i];
        const struct trace_process *first = processes->pdata[0];
        if (process->pid == first->pid && process->state != PROCESS_REPLACED) {
            return process;
        }
    }
    return NULL;
}

static int fatal_signal(struct trace *trace, const struct trace_process *process)
{
    g_autoptr(GArray) deaths = deaths_find(trace);
    for (guint i = 0; i < deaths->len; i++) {
        if (g_array_index(deaths, struct death, i).process == process) {
            return g_array_index(deaths, struct death, i).signal;
        }
    }
    return 0;
}

struct run_end trace_run_end(struct trace *trace)
{
    struct run_end end = {OUTCOME_UNKNOWN, "unknown"};
    const struct trace_process *process = main_process(trace);
    if (process == NULL) {
        return end;
    }
    const int signal = fatal_signal(trace, process);
    if (process->has_exit_status) {
        end.outcome = process->exit_status == 0 ? OUTCOME_PASSED : OUTCOME_FAILED;
        g_snprintf(end.text, sizeof end.text, "exit %u", process->exit_status);
    } else if (signal != 0) {
        g_autofree char *name = signal_name(signal);
        end.outcome = OUTCOME_FAILED;
        g_strlcpy(end.text, name, sizeof end.text);
    } else if (process->state == PROCESS_DETACHED) {
        g_strlcpy(end.text, "detached", sizeof end.text);
    } else if (process->state == PROCESS_RUNNING) {
        g_strlcpy(end.text, "running", sizeof end.text);
    }
    return end;
}
