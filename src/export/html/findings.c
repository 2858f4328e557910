#include "export/html/findings.h"

#include "analysis/failure_text.h"
#include "analysis/findings.h"
#include "analysis/names.h"
#include "analysis/races/examples.h"
#include "analysis/races/race_output.h"
#include "analysis/supplier.h"
#include "export/html/rare_values.h"
#include "print/death_text.h"
#include "print/misuse_text.h"
#include "trace/store/conclusion.h"

enum { MOST_OF_A_KIND = 200, MOST_EXAMPLES = 8, MOST_SHARED_FIELDS = 100 };

static void add_overflow(struct finding_list *list, const char *kind, guint count)
{
    if (count > MOST_OF_A_KIND) {
        g_string_printf(finding_list_add(list, SEVERITY_REMARK, kind)->title,
                        "The page lists the first %u of the %u findings of this kind.", MOST_OF_A_KIND, count);
    }
}

/* The seq of the last signal in that thread, or 0. `tid` is 0 if it is not known. */
static uint64_t find_signal(const GArray *signals, const struct trace_process *process, uint32_t tid)
{
    for (guint i = signals->len; i-- > 0;) {
        const struct event *event = &g_array_index(signals, struct event, i);
        if (event->thread->pid == process->pid && (tid == 0 || event->thread->tid == tid)) {
            return event->seq;
        }
    }
    return 0;
}

/* A new array of the first events of one kind. Their values and details are not valid. */
static GArray *first_events(struct trace *trace, enum event_kind kind, uint64_t limit)
{
    GArray *events = g_array_new(FALSE, FALSE, sizeof(struct event));
    const uint64_t count = MIN(limit, trace_summary(trace)->events_by_kind[kind]);
    struct event_reader *reader = event_reader_create(trace, &(struct event_filter){.kinds = 1U << kind});
    for (const struct event *event = NULL; events->len < count && (event = event_reader_next(reader)) != NULL;) {
        g_array_append_vals(events, event, 1);
    }
    event_reader_destroy(reader);
    return events;
}

static bool add_hunt(struct finding_list *list, const struct trace *trace, uint64_t crash_seq)
{
    g_autoptr(GArray) lines = conclusion_read(trace);
    if (lines->len == 0) {
        return false;
    }
    struct page_finding *finding = finding_list_add(list, SEVERITY_ERROR, "hunt");
    finding->main_seq = crash_seq;
    for (guint i = 0; i < lines->len; i++) {
        const struct conclusion_line *line = &g_array_index(lines, struct conclusion_line, i);
        if (i == 0) {
            text_add(finding->title, line->text);
        } else {
            finding_list_add_step(list, line->seq, line->is_culprit ? "cause" : "", line->text);
        }
        finding->main_seq = line->is_culprit ? line->seq : finding->main_seq;
    }
    finding_list_add_step(list, crash_seq, "crash", NULL);
    return true;
}

/* The first store to each return address or canary of --frame. */
static void add_frame_damage(struct finding_list *list, struct trace *trace)
{
    const GPtrArray *objects = trace_objects(trace);
    g_autoptr(GHashTable) damaged = g_hash_table_new(NULL, NULL);
    for (guint i = objects->len; i-- > 0 && g_hash_table_size(damaged) < MOST_EXAMPLES;) {
        const struct object *object = objects->pdata[i];
        if (object->class->frame_layout != NULL && object->writes + object->updates != 0) {
            g_hash_table_add(damaged, (void *)object);
        }
    }
    const struct event_filter stores = {.kinds = 1U << EVENT_WRITE | 1U << EVENT_UPDATE};
    struct event_reader *reader = event_reader_create(trace, &stores);
    for (const struct event *event = NULL;
         g_hash_table_size(damaged) != 0 && (event = event_reader_next(reader)) != NULL;) {
        if (g_hash_table_remove(damaged, event->object)) {
            finding_list_add_step(list, event->seq, "frame damaged", NULL);
        }
    }
    event_reader_destroy(reader);
}

static void add_crash(struct finding_list *list, struct trace *trace, const struct failure *failure, uint64_t seq)
{
    struct page_finding *finding = finding_list_add(list, SEVERITY_ERROR, "crash");
    failure_append_sentence(finding->title, failure, "The program", false);
    finding->main_seq = seq;
    add_frame_damage(list, trace);
    const struct supplier supplier = supplier_find(trace, failure);
    finding_list_add_step(list, supplier.store, "bad value stored", NULL);
    finding_list_add_step(list, supplier.read, "bad value read", NULL);
    finding_list_add_step(list, seq, "crash", NULL);
}

static void add_deaths(struct finding_list *list, struct trace *trace)
{
    g_autoptr(GArray) signals = first_events(trace, EVENT_SIGNAL, G_MAXUINT16);
    g_autofree struct failure *failure = failure_find(trace);
    const uint64_t crash_seq = failure != NULL ? find_signal(signals, failure->process, failure->tid) : 0;
    if (!add_hunt(list, trace, crash_seq) && failure != NULL) {
        add_crash(list, trace, failure, crash_seq);
    }
    g_autoptr(GArray) deaths = deaths_find(trace);
    for (guint i = 0; i < MIN(deaths->len, MOST_OF_A_KIND); i++) {
        const struct death *death = &g_array_index(deaths, struct death, i);
        if (failure == NULL || death->process != failure->process) {
            struct page_finding *finding = death_is_crash(death) ? finding_list_add(list, SEVERITY_ERROR, "crash")
                                                                 : finding_list_add(list, SEVERITY_REMARK, "signal");
            death_append_sentence(finding->title, death, false);
            finding->main_seq = find_signal(signals, death->process, death->tid);
            finding_list_add_step(list, finding->main_seq, "signal", NULL);
        }
    }
    add_overflow(list, "signal", deaths->len);
}

static void add_misuse(struct finding_list *list, const struct misuse *misuse)
{
    static const char *const roles[MISUSE_KIND_COUNT] = {
        [MISUSE_OUTSIDE] = "overrun", [MISUSE_AFTER_FREE] = "use", [MISUSE_DOUBLE_FREE] = "second free"};
    const struct object *block = misuse->object;
    struct page_finding *finding = finding_list_add(list, SEVERITY_ERROR, misuse_kind_name(misuse->kind));
    misuse_append_line(finding->title, misuse);
    finding->main_seq = misuse->first_seq;
    const uint64_t freed = block->freed_by != NULL && block->unwatch_seq != misuse->first_seq ? block->unwatch_seq : 0;
    finding_list_add_step(list, block->watch_seq, "allocation", NULL);
    finding_list_add_step(list, freed < misuse->first_seq ? freed : 0, "free", NULL);
    finding_list_add_step(list, misuse->first_seq, roles[misuse->kind], NULL);
    finding_list_add_step(list, freed > misuse->first_seq ? freed : 0, "later free", NULL);
    const struct frame *frame = stack_user_frame(misuse->stack);
    if (misuse->count > 1) {
        finding->count = misuse->count;
        g_string_printf(finding->search, "\"%s\"", finding->kind);
        if (frame != NULL && frame->file != NULL) {
            g_string_append_printf(finding->search, " \"%s:%u\"", frame->file, frame->line);
        }
    }
}

static void add_misuses(struct finding_list *list, struct trace *trace)
{
    const GPtrArray *objects = trace_objects(trace);
    bool has_blocks = false;
    for (guint i = 0; i < objects->len && !has_blocks; i++) {
        const struct object *object = objects->pdata[i];
        has_blocks = object->freed_by != NULL || object->class->origin == ORIGIN_ALLOC;
    }
    if (has_blocks) {
        g_autoptr(GArray) misuses = misuse_find_in_any(trace);
        for (guint i = 0; i < MIN(misuses->len, MOST_OF_A_KIND); i++) {
            add_misuse(list, &g_array_index(misuses, struct misuse, i));
        }
        add_overflow(list, "misuse", misuses->len);
    }
}

static void add_unseen(struct finding_list *list, struct trace *trace)
{
    g_autoptr(GArray) changes = first_events(trace, EVENT_UNSEEN, MOST_EXAMPLES);
    if (changes->len == 0) {
        return;
    }
    struct page_finding *finding = finding_list_add(list, SEVERITY_WARNING, "unseen");
    const uint64_t count = trace_summary(trace)->events_by_kind[EVENT_UNSEEN];
    text_counted(g_string_append(finding->title, "No recorded write explains "), count, "change");
    finding->main_seq = g_array_index(changes, struct event, 0).seq;
    finding->count = count;
    text_add(finding->search, count > changes->len ? "unseen" : "");
    for (guint i = 0; i < changes->len; i++) {
        finding_list_add_step(list, g_array_index(changes, struct event, i).seq, "noticed", NULL);
    }
}

static void add_update_steps(struct finding_list *list, const struct lost_update *update)
{
    const bool has_read = update->read.thread != NULL && update->read.seq != update->overwrite.seq;
    finding_list_add_step(list, has_read ? update->read.seq : 0, "read", NULL);
    finding_list_add_step(list, update->lost.thread != NULL ? update->lost.seq : 0, "lost write", NULL);
    finding_list_add_step(list, update->overwrite.seq, "overwrite", NULL);
}

static void add_races(struct finding_list *list, const struct race_results *results)
{
    g_autoptr(GPtrArray) groups = races_group(results);
    g_autoptr(GPtrArray) listed = g_ptr_array_new();
    for (guint i = 0; i < MIN(groups->len, MOST_OF_A_KIND); i++) {
        g_ptr_array_add(listed, ((GPtrArray *)groups->pdata[i])->pdata[0]);
    }
    g_autoptr(GArray) examples = examples_read(results->trace, listed, NULL, NULL);
    for (guint i = 0; i < listed->len; i++) {
        const struct race *race = listed->pdata[i];
        const struct example *sides = &g_array_index(examples, struct example, (size_t)2 * i);
        struct page_finding *finding =
            finding_list_add(list, race_has_collided(race) ? SEVERITY_ERROR : SEVERITY_WARNING, "race");
        race_append_heading(finding->title, groups->pdata[i], false);
        site_append_text(g_string_append(finding->title, ", "), race->first.stack);
        site_append_text(g_string_append(finding->title, " against "), race->second.stack);
        race_append_grounds(finding->note, results, race);
        finding->main_seq = sides[1].seq;
        if (race->evidence == EVIDENCE_LOST_UPDATE && race->update->read.seq != sides[1].seq) {
            finding_list_add_step(list, race->update->read.seq, "earlier read", NULL);
        }
        finding_list_add_step(list, sides[0].seq, "first", NULL);
        finding_list_add_step(list, sides[1].seq, "second", NULL);
    }
    add_overflow(list, "race", groups->len);
}

/* The other lost updates are among the races. */
static void add_doubtful_updates(struct finding_list *list, const GPtrArray *updates)
{
    guint count = 0;
    for (guint i = 0; i < updates->len; i++) {
        const struct lost_update *update = updates->pdata[i];
        if (update->doubt != NULL && count++ < MOST_OF_A_KIND) {
            struct page_finding *finding = finding_list_add(list, SEVERITY_WARNING, "lost update");
            lost_update_append_text(finding->title, update);
            g_string_printf(finding->note, "This is no proof of a data race: %s.", update->doubt);
            finding->main_seq = update->overwrite.seq;
            add_update_steps(list, update);
        }
    }
    add_overflow(list, "lost update", count);
}

static void add_shared_fields(struct finding_list *list, const GPtrArray *shared)
{
    if (shared->len == 0) {
        return;
    }
    struct page_finding *finding = finding_list_add(list, SEVERITY_REMARK, "shared");
    text_counted(g_string_append(finding->title, "Several threads write "), shared->len, "field");
    text_add(finding->note, "Each line leads to the first write by a second thread. Sharing need not be a race.");
    if (shared->len > MOST_SHARED_FIELDS) {
        g_string_append_printf(finding->note, " These are the first %u fields.", MOST_SHARED_FIELDS);
    }
    finding->main_seq = ((const struct shared_field *)shared->pdata[0])->first_seq;
    for (guint i = 0; i < MIN(shared->len, MOST_SHARED_FIELDS); i++) {
        const struct shared_field *field = shared->pdata[i];
        g_autoptr(GString) text = g_string_new(NULL);
        shared_field_append_text(text, field);
        finding_list_add_step(list, field->first_seq, "", text->str);
    }
}

void findings_collect(struct finding_list *list, const struct tally *tally)
{
    add_deaths(list, tally->trace);
    add_misuses(list, tally->trace);
    add_races(list, tally->races);
    add_unseen(list, tally->trace);
    add_doubtful_updates(list, tally->races->lost_updates);
    add_shared_fields(list, tally->races->shared_fields);
}

void findings_collect_rare(struct finding_list *list, const GArray *rare_values)
{
    struct page_finding *finding = NULL;
    g_autoptr(GHashTable) listed = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (guint i = 0; i < rare_values->len && g_hash_table_size(listed) < MOST_EXAMPLES; i++) {
        struct rare_value *rare = &g_array_index(rare_values, struct rare_value, i);
        if (!rare->is_surprise || !g_hash_table_add(listed, &rare->seq)) {
            continue;
        }
        if (finding == NULL) {
            finding = finding_list_add(list, SEVERITY_WARNING, "rare value");
            text_add(finding->title, "Values that are unlike the others in their field");
            text_add(finding->note, "The rarest comes first. A rare value need not be a wrong one.");
            finding->main_seq = rare->seq;
        }
        finding_list_add_step(list, rare->seq, "", NULL);
    }
}
