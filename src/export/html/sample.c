#include "export/html/sample.h"

#include "analysis/hashing.h"
#include "base/compare.h"
#include "export/html/findings.h"
#include "export/html/rare_values.h"

/* Each reason for keeping an event has its own allowance, so that none can crowd out another. */
enum {
    WHOLE_TRACE = 50000,
    EVEN_SAMPLE = 20000,
    ENDING = 2000,
    FIRST_EVENTS = 10000,
    RARE_VALUES = 10000,
    RARE_STACK_EVENTS = 10000,
    ALARMS = 5000,
    RARE_STACK_USES = 20,
    FINDING_CONTEXT = 8, /* events on each side */
};

struct sample {
    bool is_whole;
    GArray *seqs; /* rising */
    guint next;
    bool *has_object; /* by index */
};

bool sample_is_needed(const struct tally *tally)
{
    return tally->events > WHOLE_TRACE;
}

static void keep(struct sample *sample, uint64_t seq)
{
    g_array_append_val(sample->seqs, seq);
}

static unsigned cell_hash(const void *key)
{
    const struct tally_entry *entry = key;
    return hash_pair((uintptr_t)entry->fields + (uintptr_t)entry->name, (uintptr_t)stack_user_frame(entry->stack));
}

static int cell_equal(const void *first, const void *second)
{
    const struct tally_entry *a = first;
    const struct tally_entry *b = second;
    return a->fields == b->fields && a->name == b->name && a->kind == b->kind &&
           stack_user_frame(a->stack) == stack_user_frame(b->stack);
}

/* The first event on each field from each line, so that the heat map's cells have one. The first from each other stack
 * and thread has an allowance of its own. */
static void keep_first_events(struct sample *sample, const struct tally *tally)
{
    g_autoptr(GHashTable) cells = g_hash_table_new(cell_hash, cell_equal);
    unsigned kept[2] = {0};
    for (guint i = 0; i < tally->entries->len; i++) {
        struct tally_entry *entry = tally->entries->pdata[i];
        if (kept[g_hash_table_add(cells, entry) ? 1 : 0]++ < FIRST_EVENTS) {
            keep(sample, entry->first_seq);
        }
    }
}

/* A new array, by a stack's index. */
static uint64_t *count_stack_uses(const struct tally *tally)
{
    uint64_t *uses = g_new0(uint64_t, trace_stacks(tally->trace)->len);
    for (guint i = 0; i < tally->entries->len; i++) {
        const struct tally_entry *entry = tally->entries->pdata[i];
        uses[entry->stack->index] += entry->count;
    }
    return uses;
}

/* Keeps what can be judged event by event, and returns the rare values. */
static GArray *survey(struct sample *sample, const struct tally *tally, const struct event_filter *filter)
{
    uint64_t *stack_uses = count_stack_uses(tally);
    g_autoptr(GRand) generator = g_rand_new_with_seed(1);
    struct rare_values *values = rare_values_create();
    struct event_reader *reader = event_reader_create(tally->trace, filter);
    uint64_t position = 0;
    uint64_t next_even = 0;
    uint64_t alarms = 0;
    uint64_t from_rare_stacks = 0;
    for (const struct event *event = NULL; (event = event_reader_next(reader)) != NULL; position++) {
        rare_values_add(values, event);
        const bool is_alarm =
            event->kind == EVENT_UNSEEN || event->kind == EVENT_SIGNAL || event_misuse(event) != MISUSE_NONE;
        const uint64_t uses = stack_uses[event->stack->index];
        if (position == next_even) {
            /* A fixed stride could fall in step with a loop, and see only one of its accesses. */
            next_even += 1 + (uint64_t)(g_rand_double(generator) * 2 * (double)tally->events / EVEN_SAMPLE);
            keep(sample, event->seq);
        } else if (position + ENDING >= tally->events || (is_alarm && alarms++ < ALARMS) ||
                   (uses != 0 && uses <= RARE_STACK_USES && from_rare_stacks++ < RARE_STACK_EVENTS)) {
            keep(sample, event->seq);
        }
    }
    event_reader_destroy(reader);
    g_free(stack_uses);
    GArray *rare = rare_values_list(values);
    rare_values_destroy(values);
    return rare;
}

static void keep_findings(struct sample *sample, const struct finding_list *findings)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, findings->seqs);
    for (void *key = NULL; g_hash_table_iter_next(&each, &key, NULL);) {
        const uint64_t first = *(uint64_t *)key - MIN(*(uint64_t *)key, FINDING_CONTEXT);
        for (unsigned i = 0; i <= 2 * FINDING_CONTEXT; i++) {
            keep(sample, first + i);
        }
    }
}

static int compare_seqs(const void *first, const void *second)
{
    return compare_numbers(*(const uint64_t *)first, *(const uint64_t *)second);
}

static bool is_kept(struct sample *sample, uint64_t seq)
{
    const uint64_t *seqs = &g_array_index(sample->seqs, uint64_t, 0);
    while (sample->next < sample->seqs->len && seqs[sample->next] < seq) {
        sample->next++;
    }
    return sample->next < sample->seqs->len && seqs[sample->next] == seq;
}

static void find_objects(struct sample *sample, struct trace *trace, const struct event_filter *filter)
{
    sample->has_object = g_new0(bool, trace_objects(trace)->len);
    struct event_reader *reader = event_reader_create(trace, filter);
    for (const struct event *event = NULL; (event = event_reader_next(reader)) != NULL;) {
        if (event->object != NULL && is_kept(sample, event->seq)) {
            sample->has_object[event->object->index] = true;
        }
    }
    event_reader_destroy(reader);
    sample->next = 0;
}

struct sample *sample_create(const struct tally *tally, const struct event_filter *filter,
                             struct finding_list *findings)
{
    struct sample *sample = g_new(struct sample, 1);
    *sample =
        (struct sample){.is_whole = !sample_is_needed(tally), .seqs = g_array_new(FALSE, FALSE, sizeof(uint64_t))};
    if (sample->is_whole) {
        return sample;
    }
    keep_first_events(sample, tally);
    g_autoptr(GArray) rare = survey(sample, tally, filter);
    for (guint i = 0; i < MIN(rare->len, RARE_VALUES); i++) {
        keep(sample, g_array_index(rare, struct rare_value, i).seq);
    }
    findings_collect_rare(findings, rare);
    keep_findings(sample, findings);
    g_array_sort(sample->seqs, compare_seqs);
    find_objects(sample, tally->trace, filter);
    return sample;
}

void sample_destroy(struct sample *sample)
{
    g_array_unref(sample->seqs);
    g_free(sample->has_object);
    g_free(sample);
}

bool sample_has_object(const struct sample *sample, const struct object *object)
{
    return sample->is_whole || sample->has_object[object->index];
}

bool sample_has_event(struct sample *sample, const struct event *event)
{
    if (sample->is_whole || is_kept(sample, event->seq)) {
        return true;
    }
    const bool bounds_a_life =
        event->kind == EVENT_WATCH || (event->kind == EVENT_UNWATCH && !(event->flags & EVENT_AGAIN));
    return bounds_a_life && sample_has_object(sample, event->object);
}
