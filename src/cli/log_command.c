#include "cli/command.h"
#include "cli/reading.h"
#include "print/event_json.h"
#include "print/log_lines.h"

static gboolean stacks;
static gboolean raw;
static gboolean graph;

static const GOptionEntry entries[] = {
    {"stacks", 's', 0, G_OPTION_ARG_NONE, &stacks, "show the whole stack under each event", NULL},
    {"stack", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &stacks, NULL, NULL},
    {"raw", 0, 0, G_OPTION_ARG_NONE, &raw, "one line for each event: fold nothing", NULL},
    {"graph", 0, 0, G_OPTION_ARG_NONE, &graph, "nest events inside the calls that `record --call` traced", NULL},
    G_OPTION_ENTRY_NULL,
};

static const struct reading_syntax syntax = {
    .summary = "Show what happened, in order.",
    .examples = "  ichnaea log --changes\n"
                "  ichnaea log --field config.timeout --kind write,update --stacks\n"
                "  ichnaea log --graph --from 1200 --to 1300\n"
                "  ichnaea log --json | jq -r '(.site // .stack[0]).function' | sort | uniq -c\n",
    .options = READING_INPUT | READING_JSON | READING_FILTERS | READING_PAGER,
    .entries = entries,
};

static void print_json(struct reading *reading, struct event_reader *reader, struct output *output)
{
    for (const struct event *event; output_drain(output) && (event = event_reader_next(reader)) != NULL;) {
        event_append_json(output->text, reading->trace, event);
        text_add(output->text, "\n");
    }
}

/* Returns how many events it took. */
static uint64_t print_lines(struct reading *reading, struct event_reader *reader, struct output *output)
{
    /* Folding and filters can leave few lines, so flush now and then and do not wait for a full buffer. */
    enum { EVENTS_PER_FLUSH = 1 << 16 };
    const struct log_style style = {
        {.colour = output->colour, .stacks = stacks, .fields = reading->filter.fields}, .raw = raw, .graph = graph};
    struct log_lines *lines = log_lines_create(reading->trace, &style, output->text);
    uint64_t events = 0;
    uint64_t flushed_at = 0;
    for (const struct event *event; output_drain(output) && (event = event_reader_next(reader)) != NULL; events++) {
        log_lines_add(lines, event);
        if (event->seq - flushed_at >= EVENTS_PER_FLUSH) {
            flushed_at = event->seq;
            output_flush(output);
        }
    }
    log_lines_finish(lines);
    return events;
}

static void append_untouched(GString *out, const struct trace *trace)
{
    enum { MOST_NAMED = 10 };
    const GPtrArray *objects = trace_objects(trace);
    const struct trace_summary *summary = trace_summary(trace);
    const bool keeps_all = summary->complete && !(summary->config.options & (OPTION_WRITES | OPTION_CHANGES));
    g_autoptr(GHashTable) settled = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; objects->len <= MOST_NAMED && i < objects->len; i++) {
        const struct object *object = objects->pdata[i];
        if (object->reads + object->writes + object->updates + object->unseen != 0 ||
            object_has_only_misuse(trace, object)) {
            g_hash_table_add(settled, (gpointer)object->name);
        }
    }
    /* Many objects may share a name, and the line speaks of them all. */
    for (guint i = 0; objects->len <= MOST_NAMED && i < objects->len; i++) {
        const struct object *object = objects->pdata[i];
        if (g_hash_table_add(settled, (gpointer)object->name)) {
            text_safe(out, object->name);
            text_add(out, keeps_all ? ": watched, never touched\n" : ": watched, never touched in what was recorded\n");
        }
    }
}

static bool is_filtered(const struct event_filter *filter)
{
    return filter->objects != NULL || event_filter_narrows_objects(filter);
}

/* Why the log is empty or lacks accesses, or NULL if there is nothing to explain. */
static const char *closing_message(const struct reading *reading, uint64_t events)
{
    const struct trace_summary *summary = trace_summary(reading->trace);
    if (summary->config.options & OPTION_COUNT) {
        return "this trace was recorded with --count, so it has no accesses to list; `ichnaea report` shows the counts";
    }
    if (!summary->complete) {
        return "the trace is incomplete; `ichnaea info` says why";
    }
    if (events == 0 && !reading->json && !is_filtered(&reading->filter) && summary->config.options & OPTION_MISUSE) {
        return "the trace has no events: it was recorded with --misuse, and there was none";
    }
    if (events == 0 && !reading->json) {
        return is_filtered(&reading->filter) ? "no event passes these filters" : "the trace has no events";
    }
    return NULL;
}

static int run(int argc, char **argv)
{
    struct reading reading;
    const bool parsed = reading_parse(&reading, &syntax, argc, argv);
    reading.lazy = true;
    if (!parsed || !reading_open(&reading)) {
        return reading_finish(&reading, EXIT_ERROR);
    }
    if (graph && reading.json) {
        complain("warning: --graph nests only text, so it does nothing with --json");
    } else if (graph && trace_summary(reading.trace)->events_by_kind[EVENT_CALL] == 0) {
        complain("warning: the trace has no calls for --graph to nest; record with --call FUNCTION");
    }
    struct output *output = reading_start_output(&reading);
    struct event_reader *reader = event_reader_create(reading.trace, &reading.filter);
    uint64_t events = 0;
    if (reading.json) {
        print_json(&reading, reader, output);
    } else {
        events = print_lines(&reading, reader, output);
    }
    event_reader_destroy(reader);
    if (!reading.json && !is_filtered(&reading.filter)) {
        append_untouched(output->text, reading.trace);
    }
    const char *message = output_flush(output) ? closing_message(&reading, events) : NULL;
    const int status = reading_finish(&reading, EXIT_FINE);
    if (message != NULL) {
        complain("%s", message);
    }
    return status;
}

static const struct command log_command = {"log", "what happened, in order?", 30, run};
REGISTER_COMMAND(log_command);
