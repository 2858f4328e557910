#include "analysis/hashing.h"
#include "analysis/names.h"
#include "analysis/races/examples.h"
#include "analysis/races/limits.h"
#include "analysis/races/race_output.h"
#include "print/event_text.h"
#include "print/frame.h"
#include "print/sync_text.h"
#include "trace/model/allocation.h"

enum { LISTED_RACES = 100, LISTED_FIELDS = 4, STACK_INDENT = 6 };

struct style {
    bool colour;
    bool has_locks;
};

/* The frames below the thread's own first function are the same everywhere. */
static void append_stack(GString *out, const struct stack *stack, bool colour)
{
    struct stack upper = *stack;
    while (upper.depth > stack_user_position(stack) + 1 &&
           (upper.frames[upper.depth - 1]->in_system ||
            g_strcmp0(upper.frames[upper.depth - 1]->function, "_start") == 0)) {
        upper.depth--;
    }
    stack_append_text(out, &upper, STACK_INDENT, colour);
}

static void print_event(GString *out, struct trace *trace, const struct event *event, const void *context)
{
    const struct style *style = context;
    g_string_append_printf(out, "  #%" G_GUINT64_FORMAT " thread %u: ", event->seq, event->thread->tid);
    if (event->kind == EVENT_UNWATCH) {
        text_add(out, "frees the block");
    } else {
        g_string_append_printf(out, "%s ", event_kind_name(event->kind));
        event_append_description(out, trace, event);
    }
    text_add(out, " at ");
    colour_set(out, style->colour, COLOUR_CYAN);
    site_append_text(out, event->stack);
    colour_set(out, style->colour, COLOUR_NONE);
    if (event->kind != EVENT_UNWATCH) {
        stack_append_via(out, event->stack, event->via);
        if (event->locks != NULL) {
            held_locks_append_text(g_string_append(out, ", holding "), event->locks);
        } else if (style->has_locks) {
            text_add(out, ", holding no lock");
        }
    }
    text_add(out, "\n");
    append_stack(out, event->stack, style->colour);
}

static void append_origin(GString *out, const struct race_results *results, const struct thread *thread)
{
    const struct thread_origin origin =
        thread != NULL ? origins_find(results->origins, thread) : (struct thread_origin){0};
    if (origin.creator != NULL) {
        g_string_append_printf(out, "  Thread %u was created by thread %u at ", thread->tid, origin.creator->tid);
        site_append_text(out, origin.stack);
        text_add(out, ".\n");
    } else if (thread != NULL && thread->tid == thread->pid) {
        g_string_append_printf(out, "  Thread %u is the main thread.\n", thread->tid);
    }
}

void race_append_grounds(GString *out, const struct race_results *results, const struct race *race)
{
    if (race->evidence == EVIDENCE_HELD) {
        text_add(out, "  The first access happened while --stall was holding the second one back.\n");
    } else if (race->evidence == EVIDENCE_LOST_UPDATE && race->update->read.seq == race->second.seq) {
        text_add(out, "  The first write was lost: the second instruction had already loaded the old value.\n");
    } else if (race->evidence == EVIDENCE_LOST_UPDATE) {
        g_string_append_printf(
            out, "  The first write was lost: the second is based on an earlier read, #%" G_GUINT64_FORMAT " at ",
            race->update->read.seq);
        site_append_text(out, race->update->read.stack);
        text_add(out, ".\n");
    } else {
        g_autoptr(GPtrArray) caveats = race_caveats(results, race);
        text_add(out, "  Nothing that was recorded orders the two accesses. They could still be ordered by");
        for (guint i = 0; i < caveats->len; i++) {
            text_add(out, caveats->len == 1 ? " " : i == 0 ? ":\n    - " : "\n    - ");
            text_add(out, ((const struct caveat *)caveats->pdata[i])->text);
        }
        text_add(out, caveats->len == 1 ? ".\n" : "\n");
    }
}

void race_append_heading(GString *out, const GPtrArray *group, bool colour)
{
    const struct race *race = group->pdata[0];
    colour_text(out, colour, race_has_collided(race) ? COLOUR_RED : COLOUR_YELLOW, race_grade(race));
    for (guint i = 0; i < MIN(group->len, LISTED_FIELDS); i++) {
        text_add(out, i == 0 ? ": " : ", ");
        colour_text(out, colour, COLOUR_BOLD, ((const struct race *)group->pdata[i])->field->label);
    }
    if (group->len > LISTED_FIELDS) {
        g_string_append_printf(out, " and %u more", group->len - LISTED_FIELDS);
    }
    text_counted(g_string_append(out, " ("), race_count(race), "time");
    text_add(out, ")");
}

/* `group` has the races that differ from the examples' only in their field. */
static void append_race(struct output *output, const struct race_results *results, const struct example examples[2],
                        const GPtrArray *group)
{
    GString *out = output->text;
    const struct race *race = examples->race;
    race_append_heading(out, group, output->colour);
    text_add(out, "\n");
    for (unsigned i = 0; i < 2; i++) {
        text_add(out, examples[i].text != NULL ? examples[i].text : "  (the trace lacks this access)\n");
    }
    race_append_grounds(out, results, race);
    const struct frame *allocating = object_allocating_frame(race->object);
    if (allocating != NULL) {
        frame_append_text(g_string_append(out, "  The block was allocated at "), allocating);
        text_add(out, ".\n");
    }
    append_origin(out, results, examples[0].thread);
    append_origin(out, results, examples[1].thread);
    text_add(out, "\n");
}

static unsigned group_hash(const void *key)
{
    const struct race *race = key;
    return hash_pair(id_pair(race->lines[0], race->lines[1]), 0);
}

static int group_equal(const void *first, const void *second)
{
    const struct race *a = first;
    const struct race *b = second;
    return a->lines[0] == b->lines[0] && a->lines[1] == b->lines[1] && race_has_collided(a) == race_has_collided(b) &&
           strcmp(a->field->object, b->field->object) == 0;
}

void races_append_total(GString *out, const struct race_results *results)
{
    unsigned collided = 0;
    for (guint i = 0; i < results->races->len; i++) {
        collided += race_has_collided(results->races->pdata[i]);
    }
    text_counted(out, results->races->len, "race");
    g_string_append_printf(out, ": %u collided, %u unordered", collided, results->races->len - collided);
}

static void append_ending(GString *out, const struct race_results *results)
{
    const uint32_t options = trace_summary(results->trace)->config.options;
    if (results->races->len != 0) {
        races_append_total(out, results);
    } else {
        text_add(out, options & OPTION_LOCKS ? "No races were found" : "No races were proved");
    }
    text_grouped(g_string_append(out, ". Accesses checked: "), results->accesses);
    if (options & OPTION_STALL) {
        text_grouped(g_string_append(out, "; held back by --stall: "), results->stalls.held);
    }
    text_add(out, ".\n");
    g_auto(GStrv) limits = race_limits(results);
    for (char **limit = limits; *limit != NULL; limit++) {
        text_safe(g_string_append(out, "  "), *limit);
        text_add(out, "\n");
    }
    if (results->races->len != 0 && !race_has_collided(results->races->pdata[results->races->len - 1]) &&
        !(options & OPTION_STALL)) {
        text_add(out, "  Recording with --stall may prove that an unordered pair is a race.\n");
    }
}

GPtrArray *races_group(const struct race_results *results)
{
    GPtrArray *groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) by_race = g_hash_table_new(group_hash, group_equal);
    for (guint i = 0; i < results->races->len; i++) {
        struct race *race = results->races->pdata[i];
        GPtrArray *group = g_hash_table_lookup(by_race, race);
        if (group == NULL) {
            group = g_ptr_array_new();
            g_hash_table_insert(by_race, race, group);
            g_ptr_array_add(groups, group);
        }
        g_ptr_array_add(group, race);
    }
    return groups;
}

void races_write_text(struct output *output, const struct race_results *results)
{
    g_autoptr(GPtrArray) groups = races_group(results);
    g_autoptr(GPtrArray) listed = g_ptr_array_new();
    for (guint i = 0; i < MIN(groups->len, LISTED_RACES); i++) {
        g_ptr_array_add(listed, ((GPtrArray *)groups->pdata[i])->pdata[0]);
    }
    const struct style style = {output->colour, results->order != NULL};
    g_autoptr(GArray) examples = examples_read(results->trace, listed, print_event, &style);
    for (guint i = 0; i < listed->len && output_drain(output); i++) {
        append_race(output, results, &g_array_index(examples, struct example, (size_t)2 * i), groups->pdata[i]);
    }
    if (listed->len < groups->len) {
        g_string_append_printf(output->text,
                               "These are the first %u of %u pairs of source lines; --json lists them all.\n",
                               listed->len, groups->len);
    }
    append_ending(output->text, results);
}
