/* Any bytes, raw or sealed, go through the reading commands' code, and all text that comes out is safe to print. */
#include "analysis/diff_output.h"
#include "analysis/learn.h"
#include "analysis/policy_check.h"
#include "analysis/report.h"
#include "analysis/snapshot.h"
#include "export/export.h"
#include "export/junit.h"
#include "print/costs.h"
#include "print/log_lines.h"
#include "print/summary_text.h"
#include "target.h"
#include "trace/query/misuse.h"
#include "trace/store/open.h"

#include <sys/mman.h>
#include <unistd.h>

/* A few bytes of a sealed trace can stand for very many events, which is slow to print but no fault. */
enum { MOST_EVENTS = 2000, MUTATED_BYTES = 24 };

static const struct event_filter first_events = {.to = MOST_EVENTS};

static void write_log(struct output *output, struct trace *trace)
{
    summary_append_objects(output->text, trace, 10, false);
    summary_append_verdict(output->text, trace, false);
    costs_append_text(output->text, trace);
    costs_append_json(output->text, trace);
    struct log_lines *lines = log_lines_create(trace, &(struct log_style){.graph = true}, output->text);
    struct event_reader *reader = event_reader_create(trace, &first_events);
    for (const struct event *event = event_reader_next(reader); event != NULL; event = event_reader_next(reader)) {
        event_append_text(output->text, trace, event, &(struct event_style){.stacks = true});
        log_lines_add(lines, event);
    }
    log_lines_finish(lines);
    event_reader_destroy(reader);
}

static void write_reports(struct output *output, struct trace *trace)
{
    struct tally *plain = tally_create(trace, &first_events, VIEW_PLAIN);
    struct tally *layout = tally_create(trace, &first_events, VIEW_LAYOUT);
    for (unsigned view = 0; view < REPORT_VIEW_COUNT; view++) {
        report_write_text(output, plain, view, &first_events);
        report_write_json(output, layout, view, &first_events);
    }
    tally_destroy(plain);
    tally_destroy(layout);
}

static void write_snapshots(struct output *output, struct trace *trace)
{
    g_autoptr(GPtrArray) copies = copies_at(trace, "*", MOST_EVENTS, 0);
    for (unsigned i = 0; i < MIN(copies->len, 2); i++) {
        const struct object_copy *copy = copies->pdata[i];
        if (copy->object->size <= UINT16_MAX) {
            snapshot_write(output, trace, copy,
                           &(struct snapshot_request){.seq = MOST_EVENTS, .path = "", .json = i > 0});
        }
    }
}

static void write_diff(struct output *output, struct trace *trace)
{
    struct diff diff;
    diff_init(&diff, trace, trace, VIEW_PLAIN);
    diff_write_text(output, &diff, (const char *const[]){"good", "bad"});
    diff_deinit(&diff);
}

static void check_learned_policy(struct output *output, struct trace *trace)
{
    g_autoptr(GString) policy = g_string_new(NULL);
    if (policy_learn(policy, trace, NULL)) {
        g_autoptr(GPtrArray) rules = policy_parse(policy->str, policy->len, NULL);
        g_assert(rules != NULL);
        struct policy_result result;
        policy_check(&result, trace, rules);
        g_assert(result.violations->len == 0 && result.unjudged->len == 0);
        g_autoptr(GArray) misuse = misuse_find(trace);
        junit_append_report(output->text, trace, "fuzzed.trace", &result, misuse);
        policy_result_deinit(&result);
        text_add(output->text, policy->str);
    }
}

static void write_exports(struct output *output, struct trace *trace)
{
    static exporter *const exporters[] = {export_jsonl,  export_json, export_perfetto,
                                          export_folded, export_html, export_csv};
    for (size_t i = 0; i < G_N_ELEMENTS(exporters); i++) {
        exporters[i](&(struct export_job){trace, &first_events, output, NULL, "fuzzed.trace"}, NULL);
    }
}

static void assert_printable(int descriptor)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(descriptor, FALSE, NULL);
    const char *text = g_mapped_file_get_contents(file);
    const size_t size = g_mapped_file_get_length(file);
    g_assert(size == 0 || (g_utf8_validate_len(text, size, NULL) && memchr(text, '\033', size) == NULL));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct trace *trace = trace_open_memory(data, size, NULL);
    if (trace == NULL) {
        return 0;
    }
    const int descriptor = memfd_create("output", MFD_CLOEXEC);
    struct output output;
    output_init_descriptor(&output, descriptor);
    write_log(&output, trace);
    write_reports(&output, trace);
    write_snapshots(&output, trace);
    write_exports(&output, trace);
    if (trace_summary(trace)->events <= MOST_EVENTS) {
        write_diff(&output, trace);
        check_learned_policy(&output, trace);
    }
    output_finish(&output, NULL);
    assert_printable(descriptor);
    close(descriptor);
    trace_close(trace);
    return 0;
}

/* A raw trace is mostly zeros and both layouts go by offsets, so change a few bytes in place, near some that are used.
 */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    g_autoptr(GRand) generator = g_rand_new_with_seed(seed);
    if (size <= MUTATED_BYTES || g_rand_int_range(generator, 0, 20) == 0) {
        return LLVMFuzzerMutate(data, size, max_size);
    }
    size_t start = 0;
    for (int tries = 0; tries < 10000 && (start == 0 || data[start + MUTATED_BYTES / 2] == 0); tries++) {
        start = g_rand_int(generator) % (size - MUTATED_BYTES);
    }
    LLVMFuzzerMutate(data + start, MUTATED_BYTES, MUTATED_BYTES);
    return size;
}
