#include "analysis/races/limits.h"

#include "base/text.h"
#include "trace/model/tables.h"
#include "trace/store/binaries.h"

static const struct caveat rust = {"rust",
                                   "Rust's locks and channels, which Ichnaea sees only when a thread has to wait"};
static const struct caveat openmp = {"openmp", "the barriers and critical sections of LLVM's or Intel's OpenMP"};
static const struct caveat futex = {"futex", "one of the program's own futex words, at a time when it was not watched"};
static const struct caveat moves = {"moves", "the accesses themselves, which may be atomic"};
static const struct caveat incomplete = {"incomplete", "events that are missing from this incomplete trace"};
static const struct caveat unhooked = {"unhooked",
                                       "lock functions that Ichnaea could not follow (`ichnaea info` has the details)"};
static const struct caveat atomics = {"atomics",
                                      "atomics or a home-made lock on memory that is not watched, or a fence"};

static const struct {
    enum trace_option option;
    struct caveat caveat;
    const char *limit;
} by_option[] = {
    {OPTION_ATTACHED,
     {"attach", "a wait that began before the recorder attached"},
     "Accesses from before the recorder attached are not in the trace."},
    {OPTION_PAUSED,
     {"pause", "what threads did while recording was paused"},
     "Accesses during a pause are not in the trace, and accesses before a pause are not compared with those after it."},
    {OPTION_WRITES,
     {"writes", "atomic loads, which --writes leaves out"},
     "The trace has no reads, so a race with a read is not found; record without --writes."},
    {OPTION_CHANGES,
     {"changes", "atomic loads, which --changes leaves out"},
     "The trace has only stores that changed something; record without --changes."},
    {OPTION_IGNORE,
     {"ignore", "atomics in the functions that --ignore leaves out"},
     "Accesses by the functions that --ignore names are not in the trace."},
    {OPTION_MISUSE, {0}, "--misuse does not record ordinary accesses to heap blocks; record without it."},
};

static bool has_rust(const struct stack *stack)
{
    bool found = false;
    for (uint32_t i = 0; i < stack->depth; i++) {
        const struct frame *frame = stack->frames[i];
        found |= (frame->file != NULL && g_str_has_suffix(frame->file, ".rs")) ||
                 (frame->function != NULL &&
                  (g_str_has_prefix(frame->function, "std::rt::") || g_str_has_prefix(frame->function, "std::sys") ||
                   g_str_has_prefix(frame->function, "core::ops::")));
    }
    return found;
}

static bool has_openmp(const struct trace_summary *summary)
{
    bool found = false;
    for (const char *const *binary = summary->binaries; *binary != NULL; binary++) {
        const char *name = path_tail(binary_path(*binary));
        found |= g_str_has_prefix(name, "libomp") || g_str_has_prefix(name, "libiomp");
    }
    return found;
}

/* A sealed trace keeps a notice's text, but not its code. */
static bool is_about_locks(const char *notice)
{
    return strstr(notice, "--locks") != NULL;
}

static void add_if(GPtrArray *caveats, bool applies, const struct caveat *caveat)
{
    if (applies) {
        g_ptr_array_add(caveats, (void *)caveat);
    }
}

GPtrArray *race_caveats(const struct race_results *results, const struct race *race)
{
    const struct trace_summary *summary = trace_summary(results->trace);
    GPtrArray *caveats = g_ptr_array_new();
    const unsigned plain = TRAIT_SURELY_PLAIN | TRAIT_LOOKS_PLAIN;
    add_if(caveats, has_rust(race->first.stack) || has_rust(race->second.stack), &rust);
    add_if(caveats, has_openmp(summary), &openmp);
    add_if(caveats,
           results->last_found_seq > race->first.seq ||
               (results->first_lost_seq != 0 && results->first_lost_seq < race->second.seq),
           &futex);
    add_if(caveats, ((race->first.traits | race->second.traits) & plain) == 0, &moves);
    for (size_t i = 0; i < G_N_ELEMENTS(by_option); i++) {
        add_if(caveats, summary->config.options & by_option[i].option && by_option[i].caveat.cause != NULL,
               &by_option[i].caveat);
    }
    bool lacks_locks = false;
    for (const char *const *notice = summary->notices; *notice != NULL; notice++) {
        lacks_locks |= is_about_locks(*notice);
    }
    add_if(caveats, lacks_locks, &unhooked);
    add_if(caveats, !summary->complete, &incomplete);
    add_if(caveats, true, &atomics);
    return caveats;
}

static void add_counted(GStrvBuilder *limits, uint64_t count, const char *noun, const char *rest)
{
    if (count != 0) {
        g_autoptr(GString) text = g_string_new("This leaves out ");
        text_counted(text, count, noun);
        g_strv_builder_add(limits, g_string_append(text, rest)->str);
    }
}

static void add_options(GStrvBuilder *limits, const struct trace_summary *summary)
{
    const uint32_t options = summary->config.options;
    if (!(options & OPTION_LOCKS)) {
        g_strv_builder_add(limits,
                           options & OPTION_STALL
                               ? "The trace has no locks, so only races that collided are shown. Add --locks to also "
                                 "find accesses that nothing orders."
                               : "The trace has no locks, so only lost updates are shown. Record with --locks "
                                 "to find accesses that nothing orders, and with --stall to make them collide.");
    }
    for (size_t i = 0; i < G_N_ELEMENTS(by_option); i++) {
        if (options & by_option[i].option) {
            g_strv_builder_add(limits, by_option[i].limit);
        }
    }
    for (const char *const *notice = summary->notices; *notice != NULL; notice++) {
        if (is_about_locks(*notice)) {
            g_strv_builder_add(limits, *notice);
        }
    }
}

GStrv race_limits(const struct race_results *results)
{
    const struct trace_summary *summary = trace_summary(results->trace);
    g_autoptr(GStrvBuilder) limits = g_strv_builder_new();
    g_strv_builder_add(limits, results->accesses == 0 ? "No access was recorded, or none passes the filters."
                               : trace_threads(results->trace)->len < 2
                                   ? "The trace has only one thread."
                                   : "Only the watched objects are checked, and only as this run used them.");
    add_options(limits, summary);
    if (summary->running) {
        g_strv_builder_add(limits, "The trace is still being written.");
    }
    if (!summary->complete) {
        g_strv_builder_add(limits, "The trace is incomplete, so accesses may be missing; `ichnaea info` says why.");
    }
    add_counted(limits, results->beside_gaps, "event", " from a time for which records may be missing.");
    if (results->has_go && results->order != NULL) {
        g_strv_builder_add(limits,
                           "Go's synchronisation is not recorded, so in Go code only races that collided are shown.");
    }
    if (results->order != NULL && order_is_approximate(results->order)) {
        g_strv_builder_add(limits, "To limit its memory use, the analysis assumed extra ordering for some idle locks "
                                   "or ended threads, so it may have missed races.");
    }
    add_counted(limits, results->explained, "unordered pair",
                " of source lines that one of the program's own futexes ordered once Ichnaea had found that futex.");
    add_counted(limits, results->stalls.doubtful, "collision",
                " between instructions that may both be atomic. With debug info and the source files, Ichnaea can tell "
                "whether they are.");
    unsigned doubtful = 0;
    for (guint i = 0; i < results->lost_updates->len; i++) {
        doubtful += ((const struct lost_update *)results->lost_updates->pdata[i])->doubt != NULL;
    }
    add_counted(limits, doubtful, "lost update", " with no proof of a data race; `ichnaea report` shows the details.");
    return g_strv_builder_end(limits);
}
