#include "base/text.h"
#include "format/exec_request.h"
#include "trace/replay/replay_state.h"

enum { MOST_NAMED = 5 };

static const char *counted(struct trace *trace, uint64_t count, const char *noun)
{
    GString *text = g_string_new(NULL);
    text_counted(text, count, noun);
    return arena_adopt(&trace->arena, g_string_free(text, FALSE));
}

static void add_diagnostics(struct trace *trace, const struct trace_header *header)
{
    bool has_reason = false;
    for (size_t i = 0; i < TRACE_DIAGNOSTIC_SLOTS; i++) {
        const struct trace_diagnostic *diagnostic = &header->diagnostics[i];
        const bool is_reason = diagnostic->code < NOTICE_FIRST;
        if (diagnostic->code != DIAGNOSTIC_NONE) {
            trace_add_text(trace, is_reason ? TEXT_REASONS : TEXT_NOTICES, "%.*s", (int)sizeof diagnostic->text,
                           diagnostic->text);
            has_reason |= is_reason;
        }
    }
    if ((header->incomplete || header->full) && !has_reason) {
        trace_add_text(trace, TEXT_REASONS, "The runtime could not record everything, and had no room to say why.");
    }
}

static void add_losses(struct trace *trace, const struct trace_header *header)
{
    trace->summary.lost = header->dropped + header->overwritten;
    trace->summary.overwritten = header->overwritten;
    if (header->dropped != 0) {
        trace_add_text(trace, TEXT_REASONS, "The trace had no room for %s.", counted(trace, header->dropped, "event"));
    }
    if (header->overwritten != 0) {
        trace_add_text(trace, TEXT_REASONS, "The ring has overwritten %s; a larger --ring keeps more.",
                       counted(trace, header->overwritten, "older event"));
    }
}

static void set_gapless_time(struct replay *replay)
{
    const struct raw_file *file = &replay->file;
    struct trace_summary *summary = &replay->trace->summary;
    /* Without contents nothing is checked, so the end of the checked range is not known. */
    const bool ends_well =
        !file->header.full && file->header.dropped == 0 && !file->truncated && !file->damaged && !file->running;
    const uint64_t until = replay->keeps_contents ? replay->check_until : ends_well ? UINT64_MAX : 0;
    summary->gapless_from_ns = replay->check_after != 0 ? trace_clock_ns(&replay->clock, replay->check_after) + 1 : 0;
    summary->gapless_until_ns = until == 0 || until == UINT64_MAX ? until : trace_clock_ns(&replay->clock, until);
}

static void add_unseen(struct trace *trace, const struct trace_header *header)
{
    const char *hint =
        trace_has_diagnostic(header, GAP_PAGE_OPEN)
            ? "Another thread may have written while the watched page was unprotected."
            : "The usual causes are a second mapping of that memory, an untraced process, /proc/PID/mem and MADV_FREE.";
    unsigned named = 0;
    for (guint i = 0; i < trace->objects->len; i++) {
        const struct object *object = trace->objects->pdata[i];
        if (object->unseen != 0 && named++ < MOST_NAMED) {
            trace_add_text(trace, TEXT_REASONS,
                           "%s has %s, with no recorded writer; `ichnaea log --kind unseen` shows when. %s",
                           object->name, counted(trace, object->unseen, "unseen change"), hint);
        }
    }
    if (named > MOST_NAMED) {
        trace_add_text(trace, TEXT_REASONS, "There are unseen changes in %s.",
                       counted(trace, named - MOST_NAMED, "further object"));
    }
}

static void add_untraced_programs(struct replay *replay)
{
    struct trace *trace = replay->trace;
    g_autoptr(GHashTable) programs = g_hash_table_new(g_str_hash, g_str_equal);
    unsigned named = 0;
    for (guint i = 0; i < replay->catalog.meta.processes->len && !replay->file.running; i++) {
        const struct process_meta *process = replay->catalog.meta.processes->pdata[i];
        if (process->state == PROCESS_EXECING && g_hash_table_add(programs, (gpointer)process->next_program) &&
            named++ < MOST_NAMED) {
            trace_add_text(trace, TEXT_REASONS, "Process %u ran %s, which could not be traced: it %s.", process->pid,
                           process->next_program,
                           exec_obstacle_text(process->obstacle)
                               ?: "ended before the runtime started, or could not open the runtime or the trace");
        }
    }
    if (named > MOST_NAMED) {
        trace_add_text(trace, TEXT_REASONS, "%s could not be traced either.",
                       counted(trace, named - MOST_NAMED, "further program"));
    }
}

static void add_early_recorder_end(struct trace *trace, const struct raw_file *file)
{
    const uint32_t undone = file->running || trace->processes->len == 0 ? 0 : file->header.unfinished_tasks;
    if (undone & (TASK_FIND_NAMES | TASK_ARM_ADDRESSES)) {
        trace_add_text(trace, TEXT_REASONS,
                       "The recorder ended early, before it had found every name that it was given.");
    }
    if (undone & TASK_KERNEL_EVENTS) {
        trace_add_text(trace, TEXT_REASONS, "The recorder ended early, so later kernel events are missing.");
    }
}

static const char *why_never_ended(const struct replay *replay)
{
    if (replay->file.running) {
        return "the program is still running";
    }
    if (replay->file.header.full || replay->file.truncated || replay->file.damaged) {
        return "the trace ends early";
    }
    for (guint i = 0; i < replay->catalog.meta.processes->len; i++) {
        const struct process_meta *process = replay->catalog.meta.processes->pdata[i];
        if (process->state == PROCESS_RUNNING) {
            return arena_printf(&replay->trace->arena, "process %u %s", process->pid,
                                process->outlived ? "was still running or stopped when the recording ended"
                                                  : "was killed before it could record them");
        }
    }
    return "a process ended without recording them";
}

static void add_unverified(struct replay *replay)
{
    struct trace *trace = replay->trace;
    for (guint i = 0; i < trace->objects->len; i++) {
        const struct tracked_object *tracked = trace->objects->pdata[i];
        if (tracked->shadows != 0 || (tracked->object.unwatch_seq == 0 && !tracked->described)) {
            replay_mark_unverified(replay, UNVERIFIED_NEVER_ENDED, tracked);
        }
    }
    const char *const causes[UNVERIFIED_REASON_COUNT] = {
        [UNVERIFIED_TOO_LARGE] = "a snapshot was truncated (to 16 MiB, or less in a ring)",
        [UNVERIFIED_LONG_WRITE] = "a write's values were truncated (to 1 MiB, or less in a ring)",
        [UNVERIFIED_UNREADABLE] = "the memory was gone or unreadable by then",
        [UNVERIFIED_STALE] = "the stack frame had already ended",
        [UNVERIFIED_NO_HISTORY] = "some earlier events are missing from the trace",
        [UNVERIFIED_UNFINISHED_CALL] = "a system call that was writing there had not returned",
        [UNVERIFIED_LATE_READ] =
            "the bytes that a system call read had changed by the time it returned (its event is marked late)",
        [UNVERIFIED_NEVER_ENDED] = why_never_ended(replay),
    };
    for (size_t i = 0; i < UNVERIFIED_REASON_COUNT; i++) {
        const struct unverified_objects *affected = &replay->unverified[i];
        if (affected->first != NULL) {
            trace_add_text(trace, TEXT_UNVERIFIED, "The last contents of %s%s are not fully verified: %s.",
                           affected->first->name, affected->others ? " and other objects" : "", causes[i]);
        }
    }
}

/* Under --misuse, whoever prints the verdict lists the findings themselves. */
static void add_misuse(struct replay *replay)
{
    struct trace *trace = replay->trace;
    const struct trace_header *header = &replay->file.header;
    if (header->config.options & OPTION_MISUSE) {
        trace_add_text(
            trace, TEXT_UNVERIFIED,
            "--misuse does not record ordinary accesses to heap blocks, so their contents cannot be replayed.");
        if (!header->has_watched_blocks) {
            trace_add_text(trace, TEXT_NOTICES, "No heap block was watched, so no misuse could have been found.");
        }
        return;
    }
    if (replay->uses_after_free != 0) {
        trace_add_text(trace, TEXT_NOTICES, "The program made %s of a freed block; `ichnaea log --freed` shows where.",
                       counted(trace, replay->uses_after_free, "use"));
    }
    if (replay->outside_writes != 0) {
        trace_add_text(trace, TEXT_NOTICES, "The program made %s outside a block; `ichnaea log --outside` shows where.",
                       counted(trace, replay->outside_writes, "write"));
    }
}

void replay_set_verdict(struct replay *replay)
{
    struct trace *trace = replay->trace;
    struct trace_summary *summary = &trace->summary;
    const struct trace_header *header = &replay->file.header;
    summary->config = header->config;
    summary->events = replay->seq;
    summary->traps = header->traps;
    summary->other_traps = header->other_traps;
    summary->duration_ns = MAX(replay->time_ns, trace_clock_ns(&replay->clock, header->latest.ticks));

    add_diagnostics(trace, header);
    add_losses(trace, header);
    set_gapless_time(replay);
    add_unseen(trace, header);
    add_untraced_programs(replay);
    add_early_recorder_end(trace, &replay->file);
    if (replay->keeps_contents) {
        add_unverified(replay);
    } else {
        trace_add_text(trace, TEXT_UNVERIFIED, "%s does not record values, so there is nothing to verify.",
                       header->config.options & OPTION_COUNT ? "--count" : "--no-values");
    }
    add_misuse(replay);
    if (replay->file.running) {
        trace_add_text(trace, TEXT_NOTICES, "The trace is still being written; this is what it held when it was read.");
    }
    summary->complete = summary->reasons[0] == NULL;
    summary->verified = summary->unverified[0] == NULL && summary->events_by_kind[EVENT_UNSEEN] == 0;
    if (replay->file.truncated) {
        trace_note_damage(trace, TRUNCATION_SENTENCE);
    } else if (replay->file.damaged) {
        trace_note_damage(trace, DAMAGE_SENTENCE);
    }
    trace_require_process(trace);
}
