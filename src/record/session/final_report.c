#include "record/session/final_report.h"

#include "analysis/failure_text.h"
#include "base/output.h"
#include "base/shell.h"
#include "print/death_text.h"
#include "print/frame_damage.h"
#include "print/misuse_text.h"
#include "print/summary_text.h"
#include "trace/store/open.h"
#include "trace/store/seal.h"

#include <signal.h>
#include <unistd.h>

#define OBJECTS_LISTED 12U
#define DEATHS_LISTED 5U
#define MISUSES_LISTED 5U

/* The -i option that a reading command needs to find this trace, or an empty string. */
static char *input_option(const char *output)
{
    if (strcmp(output, TRACE_DEFAULT_NAME) == 0) {
        return g_strdup("");
    }
    g_autofree char *word = shell_join((const char *const[]){output, NULL});
    return g_strconcat(" -i ", word, NULL);
}

static void append_predecessor(GString *out, const struct final_report *report, const struct trace *trace)
{
    if (report->replaced_empty_trace || (report->has_predecessor && trace_is_empty(trace))) {
        text_add(out, report->replaced_empty_trace
                          ? "The run before this one recorded nothing, so an older trace is still in "
                          : "The earlier trace is now in ");
        text_safe(out, report->options->output);
        text_add(out, ".old.\n");
    }
}

static void print_summary(struct trace *trace, const struct final_report *report, const char *input)
{
    const struct record_options *options = report->options;
    const struct trace_summary *summary = trace_summary(trace);
    const bool colour = colour_suits(STDERR_FILENO);
    const bool counts_only = (options->config.options & OPTION_COUNT) != 0;
    g_autoptr(GString) out = g_string_new("ichnaea: recorded ");
    if (counts_only) {
        text_add(out, "counts");
    } else {
        text_counted(out, summary->events, "event");
    }
    text_add(out, " in ");
    text_safe(out, options->output);
    text_add(out, "\n");
    summary_append_objects(out, trace, OBJECTS_LISTED, colour);
    if ((summary->config.options & OPTION_MISUSE) != 0) {
        g_autoptr(GArray) found = misuse_find(trace);
        misuse_append_text(out, trace, found, MISUSES_LISTED, colour);
    } else if (trace_objects(trace)->len == 0 && options->alloc_sites[0] != NULL) {
        text_add(out, "  no block was allocated at a site that --alloc names\n");
    } else if (trace_objects(trace)->len == 0 && (summary->config.options & OPTION_TYPES) != 0) {
        text_add(out, "  no heap block was found to hold that type\n");
    } else if (trace_objects(trace)->len == 0 && summary->events == 0 &&
               (summary->config.options & OPTION_WATCHES) == 0 && options->calls[0] == NULL &&
               options->probes[0] == NULL && options->kernel_events[0] == NULL &&
               (options->config.options & (OPTION_IO | OPTION_LOCKS)) == 0) {
        text_add(out, "  to watch one, name it with -w or --alloc, or annotate the program\n");
    }
    g_autoptr(GArray) deaths = deaths_find(trace);
    deaths_append_text(out, deaths, DEATHS_LISTED, colour);
    failure_append_summary(out, trace, colour);
    summary_append_verdict(out, trace, colour);
    append_predecessor(out, report, trace);
    const bool seeks_races =
        (options->config.options & (OPTION_LOCKS | OPTION_STALL)) != 0 && trace_objects(trace)->len != 0;
    text_add(out, counts_only ? "Next: ichnaea report" : seeks_races ? "Next: ichnaea races" : "Next: ichnaea log");
    text_safe(out, input);
    text_add(out, "\n");
    fputs(out->str, stderr);
}

/* Lists the program's death if a shell would have mentioned it, and crashes of other processes, which might otherwise
 * go unnoticed. */
static void append_unusual_deaths(GString *out, struct trace *trace, bool colour)
{
    g_autoptr(GArray) all = deaths_find(trace);
    g_autoptr(GArray) unusual = g_array_new(FALSE, FALSE, sizeof(struct death));
    for (guint i = 0; i < all->len; i++) {
        const struct death *death = &g_array_index(all, struct death, i);
        if (death->is_program ? death->signal != SIGINT && death->signal != SIGPIPE : death_is_crash(death)) {
            g_array_append_val(unusual, *death);
        }
    }
    deaths_append_text(out, unusual, DEATHS_LISTED, colour);
    if (unusual->len != 0) {
        frame_damage_append_summary(out, trace, colour);
    }
}

static void print_if_any(const GString *lines)
{
    if (lines->len != 0) {
        fprintf(stderr, "ichnaea: %s", lines->str);
    }
}

/* Prints what the user must see even under --quiet. */
static void print_problems(struct trace *trace)
{
    const bool colour = colour_suits(STDERR_FILENO);
    g_autoptr(GString) out = g_string_new(NULL);
    g_autoptr(GArray) found = misuse_find(trace);
    if (found->len != 0) {
        misuse_append_text(out, trace, found, MISUSES_LISTED, colour);
    }
    append_unusual_deaths(out, trace, colour);
    if (trace_summary(trace)->complete) {
        summary_append_notices(out, trace);
    } else {
        summary_append_verdict(out, trace, colour);
    }
    print_if_any(out);
}

/* Skips the warnings that the verdict prints as reasons, such as those about a damaged trace. */
static void print_warnings(const struct trace_summary *summary)
{
    for (const char *const *warning = summary->warnings; *warning != NULL; warning++) {
        if (!g_strv_contains(summary->reasons, *warning)) {
            complain("warning: %s", *warning);
        }
    }
}

void final_report_print_deaths(const char *path)
{
    struct trace *trace = trace_open_lazily(path, NULL);
    if (trace != NULL) {
        g_autoptr(GString) out = g_string_new(NULL);
        append_unusual_deaths(out, trace, colour_suits(STDERR_FILENO));
        print_if_any(out);
    }
    trace_close(trace);
}

bool final_report_seal_and_print(const struct final_report *report, struct background_seal *background_seal)
{
    const char *path = report->path;
    const struct record_options *options = report->options;
    g_autofree char *input = input_option(options->output);
    g_autoptr(GError) error = NULL;
    if (!trace_seal_from(background_seal, path, &error)) {
        complain("the trace is not sealed: %s\nYou can still read it as long as the program's files do not change. Run "
                 "`ichnaea seal%s` to try again",
                 error->message, input);
        g_clear_error(&error);
    }
    struct trace *trace = trace_open_lazily(path, &error);
    if (trace == NULL) {
        complain("%s", error->message);
        return false;
    }
    print_warnings(trace_summary(trace));
    if (options->quiet) {
        print_problems(trace);
    } else {
        print_summary(trace, report, input);
    }
    trace_close(trace);
    return true;
}
