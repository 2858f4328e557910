#include "trace/story.h"

#include "base/id_map.h"
#include "base/output.h"
#include "trace/folding.h"
#include "trace/progression.h"
#include "trace/string_routines.h"

enum {
    MOST_FOLDS = 4,      /* a copy between watched objects has a read and a write going at once */
    LONGEST_PATTERN = 8, /* lines in a loop that is folded */
    LEAST_REPEATS = 3,   /* fewer are printed as they are */
    DEEPEST_INDENT = 40,
    FIRST_PATIENCE = 100000, /* events folded into one line, which grows, so that the first screen comes at once */
};

/* What makes two lines turns of one loop. Their values may differ, if steadily. */
struct line_key {
    const struct stack *stack;
    const struct thread *thread;
    const struct object *object;
    enum event_kind kind;
    uint16_t flags;
    uint16_t via;
    uint32_t offset;
    uint32_t size;
    uint64_t count;
};

struct line {
    struct line_key key;
    struct event_samples samples;
    GString *text;
};

struct story {
    struct trace *trace;
    struct story_style style;
    GString *out;
    struct id_map depths; /* a uint32_t by thread index */

    uint64_t events;
    struct fold folds[MOST_FOLDS];
    size_t fold_count;
    bool folds_pieces;
    GString *note;

    /* The latest lines, round and round, and the loop that they are in. */
    struct line recent[4 * LONGEST_PATTERN];
    uint64_t lines;
    uint64_t pattern_from; /* no loop reaches back before this line */
    size_t period;
    uint64_t held_lines;
    uint64_t held_events;
};

struct story *story_create(struct trace *trace, const struct story_style *style, GString *out)
{
    struct story *story = g_new0(struct story, 1);
    story->trace = trace;
    story->style = *style;
    story->out = out;
    story->note = g_string_new(NULL);
    for (size_t i = 0; i < MOST_FOLDS; i++) {
        fold_init(&story->folds[i]);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(story->recent); i++) {
        story->recent[i].text = g_string_new(NULL);
    }
    return story;
}

static uint32_t *depth_of(struct story *story, const struct thread *thread)
{
    uint32_t *depth = id_map_get(&story->depths, thread->index);
    if (depth == NULL) {
        depth = g_new0(uint32_t, 1);
        id_map_put(&story->depths, thread->index, depth);
    }
    return depth;
}

static void append_nesting(struct story *story, GString *out, const struct event *event)
{
    uint32_t *depth = depth_of(story, event->thread);
    *depth -= event->kind == EVENT_RETURN && *depth != 0;
    const size_t indent = 2 * (size_t)MIN(*depth, DEEPEST_INDENT);
    memset(text_extend(out, indent), ' ', indent);
    *depth += event->kind == EVENT_CALL;
}

static void append_line(struct story *story, GString *out, const struct event *event, const struct event_style *style,
                        const char *note)
{
    const bool is_brace = story->style.graph && (event->kind == EVENT_CALL || event->kind == EVENT_RETURN);
    event_append_heading(out, story->trace, event, style->colour);
    size_t start = out->len;
    if (story->style.graph) {
        append_nesting(story, out, event);
    }
    if (!is_brace) {
        event_append_kind(out, event, style->colour);
    }
    start = story->style.graph ? start : out->len;
    text_add(out, is_brace && event->kind == EVENT_RETURN ? "} " : "");
    event_append_styled_description(out, story->trace, event, style);
    text_add(out, is_brace && event->kind == EVENT_CALL ? " {" : "");
    text_add(out, note);
    if (is_brace && event->kind == EVENT_RETURN) {
        text_add(out, "\n");
    } else {
        event_append_ending(out, start, event, style);
    }
}

static struct line *line_at(struct story *story, uint64_t number)
{
    return &story->recent[number % G_N_ELEMENTS(story->recent)];
}

/* Prints the loop's last turn, which has the latest values, after saying how much came before it. */
static void end_loop(struct story *story)
{
    const uint64_t shown = story->held_lines < story->period + LEAST_REPEATS ? story->held_lines : story->period;
    for (uint64_t number = story->lines - shown; number < story->lines; number++) {
        story->held_events -= line_at(story, number)->key.count;
    }
    if (story->held_events != 0) {
        colour_set(story->out, story->style.events.colour, COLOUR_DIM);
        text_add(story->out, "      ... ");
        text_counted(story->out, story->held_events, "more event");
        g_string_append_printf(story->out, " like the %zu line%s above (--raw shows them)", story->period,
                               story->period != 1 ? "s" : "");
        colour_set(story->out, story->style.events.colour, COLOUR_NONE);
        text_add(story->out, "\n");
    }
    for (uint64_t number = story->lines - shown; number < story->lines; number++) {
        text_bytes(story->out, line_at(story, number)->text->str, line_at(story, number)->text->len);
    }
    story->pattern_from = story->held_events != 0 ? story->lines : story->pattern_from;
    story->period = 0;
    story->held_lines = story->held_events = 0;
}

/* A line does not show the way through the library that the user's code called. */
static bool is_same_call(const struct stack *a, const struct stack *b)
{
    const uint32_t a_position = stack_user_position(a);
    const uint32_t b_position = stack_user_position(b);
    return a_position != 0 && b_position != 0 && a->depth - a_position == b->depth - b_position &&
           memcmp(a->frames + a_position, b->frames + b_position, (a->depth - a_position) * sizeof(void *)) == 0;
}

static bool same_key(const struct story *story, const struct line_key *a, const struct line_key *b)
{
    return a->thread == b->thread && a->object == b->object && a->kind == b->kind && a->offset == b->offset &&
           a->size == b->size && a->flags == b->flags && a->via == b->via &&
           (a->stack == b->stack || (!story->style.events.stacks && is_same_call(a->stack, b->stack)));
}

/* Whether a line follows from the two turns before it, in a loop of `period` lines. */
static bool follows(struct story *story, uint64_t number, size_t period)
{
    const struct line *first = line_at(story, number - 2 * period);
    const struct line *second = line_at(story, number - period);
    const struct line *third = line_at(story, number);
    return same_key(story, &second->key, &third->key) && same_key(story, &first->key, &second->key) &&
           event_samples_follow(&first->samples, &second->samples, &third->samples);
}

/* The length of a pattern that the latest lines have gone through three times with steady values, or 0. */
static size_t find_period(struct story *story)
{
    for (size_t period = 1; period <= LONGEST_PATTERN && 3 * period <= story->lines - story->pattern_from; period++) {
        size_t steady = 0;
        while (steady < period && follows(story, story->lines - 1 - steady, period)) {
            steady++;
        }
        if (steady == period) {
            return period;
        }
    }
    return 0;
}

static uint64_t patience(const struct story *story)
{
    return FIRST_PATIENCE + story->events / 16;
}

static const char *note_on(struct story *story, const struct fold *fold, uint64_t count)
{
    GString *note = g_string_truncate(story->note, 0);
    if (count > 1) {
        text_add(note, " (");
        text_unsigned(note, count);
        text_add(note, story->folds_pieces ? " pieces)" : fold->step_size != 0 ? " steps)" : " times)");
    }
    if (fold->stride != 0) {
        text_add(note, fold->stride > 0 ? " (+" : " (-");
        text_unsigned(note, (uint64_t)ABS(fold->stride));
        text_add(note, " each)");
    }
    return note->str;
}

static void tell_line(const struct fold *fold, const struct event *event, uint64_t count, void *context)
{
    struct story *story = context;
    struct line *line = line_at(story, story->lines);
    line->key = (struct line_key){event->stack, event->thread, event->object, event->kind, event->flags,
                                  event->via,   event->offset, event->size,   count};
    event_samples_init(&line->samples, event);
    if (story->period != 0 && (story->held_events >= patience(story) || !follows(story, story->lines, story->period))) {
        end_loop(story);
    }
    story->lines++;
    struct event_style style = story->style.events;
    style.every_value = fold->step_size != 0;
    append_line(story, g_string_truncate(line->text, 0), event, &style, note_on(story, fold, count));
    if (story->period != 0) {
        story->held_lines++;
        story->held_events += count;
    } else {
        text_bytes(story->out, line->text->str, line->text->len);
        story->period = find_period(story);
    }
}

static void end_folds(struct story *story)
{
    for (size_t i = 0; i < story->fold_count; i++) {
        fold_visit_lines(&story->folds[i], tell_line, story);
    }
    story->fold_count = 0;
}

static bool joins_routine_call(struct story *story, const struct event *event)
{
    if (!events_share_routine_call(&story->folds[0].event, event)) {
        return false;
    }
    for (size_t i = 0; i < story->fold_count; i++) {
        if (story->folds[i].event.object == event->object && story->folds[i].event.kind == event->kind) {
            return fold_add_piece(&story->folds[i], event);
        }
    }
    if (story->fold_count == MOST_FOLDS) {
        return false;
    }
    fold_start(&story->folds[story->fold_count++], event);
    return true;
}

void story_add(struct story *story, const struct event *event)
{
    if (story->style.raw || !fold_accepts(event)) {
        end_folds(story);
        end_loop(story);
        story->pattern_from = story->lines;
        append_line(story, story->out, event, &story->style.events, "");
        return;
    }
    story->events++;
    if (story->fold_count != 0 && story->folds[0].count < patience(story) &&
        (story->folds_pieces ? joins_routine_call(story, event)
                             : fold_add_repeat(&story->folds[0], event) || fold_add_step(&story->folds[0], event))) {
        return;
    }
    end_folds(story);
    story->folds_pieces = event_is_piecewise(event);
    fold_start(&story->folds[story->fold_count++], event);
}

void story_finish(struct story *story)
{
    end_folds(story);
    end_loop(story);
    for (size_t i = 0; i < MOST_FOLDS; i++) {
        fold_deinit(&story->folds[i]);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(story->recent); i++) {
        g_string_free(story->recent[i].text, TRUE);
    }
    g_string_free(story->note, TRUE);
    id_map_deinit(&story->depths, g_free);
    g_free(story);
}
