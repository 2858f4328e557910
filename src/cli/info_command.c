#include "analysis/names.h"
#include "base/json.h"
#include "cli/command.h"
#include "cli/reading.h"
#include "print/costs.h"
#include "print/death_text.h"
#include "print/frame.h"
#include "print/heap_text.h"
#include "print/summary_text.h"
#include "trace/model/allocation.h"
#include "trace/query/run.h"

enum { OBJECT_NAMES_SHOWN = 100, DEATHS_SHOWN = 20 };

static const struct reading_syntax syntax = {
    .summary = "Say what a trace holds, whether any access may be missing from it, and what made the recording slow.",
    .examples = "  ichnaea info\n"
                "  ichnaea info --json crash.trace | jq .complete\n",
    .options = READING_INPUT | READING_JSON | READING_TYPES | READING_COLOUR,
};

static const struct {
    uint32_t bit;
    const char *flag;
} option_flags[] = {
    {OPTION_WRITES, "--writes"},
    {OPTION_CHANGES, "--changes"},
    {OPTION_NO_VALUES, "--no-values"},
    {OPTION_COUNT, "--count"},
    {OPTION_IGNORE, "--ignore"},
    {OPTION_NO_PATCH, "--no-patch"},
    {OPTION_ALLOC, "--alloc"},
    {OPTION_TYPES, "--type"},
    {OPTION_MISUSE, "--misuse"},
    {OPTION_IN_PLACE, "--in-place"},
    {OPTION_IO, "--io"},
    {OPTION_LOCKS, "--locks"},
    {OPTION_STALL, "--stall"},
    {OPTION_ALLOW_IO_URING, "--io-uring=allow"},
    {OPTION_ATTACHED, "-p"},
};

/* --type sets OPTION_ALLOC too. */
static uint32_t shown_options(const struct trace_summary *summary)
{
    const uint32_t options = summary->config.options;
    return (options & OPTION_TYPES) != 0 ? options & ~(uint32_t)OPTION_ALLOC : options;
}

/* No trace of another can be opened. */
static const char architecture_name[] = "x86-64";

static const char *backend_name(const struct trace_summary *summary)
{
    const uint32_t backend = summary->config.backend;
    return backend == BACKEND_PKEY ? "pkey" : backend == BACKEND_MPROTECT ? "mprotect" : "auto";
}

static const char *state_name(const struct trace_summary *summary, const struct trace_process *process)
{
    const enum process_state state = process->state;
    static const char *const names[] = {
        [PROCESS_RUNNING] = "killed",   [PROCESS_EXITED] = "exited",     [PROCESS_CRASHED] = "crashed",
        [PROCESS_EXECING] = "untraced", [PROCESS_REPLACED] = "replaced", [PROCESS_DETACHED] = "detached",
    };
    if ((summary->running || process->outlived) && (state == PROCESS_RUNNING || state == PROCESS_EXECING)) {
        return "running";
    }
    return (unsigned)state < G_N_ELEMENTS(names) && names[state] != NULL ? names[state] : "unknown";
}

/* A thread that calls exec has a row for each of its programs. */
static unsigned count_threads(const struct trace *trace)
{
    g_autoptr(GHashTable) tids = g_hash_table_new(g_int_hash, g_int_equal);
    for (guint i = 0; i < trace_threads(trace)->len; i++) {
        g_hash_table_add(tids, &((struct thread *)trace_threads(trace)->pdata[i])->tid);
    }
    return g_hash_table_size(tids);
}

static void json_objects(struct output *output, const GPtrArray *objects)
{
    GString *out = output->text;
    json_open(json_key(out, "objects"), '[');
    for (guint i = 0; i < objects->len && output_drain(output); i++) {
        const struct object *object = objects->pdata[i];
        json_open(out, '{');
        json_unsigned(json_key(out, "id"), object->id);
        json_string(json_key(out, "name"), object->name);
        json_unsigned(json_key(out, "size"), object->size);
        json_unsigned(json_key(out, "reads"), object->reads);
        json_unsigned(json_key(out, "writes"), object->writes);
        json_unsigned(json_key(out, "updates"), object->updates);
        json_unsigned(json_key(out, "unseen"), object->unseen);
        json_address(json_key(out, "address"), object->address);
        json_optional_string(out, "type", object->class->type != NULL ? object->class->type->name : NULL);
        if (object->class->type != NULL && object->class->is_inferred) {
            json_bool(json_key(out, "inferred"), true);
        }
        const struct frame *line = object_allocating_frame(object);
        if (line != NULL) {
            frame_append_json(json_key(out, "allocated"), line);
        }
        json_close(out, '}');
    }
    json_close(out, ']');
}

static void json_processes(GString *out, struct trace *trace)
{
    const GPtrArray *processes = trace_processes(trace);
    g_autoptr(GArray) deaths = deaths_find(trace);
    guint next_death = 0;
    json_open(json_key(out, "processes"), '[');
    for (guint i = 0; i < processes->len; i++) {
        const struct trace_process *process = processes->pdata[i];
        json_open(out, '{');
        json_unsigned(json_key(out, "pid"), process->pid);
        json_unsigned(json_key(out, "parent"), process->parent_pid);
        json_string(json_key(out, "name"), process->name);
        json_string(json_key(out, "end"), state_name(trace_summary(trace), process));
        if (process->has_exit_status) {
            json_unsigned(json_key(out, "exit_status"), process->exit_status);
        }
        if (next_death < deaths->len && g_array_index(deaths, struct death, next_death).process == process) {
            death_append_json_members(out, &g_array_index(deaths, struct death, next_death++));
        }
        json_close(out, '}');
    }
    json_close(out, ']');
}

static void json_settings(GString *out, const struct trace_summary *summary)
{
    strings_append_json(json_key(out, "command"), summary->command);
    strings_append_json(json_key(out, "specs"), summary->specs);
    json_open(json_key(out, "options"), '[');
    for (size_t i = 0; i < G_N_ELEMENTS(option_flags); i++) {
        if (shown_options(summary) & option_flags[i].bit) {
            json_string(out, option_flags[i].flag);
        }
    }
    json_close(out, ']');
    json_unsigned(json_key(out, "depth"), summary->config.depth);
    json_unsigned(json_key(out, "ring"), summary->config.ring_size);
    json_unsigned(json_key(out, "started_ns"), summary->started_realtime_ns);
    json_unsigned(json_key(out, "duration_ns"), summary->duration_ns);
}

static void print_json(struct output *output, struct trace *trace)
{
    const struct trace_summary *summary = trace_summary(trace);
    GString *out = output->text;
    json_open(out, '{');
    json_unsigned(json_key(out, "format"), TRACE_VERSION);
    json_string(json_key(out, "architecture"), architecture_name);
    json_string(json_key(out, "backend"), backend_name(summary));
    json_bool(json_key(out, "complete"), summary->complete);
    json_bool(json_key(out, "verified"), summary->verified);
    strings_append_json(json_key(out, "reasons"), summary->reasons);
    json_unsigned(json_key(out, "events"), summary->events);
    json_unsigned(json_key(out, "lost"), summary->lost);
    json_unsigned(json_key(out, "traps"), summary->traps);
    json_objects(output, trace_objects(trace));
    heap_append_type_sites_json(out, trace);
    strings_append_json(json_key(out, "unverified"), summary->unverified);
    strings_append_json(json_key(out, "notices"), summary->notices);
    strings_append_json(json_key(out, "warnings"), summary->warnings);
    json_bool(json_key(out, "sealed"), summary->sealed);
    json_bool(json_key(out, "running"), summary->running);
    json_unsigned(json_key(out, "overwritten"), summary->overwritten);
    json_open(json_key(out, "kinds"), '{');
    for (enum event_kind kind = 0; kind < EVENT_KIND_COUNT; kind++) {
        json_unsigned(json_key(out, event_kind_name(kind)), summary->events_by_kind[kind]);
    }
    json_close(out, '}');
    json_settings(out, summary);
    g_autofree char *run_id = trace_run_id(trace);
    json_string(json_key(out, "run"), run_id);
    json_optional_string(out, "host", summary->host[0]);
    json_processes(out, trace);
    json_unsigned(json_key(out, "threads"), count_threads(trace));
    json_unsigned(json_key(out, "other_traps"), summary->other_traps);
    costs_append_json(out, trace);
    text_add(out, "}\n");
}

static void append_words(GString *out, const char *label, const char *const *words)
{
    text_add(out, *words != NULL ? label : "");
    for (; *words != NULL; words++) {
        text_safe(out, *words);
        text_add(out, words[1] != NULL ? " " : "\n");
    }
}

static void append_recording(GString *out, const struct trace *trace)
{
    const struct trace_summary *summary = trace_summary(trace);
    g_autoptr(GDateTime) started = g_date_time_new_from_unix_utc((gint64)(summary->started_realtime_ns / 1000000000));
    g_autofree char *date = g_date_time_format(started, "%F %T UTC");
    g_string_append_printf(out, "recorded  %s, for ", date);
    text_duration(out, summary->duration_ns);
    g_string_append_printf(out, ", on %s with the %s backend, --depth %u", architecture_name, backend_name(summary),
                           summary->config.depth);
    for (size_t i = 0; i < G_N_ELEMENTS(option_flags); i++) {
        if (shown_options(summary) & option_flags[i].bit) {
            g_string_append_printf(out, " %s", option_flags[i].flag);
        }
    }
    if (summary->config.ring_size != 0) {
        g_string_append_printf(out, " --ring %" G_GUINT64_FORMAT, summary->config.ring_size);
    }
    g_autoptr(GHashTable) pids = g_hash_table_new(g_int_hash, g_int_equal);
    for (guint i = 0; i < trace_processes(trace)->len; i++) {
        g_hash_table_add(pids, &((struct trace_process *)trace_processes(trace)->pdata[i])->pid);
    }
    text_add(out, "\n          ");
    text_counted(out, g_hash_table_size(pids), "process");
    text_add(out, ", ");
    text_counted(out, count_threads(trace), "thread");
    g_autofree char *run_id = trace_run_id(trace);
    g_string_append_printf(out, " in the trace\nrun       %s", run_id);
    if (summary->host[0] != NULL) {
        text_safe(g_string_append(out, " on "), summary->host[0]);
    }
    text_add(out, "\n");
}

static void append_events(GString *out, const struct trace_summary *summary)
{
    text_add(out, "events    ");
    text_grouped(out, summary->events);
    const char *separator = ": ";
    for (enum event_kind kind = 0; kind < EVENT_KIND_COUNT; kind++) {
        if (summary->events_by_kind[kind] != 0) {
            text_add(out, separator);
            text_grouped(out, summary->events_by_kind[kind]);
            g_string_append_printf(out, " %s", event_kind_name(kind));
            separator = ", ";
        }
    }
    if (summary->lost != 0) {
        text_add(out, "; ");
        text_grouped(out, summary->lost);
        text_add(out, summary->lost == summary->overwritten ? " more were overwritten" : " more were lost");
    }
    text_add(out, "\n");
}

static void print_text(struct output *output, const struct reading *reading)
{
    const struct trace_summary *summary = trace_summary(reading->trace);
    GString *out = output->text;
    text_add(out, "trace     ");
    text_safe(out, reading->input);
    text_add(out, summary->sealed    ? ", sealed\n"
                  : summary->running ? ", still being written\n"
                                     : ", not sealed: it needs its binaries until `ichnaea seal` is run\n");
    append_words(out, "command   ", summary->command);
    append_words(out, "watching  ", summary->specs);
    append_recording(out, reading->trace);
    append_events(out, summary);
    text_add(out, "\nObjects:\n");
    summary_append_objects(out, reading->trace, OBJECT_NAMES_SHOWN, output->colour);
    if (summary->config.options & OPTION_MISUSE) {
        text_add(out, "  Heap blocks are listed only if they were misused. `ichnaea check` says how.\n");
    }
    heap_append_blocks(out, reading->trace);
    heap_append_type_sites(out, reading->trace);
    text_add(out, "\n");
    g_autoptr(GArray) deaths = deaths_find(reading->trace);
    deaths_append_text(out, deaths, DEATHS_SHOWN, output->colour);
    summary_append_verdict(out, reading->trace, output->colour);
    text_add(out, "\nWhere the time went:\n");
    costs_append_text(out, reading->trace);
}

static int run(int argc, char **argv)
{
    struct reading reading;
    if (!reading_parse(&reading, &syntax, argc, argv) || !reading_open(&reading)) {
        return reading_finish(&reading, EXIT_ERROR);
    }
    if (reading.json) {
        print_json(reading_start_output(&reading), reading.trace);
    } else {
        print_text(reading_start_output(&reading), &reading);
    }
    return reading_finish(&reading, EXIT_FINE);
}

static const struct command info = {"info", "Say what was recorded, and whether it is complete.", 20, run};
REGISTER_COMMAND(info);
