#include "cli/command.h"
#include "cli/reading.h"
#include "print/event_json.h"
#include "print/log_lines.h"

#define ALL_LINES UINT64_MAX

static gboolean stacks;
static gboolean raw;
static gboolean graph;
static char *head;
static char *tail;

static const GOptionEntry entries[] = {
    {"head", 'n', 0, G_OPTION_ARG_FILENAME, &head,
     "Print only the first N lines. An event and its call stack count as one line.", "N"},
    {"tail", 0, 0, G_OPTION_ARG_FILENAME, &tail, "Print only the last N lines.", "N"},
    {"stacks", 's', 0, G_OPTION_ARG_NONE, &stacks, "Print the whole call stack under each event.", NULL},
    {"stack", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, NULL, NULL, NULL},
    {"raw", 0, 0, G_OPTION_ARG_NONE, &raw, "Print a line for every event, and fold none.", NULL},
    {"graph", 0, 0, G_OPTION_ARG_NONE, &graph, "Indent events inside the calls that `record --call` recorded.", NULL},
    G_OPTION_ENTRY_NULL,
};

static const struct reading_syntax syntax = {
    .summary = "List the events of a trace in the order in which they happened. Events that repeat, as in a loop, are "
               "folded into a few lines.",
    .examples = "  ichnaea log --changes\n"
                "  ichnaea log --tail 20 crash.trace\n"
                "  ichnaea log --field config.timeout --kind write,update --stacks\n"
                "  ichnaea log --line parse.c:88 -n 5\n"
                "  ichnaea log --graph --from 1200 --to 1300\n"
                "  ichnaea log --json | jq -r '(.site // .stack[0]).function' | sort | uniq -c\n",
    .options = READING_INPUT | READING_JSON | READING_FILTERS | READING_PAGER | READING_COLOUR,
    .entries = entries,
};

/* The part of the log to print. */
struct window {
    uint64_t start;   /* the event at which reading starts */
    uint64_t skipped; /* lines from there that are left out */
    uint64_t most;    /* as in struct log_style */
};

static uint64_t print_json(struct reading *reading, struct event_reader *reader, const struct window *window)
{
    struct output *output = &reading->output;
    uint64_t lines = 0;
    for (const struct event *event; (window->most == 0 || lines < window->most) && output_drain(output) &&
                                    (event = event_reader_next(reader)) != NULL;) {
        if (lines++ >= window->skipped) {
            event_append_json(output->text, reading->trace, event);
            text_add(output->text, "\n");
        }
    }
    return lines;
}

static void pass_over_earlier_events(struct reading *reading, struct log_lines *lines, uint64_t start)
{
    struct event_reader *reader = event_reader_create(reading->trace, &reading->filter);
    for (const struct event *event; (event = event_reader_next(reader)) != NULL && event->seq < start;) {
        log_lines_pass_over(lines, event);
    }
    event_reader_destroy(reader);
}

static uint64_t print_text(struct reading *reading, struct event_reader *reader, const struct window *window)
{
    /* Folding and filters can leave few lines, so flush now and then and do not wait for a full buffer. */
    enum { EVENTS_PER_FLUSH = 1 << 16 };
    struct output *output = &reading->output;
    const struct log_style style = {{.colour = output->colour, .stacks = stacks, .fields = reading->filter.fields},
                                    .raw = raw,
                                    .graph = graph,
                                    .skipped = window->skipped,
                                    .most = window->most};
    struct log_lines *lines = log_lines_create(reading->trace, &style, output->text);
    if (graph && window->start != 0 && window->skipped != ALL_LINES) {
        pass_over_earlier_events(reading, lines, window->start);
    }
    uint64_t flushed_at = 0;
    for (const struct event *event;
         !log_lines_are_full(lines) && output_drain(output) && (event = event_reader_next(reader)) != NULL;) {
        log_lines_add(lines, event);
        if (event->seq - flushed_at >= EVENTS_PER_FLUSH) {
            flushed_at = event->seq;
            output_flush(output);
        }
    }
    return log_lines_finish(lines);
}

/* Returns how many lines it went through, with those that it left out. */
static uint64_t print_window(struct reading *reading, struct event_reader *reader, const struct window *window)
{
    event_reader_seek(reader, window->start);
    return (reading->json ? print_json : print_text)(reading, reader, window);
}

/* Counts the lines in ever longer ends of the trace until there are enough, and so keeps none of them in memory. */
static struct window find_tail(struct reading *reading, struct event_reader *reader, uint64_t wanted)
{
    /* A start in the middle of a loop changes how the first lines are folded, so some must be spare. */
    enum { FIRST_SPAN = 1 << 16, GROWTH = 8, SPARE_LINES = 64 };
    const uint64_t spare = raw || reading->json ? 0 : SPARE_LINES;
    const uint64_t end = MIN(trace_summary(reading->trace)->events, reading->filter.to ?: UINT64_MAX);
    for (uint64_t span = FIRST_SPAN;; span *= GROWTH) {
        const uint64_t start = end - MIN(span, end);
        const uint64_t lines = print_window(reading, reader, &(struct window){.start = start, .skipped = ALL_LINES});
        const uint64_t surplus = lines - MIN(lines, wanted);
        if (start <= reading->filter.from || (lines >= wanted && surplus >= spare)) {
            return (struct window){.start = start, .skipped = surplus};
        }
    }
}

/* Sets `*limit` to the N of --head or --tail, or to ALL_LINES. */
static bool parse_limit(uint64_t *limit)
{
    const char *text = head != NULL ? head : tail;
    *limit = ALL_LINES;
    if (head != NULL && tail != NULL) {
        complain("-n prints the first lines and --tail the last, so give only one; --from and --to choose a range");
        return false;
    }
    if (text != NULL && (text[0] == '+' || !g_ascii_string_to_unsigned(text, 10, 0, UINT64_MAX, limit, NULL))) {
        complain("%s takes a number of lines, such as 20, not '%s'", head != NULL ? "-n" : "--tail", text);
        return false;
    }
    return true;
}

/* Returns whether there were any events. */
static bool print_events(struct reading *reading, uint64_t limit)
{
    struct event_reader *reader = event_reader_create(reading->trace, &reading->filter);
    /* For a limit of 0, one line is made and left out. */
    const struct window window = limit == 0     ? (struct window){.skipped = 1, .most = 1}
                                 : tail != NULL ? find_tail(reading, reader, limit)
                                                : (struct window){.most = limit};
    const uint64_t lines = print_window(reading, reader, &window);
    event_reader_destroy(reader);
    return lines != 0;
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
static const char *closing_message(const struct reading *reading, bool has_events)
{
    const struct trace_summary *summary = trace_summary(reading->trace);
    if (summary->config.options & OPTION_COUNT) {
        return "this trace was recorded with --count, so it has no accesses to list; `ichnaea report` shows the counts";
    }
    if (!summary->complete) {
        return "the trace is incomplete; `ichnaea info` says why";
    }
    if (!has_events && !reading->json && !is_filtered(&reading->filter) && summary->config.options & OPTION_MISUSE) {
        return "the trace has no events: it was recorded with --misuse, and no heap block was misused";
    }
    if (!has_events && !reading->json) {
        return is_filtered(&reading->filter) ? "no event passes these filters" : "the trace has no events";
    }
    return NULL;
}

static int run(int argc, char **argv)
{
    struct reading reading;
    const bool parsed = reading_parse(&reading, &syntax, argc, argv);
    reading.lazy = true;
    uint64_t limit = 0;
    if (!parsed || !parse_limit(&limit) || !reading_open(&reading)) {
        return reading_finish(&reading, EXIT_ERROR);
    }
    if (graph && reading.json) {
        complain("warning: --graph only indents text, so it does nothing with --json");
    } else if (graph && trace_summary(reading.trace)->events_by_kind[EVENT_CALL] == 0) {
        complain("warning: the trace has no calls for --graph to show; record again with --call FUNCTION");
    }
    struct output *output = reading_start_output(&reading);
    const bool has_events = print_events(&reading, limit);
    if (!reading.json && !is_filtered(&reading.filter) && limit == ALL_LINES) {
        append_untouched(output->text, reading.trace);
    }
    const char *message = output_flush(output) ? closing_message(&reading, has_events) : NULL;
    const int status = reading_finish(&reading, EXIT_FINE);
    if (message != NULL) {
        complain("%s", message);
    }
    return status;
}

static const struct command log_command = {"log", "List what happened, in order.", 30, run};
REGISTER_COMMAND(log_command);
