#include "record/closing.h"

#include "base/output.h"
#include "trace/seal.h"
#include "trace/summary_text.h"

#include <unistd.h>

#define OBJECTS_LISTED 12U

/* What a reading command needs in order to find this trace. */
static char *input_option(const char *output)
{
    if (strcmp(output, TRACE_DEFAULT_NAME) == 0) {
        return g_strdup("");
    }
    const bool plain = strspn(output, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "/._-+") == strlen(output);
    g_autofree char *word = plain ? g_strdup(output) : g_shell_quote(output);
    return g_strconcat(" -i ", word, NULL);
}

static void print_summary(const struct trace *trace, const struct record_options *options, const char *input)
{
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
    if (trace_objects(trace)->len == 0 && options->alloc_sites[0] != NULL) {
        text_add(out, "  no block was allocated under --alloc\n");
    } else if (trace_objects(trace)->len == 0 && summary->events == 0 && options->watches[0] == NULL &&
               options->calls[0] == NULL && options->probes[0] == NULL && options->kernel_events[0] == NULL &&
               (options->config.options & OPTION_IO) == 0) {
        text_add(out, "  nothing was watched: name an object with -w or --alloc, or annotate the program\n");
    }
    summary_append_verdict(out, trace, colour);
    text_add(out, counts_only ? "Next: ichnaea report" : "Next: ichnaea log");
    text_safe(out, input);
    text_add(out, "\n");
    fputs(out->str, stderr);
}

bool closing_seal_and_report(const char *path, struct head_start *head_start, const struct record_options *options)
{
    g_autofree char *input = input_option(options->output);
    g_autoptr(GError) error = NULL;
    const bool sealed = trace_seal_from(head_start, path, &error);
    if (!sealed) {
        complain(
            "the trace is not sealed: %s\nIt can be read while its binaries exist, and `ichnaea seal%s` tries again",
            error->message, input);
        g_clear_error(&error);
    }
    if (sealed && options->quiet) {
        return true;
    }
    struct trace *trace = trace_open_lazily(path, &error);
    if (trace == NULL) {
        complain("%s", error->message);
        return false;
    }
    if (!options->quiet) {
        print_summary(trace, options, input);
    }
    trace_close(trace);
    return true;
}
