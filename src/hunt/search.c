#include "hunt/search.h"

#include "analysis/failure_text.h"
#include "base/json.h"
#include "base/output.h"
#include "hunt/explain.h"
#include "hunt/finding_output.h"
#include "hunt/heap_damage.h"
#include "hunt/tail_calls.h"
#include "symbols/linked_libc.h"
#include "trace/query/deaths.h"
#include "trace/store/conclusion.h"

#include <sys/resource.h>

/* Timeouts in seconds, beyond a multiple of what the first failure took. */
#define SHORT_TRY 5.0
#define NARROW_TRY 15.0
#define LONG_TRY 90.0
/* Once there is a cause, this many more seconds go to its names and to what else had a part in it. A run counts as
 * one at least. */
#define REFINING 8.0
#define CHECKING 30.0 /* or this many, until the pointers in its chain have been checked */
#define LARGEST_TRACE (UINT64_C(2) << 30)
/* Recording every access takes some 500 times the program's own time. These are seconds of processor time: below the
 * first that is tried at once, and below the second it is tried at length when all else has failed. */
#define SHORT_PROGRAM 0.07
#define BEARABLE_PROGRAM 0.5

/* A run that failed as the first did, and what its trace shows. */
struct attempt {
    struct run *run; /* NULL for the first, which the search does not own */
    struct wishes granted;
    struct inquiry inquiry;
    struct finding finding;
};

enum ending { HAS_CONCLUDED, IS_STUCK, IS_TOO_SLOW, HAS_FAILED_OTHERWISE, ADDRESSES_VARY, MUST_STOP };

struct search {
    struct runner *runner;
    const struct run *first;
    struct code *code;
    struct attempt *best;
    const char *obstacle; /* a sentence on why the last method ended, or NULL */
    bool has_moved;       /* a watched run has failed in another place */
    bool takes_any_failure;
    GStrv next_options; /* of the run that would have told more, or NULL */
};

static void attempt_free(struct attempt *attempt)
{
    if (attempt != NULL) {
        inquiry_deinit(&attempt->inquiry);
        wishes_deinit(&attempt->granted);
        run_free(attempt->run);
        g_free(attempt);
    }
}

static struct attempt *attempt_create(const struct search *search, struct run *run, enum coverage coverage,
                                      const struct wishes *granted)
{
    struct attempt *attempt = g_new0(struct attempt, 1);
    attempt->run = run;
    wishes_init(&attempt->granted);
    if (granted != NULL) {
        wishes_add(&attempt->granted, granted);
    }
    inquiry_init(&attempt->inquiry, search->runner, run != NULL ? run : search->first, search->code, coverage,
                 &attempt->granted);
    return attempt;
}

static bool is_found(const struct attempt *attempt)
{
    return attempt->finding.cause != CAUSE_UNKNOWN && !attempt->finding.is_provisional;
}

/* Keeps whichever has got further. Of another failure, only a misuse is likely to bear on the first. */
static void keep_better(struct search *search, struct attempt *attempt)
{
    const struct attempt *best = search->best;
    const bool is_better =
        is_found(attempt)
            ? attempt->finding.is_misuse || (!search->takes_any_failure && !(is_found(best) && best->finding.is_misuse))
            : (!is_found(best) && !search->takes_any_failure && attempt->finding.count >= best->finding.count &&
               (best->inquiry.coverage != COVERS_ALL || best->finding.remark == NULL ||
                attempt->inquiry.coverage == COVERS_ALL || attempt->finding.count > best->finding.count));
    attempt_free(is_better ? search->best : attempt);
    search->best = is_better ? attempt : search->best;
}

/* Most writes are to the stack, whose addresses repeat, so it is left to -w. */
static void add_heap_and_variables(const struct search *search, GStrvBuilder *options)
{
    const struct frame *frame = stack_frame_outside_libc(search->first->failure->stack);
    g_strv_builder_add_many(options, "--alloc", "*", "--in-place", NULL);
    if (frame != NULL && frame->module != NULL && frame->line != 0) {
        g_autofree char *variables = g_strconcat(frame->module, ":*", NULL);
        g_strv_builder_add_many(options, "-w", variables, NULL);
    }
}

/* A static program has only the functions that it uses. */
static void add_call_of_libc(const struct search *search, GStrvBuilder *options, const char *function)
{
    const GPtrArray *modules = code_modules(search->code);
    bool exists = false;
    for (guint i = 0; i < modules->len; i++) {
        const struct code_module *module = modules->pdata[i];
        exists |= module->is_libc || linked_libc_has_function(module->file, function);
    }
    if (exists) {
        g_autofree char *spec = g_strconcat("libc:", function, NULL);
        g_strv_builder_add_many(options, "--call", spec, NULL);
    }
}

static GStrv options_for(const struct search *search, enum coverage coverage, const struct wishes *wishes)
{
    g_autoptr(GStrvBuilder) options = g_strv_builder_new();
    if (coverage == COVERS_ALL_WRITES) {
        add_heap_and_variables(search, options);
    } else if (coverage == COVERS_ALL || wishes->watches->len != 0) {
        g_strv_builder_add(options, coverage == COVERS_ALL ? "--all" : "--holders");
    }
    if (coverage == COVERS_ALL_WRITES || coverage == COVERS_CHOSEN_WRITES) {
        g_strv_builder_add(options, "--writes");
    }
    if (wishes->resizings) {
        add_call_of_libc(search, options, "realloc");
    }
    for (guint i = 0; i < wishes->watches->len; i++) {
        g_strv_builder_add_many(options, "-w", wishes->watches->pdata[i], NULL);
    }
    for (guint i = 0; i < wishes->probes->len; i++) {
        g_strv_builder_add_many(options, "--probe", wishes->probes->pdata[i], NULL);
    }
    return g_strv_builder_end(options);
}

static enum ending note_obstacle(struct search *search, enum ending ending, const char *obstacle)
{
    search->obstacle = obstacle;
    return ending;
}

/* Gives a run that failed as the first did, with all that was asked for in its trace; or else NULL, and why. */
static struct run *record(struct search *search, GStrv options, double seconds, enum ending *ending)
{
    g_strfreev(search->next_options);
    search->next_options = options;
    const struct run_request request = {(const char *const *)options, seconds + 4 * search->first->seconds,
                                        LARGEST_TRACE};
    struct run *run = search->takes_any_failure ? runner_run(search->runner, &request)
                                                : runner_reproduce(search->runner, &request, search->first->failure);
    const bool serves =
        search->takes_any_failure ? run->end == RUN_FAILED : run_failed_like(run, search->first->failure);
    search->has_moved |= run->end == RUN_FAILED && !serves;
    if (serves && trace_summary(run->trace)->lost == 0) {
        search->obstacle = NULL;
        return run;
    }
    if (run->end == RUN_INTERRUPTED || run->end == RUN_NONE_LEFT) {
        *ending =
            note_obstacle(search, MUST_STOP,
                          run->end == RUN_NONE_LEFT ? "The hunt used all the runs that it was allowed; raise --runs."
                                                    : "The hunt was interrupted.");
    } else if (run->end == RUN_TIMED_OUT || serves) {
        *ending = note_obstacle(search, IS_TOO_SLOW, "The next run of the search took too long.");
    } else if (run->end == RUN_REFUSED) {
        fputs(run->messages, stderr);
        *ending = note_obstacle(search, IS_STUCK, "The next run of the search could not be recorded.");
    } else {
        *ending = note_obstacle(search, HAS_FAILED_OTHERWISE,
                                run->end == RUN_FAILED ? "While it was watched, the program failed in another place."
                                                       : "While it was watched, the program did not fail.");
    }
    run_free(run);
    return NULL;
}

/* Where several misuses have damaged the heap, a second run shows which block the allocator was given. */
static enum ending try_misuse(struct search *search)
{
    enum ending ending = IS_STUCK;
    bool wants_block = true;
    for (int with_calls = 0; wants_block && with_calls < 2; with_calls++) {
        g_autoptr(GStrvBuilder) options = g_strv_builder_new();
        g_strv_builder_add_many(options, "--misuse", "--in-place", NULL);
        if (with_calls) {
            add_call_of_libc(search, options, "free");
            add_call_of_libc(search, options, "realloc");
        }
        struct run *run = record(search, g_strv_builder_end(options), LONG_TRY, &ending);
        if (run == NULL) {
            return ending;
        }
        struct attempt *attempt = attempt_create(search, run, COVERS_CHOSEN, NULL);
        wants_block = heap_damage_find(&attempt->inquiry, &attempt->finding) > 1 && run->failure->allocator != NULL;
        keep_better(search, attempt);
    }
    g_clear_pointer(&search->next_options, g_strfreev);
    return is_found(search->best) ? HAS_CONCLUDED : IS_STUCK;
}

/* Asking for a new address, with no more links than before, means that memory lay elsewhere in this run. */
static bool has_missed(const struct attempt *attempt, unsigned earlier_links)
{
    const struct wishes *wanted = &attempt->inquiry.wanted;
    return wanted->probes->len == 0 && !wanted->resizings && attempt->finding.count <= earlier_links &&
           attempt->granted.watches->len != 0;
}

/* Adds to `wishes` what each trace asks for, and runs again. */
static enum ending try_values(struct search *search, enum coverage coverage, struct wishes *wishes, double seconds)
{
    enum { MOST_MISSES = 2 };
    unsigned misses = 0;
    unsigned links = 0;
    double refining = 0;
    for (bool is_first = true;; is_first = false) {
        enum ending ending = IS_STUCK;
        const bool needs_run = !is_first || coverage == COVERS_ALL || !wishes_are_empty(wishes);
        struct run *run = needs_run ? record(search, options_for(search, coverage, wishes), seconds, &ending) : NULL;
        if (needs_run && run == NULL) {
            return ending;
        }
        const double seconds_taken = run != NULL ? run->seconds : 0;
        struct attempt *attempt = attempt_create(search, run, needs_run ? coverage : COVERS_CHOSEN, wishes);
        explain_by_values(&attempt->inquiry, &attempt->finding);
        const struct wishes *wanted = &attempt->inquiry.wanted;
        const bool wants_more = !wishes_are_empty(wanted);
        const bool has_concluded = is_found(attempt);
        const double most_refining = attempt->finding.is_unchecked ? CHECKING : REFINING;
        misses = has_missed(attempt, links) ? misses + 1 : 0;
        links = attempt->finding.count;
        wishes_add(wishes, wanted);
        keep_better(search, attempt);
        refining = has_concluded ? refining + MAX(seconds_taken, 1.0) : 0;
        if (!wants_more || refining > most_refining) {
            g_clear_pointer(&search->next_options, g_strfreev);
            return has_concluded ? HAS_CONCLUDED : IS_STUCK;
        }
        if (misses > MOST_MISSES) {
            return note_obstacle(
                search, ADDRESSES_VARY,
                "That memory has a different address in each run, so it could not be watched by its address.");
        }
    }
}

static enum ending try_all(struct search *search, double seconds)
{
    struct wishes wishes;
    wishes_init(&wishes);
    wishes.resizings = true;
    const enum ending ending = try_values(search, COVERS_ALL, &wishes, seconds);
    wishes_deinit(&wishes);
    return ending;
}

static double announce_long_try(const char *what)
{
    complain("recording %s, which can take minutes; Ctrl-C shows how far the hunt has got", what);
    return LONG_TRY;
}

static enum ending try_narrowing(struct search *search)
{
    struct wishes wishes;
    wishes_init(&wishes);
    enum ending ending = try_values(search, COVERS_CHOSEN, &wishes, NARROW_TRY);
    if (ending == IS_TOO_SLOW && !is_found(search->best) && wishes.watches->len != 0) {
        ending = try_values(search, COVERS_CHOSEN_WRITES, &wishes,
                            announce_long_try("only the writes to memory that is used very often"));
    }
    if (ending == ADDRESSES_VARY) {
        g_ptr_array_set_size(wishes.watches, 0);
        ending = try_values(search, COVERS_ALL_WRITES, &wishes, announce_long_try("every write"));
    }
    wishes_deinit(&wishes);
    return ending;
}

static bool is_over(const struct search *search, enum ending ending)
{
    return ending == MUST_STOP || is_found(search->best);
}

/* What each run so far has taken on average, with the recorder's share. */
static double processor_seconds(const struct runner *runner)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_CHILDREN, &usage);
    return ((double)usage.ru_utime.tv_sec + (double)usage.ru_utime.tv_usec / G_USEC_PER_SEC) /
           MAX(runner_runs(runner), 1);
}

static enum ending try_each_method(struct search *search, double seconds)
{
    enum ending ending = failure_is_in_allocator(search->code, search->first->failure) ? try_misuse(search) : IS_STUCK;
    if (is_over(search, ending)) {
        return ending;
    }
    const enum ending whole = seconds < SHORT_PROGRAM ? try_all(search, SHORT_TRY) : IS_TOO_SLOW;
    if (is_over(search, whole) || whole == IS_STUCK) {
        return whole;
    }
    ending = try_narrowing(search);
    if (is_over(search, ending) || whole != IS_TOO_SLOW) {
        return ending;
    }
    return try_all(search, seconds < BEARABLE_PROGRAM ? announce_long_try("every access") : SHORT_TRY);
}

static void run_methods(struct search *search)
{
    if (!failure_has_lead(search->first->failure, &search->best->finding.remark)) {
        return;
    }
    const double seconds = processor_seconds(search->runner);
    const enum ending ending = try_each_method(search, seconds);
    if (ending != MUST_STOP && search->best->finding.suspects_heap) {
        try_misuse(search);
    } else if (!is_over(search, ending) && search->has_moved) {
        search->takes_any_failure = true;
        try_each_method(search, seconds);
    }
}

static bool is_of_other_failure(const struct search *search)
{
    return !failure_same(search->best->inquiry.failure, search->first->failure);
}

static char *next_command(const struct search *search)
{
    static const char *const misuse[] = {"--misuse", NULL};
    static const char *const all[] = {"--all", "--ring", "64M", NULL};
    const char *const *options = search->next_options != NULL ? (const char *const *)search->next_options
                                 : search->first->failure->kind == FAILURE_STACK_OVERFLOW ? all
                                                                                          : misuse;
    g_autofree char *command = runner_command_line(search->runner, options);
    return g_strconcat(g_strv_contains(options, "-w") ? "setarch -R " : "", command, NULL);
}

static void append_conclusion(const struct search *search, GString *out, bool colour, GArray *line_seqs)
{
    const struct runner_options *options = runner_options(search->runner);
    struct attempt *best = search->best;
    if (is_of_other_failure(search)) {
        failure_append_sentence(out, search->first->failure, options->command[0], colour);
        text_add(
            out,
            "While it was watched, the program failed in another place. This is the cause of that other failure:\n");
    }
    struct failure failure = *best->inquiry.failure;
    failure.stack = stack_with_tail_calls(search->code, best->inquiry.trace, failure.stack);
    failure_append_sentence(out, &failure, options->command[0], colour);
    finding_append_text(out, &best->inquiry, &best->finding, colour, line_seqs);
    if (!is_found(best) && search->obstacle != NULL) {
        g_string_append_printf(out, "%s\n", search->obstacle);
    }
}

/* The trace keeps the conclusion, so that the viewer can open on it. */
static void keep_trace(const struct search *search)
{
    const struct attempt *best = search->best;
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GArray) seqs = g_array_new(FALSE, TRUE, sizeof(uint64_t));
    append_conclusion(search, text, false, seqs);
    g_auto(GStrv) texts = g_strsplit(g_strchomp(text->str), "\n", 0);
    g_array_set_size(seqs, g_strv_length(texts));
    g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(struct conclusion_line));
    for (guint i = 0; texts[i] != NULL; i++) {
        const uint64_t seq = g_array_index(seqs, uint64_t, i);
        const struct conclusion_line line = {seq, seq != 0 && seq == best->finding.culprit_seq, texts[i]};
        g_array_append_val(lines, line);
    }
    runner_keep(search->runner, best->run != NULL ? best->run : search->first, lines);
}

static void append_text(const struct search *search, struct output *output)
{
    const struct attempt *best = search->best;
    GString *out = output->text;
    append_conclusion(search, out, output->colour, NULL);
    text_add(out, is_found(best) ? "Found in " : "No cause found in ");
    text_counted(out, runner_runs(search->runner), "run");
    text_add(out, ". The last trace is ");
    text_safe(out, runner_output(search->runner));
    text_add(out, is_found(best) ? ".\n" : ". Try next:\n  ");
    if (!is_found(best)) {
        g_autofree char *command = next_command(search);
        text_safe(out, command);
        text_add(out, "\n");
    }
}

static void append_json(const struct search *search, GString *out)
{
    struct attempt *best = search->best;
    g_autofree char *signal = signal_name(search->first->failure->signal);
    json_open(out, '{');
    json_string(json_key(out, "failure"), signal);
    json_unsigned(json_key(out, "runs"), runner_runs(search->runner));
    finding_append_json(out, &best->inquiry, &best->finding);
    if (is_of_other_failure(search)) {
        json_bool(json_key(out, "other_failure"), true);
    }
    if (!is_found(best)) {
        g_autofree char *command = next_command(search);
        json_optional_string(out, "obstacle", search->obstacle);
        json_string(json_key(out, "next"), command);
    }
    json_close(out, '}');
    text_add(out, "\n");
}

bool search_for_cause(struct runner *runner, const struct run *first, bool json, struct output *output)
{
    struct search search = {.runner = runner, .first = first, .code = code_create()};
    search.best = attempt_create(&search, NULL, COVERS_CHOSEN, NULL);
    run_methods(&search);

    struct attempt *best = search.best;
    struct finding *finding = &best->finding;
    const bool has_found = is_found(best);
    if (!has_found && finding->cause != CAUSE_UNKNOWN) {
        finding->cause = CAUSE_UNKNOWN;
        finding->culprit_seq = 0;
        finding->remark = "The search stopped here, but the true cause may lie further back.";
    }
    if (has_found && finding->is_unchecked && finding->remark == NULL) {
        finding->remark = "The hunt did not check whether these accesses went through stale pointers.";
    }
    inquiry_use_code(&best->inquiry);
    keep_trace(&search);
    if (json) {
        append_json(&search, output->text);
    } else {
        append_text(&search, output);
    }
    attempt_free(best);
    code_destroy(search.code);
    g_strfreev(search.next_options);
    return has_found;
}
