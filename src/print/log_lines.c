#include "print/log_lines.h"

#include "base/id_map.h"
#include "base/output.h"
#include "print/folding.h"
#include "print/progression.h"
#include "trace/model/string_routines.h"

enum {
    MOST_FOLDS = 4,      /* a copy between watched objects has a read and a write going at once */
    LONGEST_PATTERN = 8, /* lines in a loop that is folded */
    LEAST_REPEATS = 3,   /* fewer are printed as they are */
    DEEPEST_INDENT = 40,
    FIRST_FOLD_LIMIT = 100000, /* the limit of events for one line starts low, so that output starts at once */
};

/* What two lines must share to be iterations of one loop. Their values may differ by a constant step. */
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
    uint64_t locks; /* a hash of those that an access holds, or of what synchronises */
    uint64_t goroutine;
};

struct line {
    struct line_key key;
    struct event_samples samples;
    GString *text;
};

struct log_lines {
    struct trace *trace;
    struct log_style style;
    GString *out;
    struct id_map depths; /* a uint32_t by thread index */

    uint64_t events;
    uint64_t lines_made;
    struct fold folds[MOST_FOLDS];
    size_t fold_count;
    bool folds_pieces;
    GString *note;
    struct held_locks *locks; /* those of the events in the folds */

    /* A ring of the latest lines, and the loop that they are in, if `period` is not 0. */
    struct line recent[4 * LONGEST_PATTERN];
    uint64_t line_count;
    uint64_t pattern_from; /* no loop reaches back before this line */
    size_t period;
    uint64_t held_lines;
    uint64_t held_events;
};

struct log_lines *log_lines_create(struct trace *trace, const struct log_style *style, GString *out)
{
    struct log_lines *lines = g_new0(struct log_lines, 1);
    lines->trace = trace;
    lines->style = *style;
    lines->out = out;
    lines->note = g_string_new(NULL);
    for (size_t i = 0; i < MOST_FOLDS; i++) {
        fold_init(&lines->folds[i]);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(lines->recent); i++) {
        lines->recent[i].text = g_string_new(NULL);
    }
    return lines;
}

static uint32_t *depth_of(struct log_lines *lines, const struct thread *thread)
{
    uint32_t *depth = id_map_get(&lines->depths, thread->index);
    if (depth == NULL) {
        depth = g_new0(uint32_t, 1);
        id_map_put(&lines->depths, thread->index, depth);
    }
    return depth;
}

static void append_nesting(struct log_lines *lines, GString *out, const struct event *event)
{
    uint32_t *depth = depth_of(lines, event->thread);
    *depth -= event->kind == EVENT_RETURN && *depth != 0;
    const size_t indent = 2 * (size_t)MIN(*depth, DEEPEST_INDENT);
    memset(text_extend(out, indent), ' ', indent);
    *depth += event->kind == EVENT_CALL;
}

void log_lines_pass_over(struct log_lines *lines, const struct event *event)
{
    if (lines->style.graph && (event->kind == EVENT_CALL || event->kind == EVENT_RETURN)) {
        append_nesting(lines, g_string_truncate(lines->note, 0), event);
    }
}

static void append_line(struct log_lines *lines, GString *out, const struct event *event,
                        const struct event_style *style, const char *note)
{
    const bool is_brace = lines->style.graph && (event->kind == EVENT_CALL || event->kind == EVENT_RETURN);
    event_append_heading(out, lines->trace, event, style->colour);
    size_t start = out->len;
    if (lines->style.graph) {
        append_nesting(lines, out, event);
    }
    if (!is_brace) {
        event_append_kind(out, event, style->colour);
    }
    start = lines->style.graph ? start : out->len;
    text_add(out, is_brace && event->kind == EVENT_RETURN ? "} " : "");
    event_append_styled_description(out, lines->trace, event, style);
    text_add(out, is_brace && event->kind == EVENT_CALL ? " {" : "");
    text_add(out, note);
    if (is_brace && event->kind == EVENT_RETURN) {
        text_add(out, "\n");
    } else {
        event_append_ending(out, start, event, style);
    }
}

bool log_lines_are_full(const struct log_lines *lines)
{
    return lines->style.most != 0 && lines->lines_made >= lines->style.most;
}

/* Counts a line, and says whether it is to be appended. */
static bool takes_line(struct log_lines *lines)
{
    const bool takes = lines->lines_made >= lines->style.skipped && !log_lines_are_full(lines);
    lines->lines_made++;
    return takes;
}

static void append_made_line(struct log_lines *lines, const struct line *line)
{
    if (takes_line(lines)) {
        text_bytes(lines->out, line->text->str, line->text->len);
    }
}

static struct line *line_at(struct log_lines *lines, uint64_t number)
{
    return &lines->recent[number % G_N_ELEMENTS(lines->recent)];
}

/* Prints how many events were left out, and then the loop's last iteration, which has the latest values. */
static void end_loop(struct log_lines *lines)
{
    const uint64_t shown = lines->held_lines < lines->period + LEAST_REPEATS ? lines->held_lines : lines->period;
    for (uint64_t number = lines->line_count - shown; number < lines->line_count; number++) {
        lines->held_events -= line_at(lines, number)->key.count;
    }
    if (lines->held_events != 0 && takes_line(lines)) {
        colour_set(lines->out, lines->style.events.colour, COLOUR_DIM);
        text_add(lines->out, "      ... ");
        text_counted(lines->out, lines->held_events, "more event");
        g_string_append_printf(lines->out, " like the %zu line%s above (--raw shows them)", lines->period,
                               lines->period != 1 ? "s" : "");
        colour_set(lines->out, lines->style.events.colour, COLOUR_NONE);
        text_add(lines->out, "\n");
    }
    for (uint64_t number = lines->line_count - shown; number < lines->line_count; number++) {
        append_made_line(lines, line_at(lines, number));
    }
    lines->pattern_from = lines->held_events != 0 ? lines->line_count : lines->pattern_from;
    lines->period = 0;
    lines->held_lines = lines->held_events = 0;
}

/* Whether two stacks agree from the user's frame outwards. A line does not show the frames inside a library. */
static bool is_same_call(const struct stack *a, const struct stack *b)
{
    const uint32_t a_position = stack_user_position(a);
    const uint32_t b_position = stack_user_position(b);
    return a_position != 0 && b_position != 0 && a->depth - a_position == b->depth - b_position &&
           memcmp(a->frames + a_position, b->frames + b_position, (a->depth - a_position) * sizeof(void *)) == 0;
}

static bool same_key(const struct log_lines *lines, const struct line_key *a, const struct line_key *b)
{
    return a->thread == b->thread && a->goroutine == b->goroutine && a->object == b->object && a->kind == b->kind &&
           a->offset == b->offset && a->size == b->size && a->flags == b->flags && a->via == b->via &&
           a->locks == b->locks &&
           (a->stack == b->stack || (!lines->style.events.stacks && is_same_call(a->stack, b->stack)));
}

/* Whether a line follows from the two iterations before it, in a loop of `period` lines. */
static bool follows(struct log_lines *lines, uint64_t number, size_t period)
{
    const struct line *first = line_at(lines, number - 2 * period);
    const struct line *second = line_at(lines, number - period);
    const struct line *third = line_at(lines, number);
    return same_key(lines, &second->key, &third->key) && same_key(lines, &first->key, &second->key) &&
           event_samples_follow(&first->samples, &second->samples, &third->samples);
}

/* The length of a pattern that the latest lines have gone through three times with steady values, or 0. */
static size_t find_period(struct log_lines *lines)
{
    for (size_t period = 1; period <= LONGEST_PATTERN && 3 * period <= lines->line_count - lines->pattern_from;
         period++) {
        size_t steady = 0;
        while (steady < period && follows(lines, lines->line_count - 1 - steady, period)) {
            steady++;
        }
        if (steady == period) {
            return period;
        }
    }
    return 0;
}

static uint64_t fold_limit(const struct log_lines *lines)
{
    return FIRST_FOLD_LIMIT + lines->events / 16;
}

static const char *note_on(struct log_lines *lines, const struct fold *fold, uint64_t count)
{
    GString *note = g_string_truncate(lines->note, 0);
    if (fold != NULL && count > 1) {
        text_add(note, " (");
        text_unsigned(note, count);
        text_add(note, lines->folds_pieces ? " pieces)" : fold->step_size != 0 ? " steps)" : " times)");
    }
    if (fold != NULL && fold->stride != 0) {
        text_add(note, fold->stride > 0 ? " (+" : " (-");
        text_unsigned(note, (uint64_t)ABS(fold->stride));
        text_add(note, " each)");
    }
    return note->str;
}

/* `fold` is NULL for an EVENT_SYNC. */
static void print_line(const struct fold *fold, const struct event *event, uint64_t count, void *context)
{
    struct log_lines *lines = context;
    struct line *line = line_at(lines, lines->line_count);
    const uint64_t locks = held_locks_hash(fold == NULL ? &(struct held_locks){1, event->sync} : event->locks);
    line->key = (struct line_key){event->stack,  event->thread, event->object, event->kind, event->flags,    event->via,
                                  event->offset, event->size,   count,         locks,       event->goroutine};
    event_samples_init(&line->samples, event);
    if (lines->period != 0 &&
        (lines->held_events >= fold_limit(lines) || !follows(lines, lines->line_count, lines->period))) {
        end_loop(lines);
    }
    lines->line_count++;
    struct event_style style = lines->style.events;
    style.every_value = fold != NULL && fold->step_size != 0;
    append_line(lines, g_string_truncate(line->text, 0), event, &style, note_on(lines, fold, count));
    if (lines->period != 0) {
        lines->held_lines++;
        lines->held_events += count;
    } else {
        append_made_line(lines, line);
        lines->period = find_period(lines);
    }
}

static void end_folds(struct log_lines *lines)
{
    for (size_t i = 0; i < lines->fold_count; i++) {
        fold_visit_lines(&lines->folds[i], print_line, lines);
    }
    lines->fold_count = 0;
}

static void start_fold(struct log_lines *lines, const struct event *event)
{
    struct fold *fold = &lines->folds[lines->fold_count++];
    fold_start(fold, event);
    fold->event.locks = lines->locks;
}

static bool joins_routine_call(struct log_lines *lines, const struct event *event)
{
    if (!events_share_routine_call(&lines->folds[0].event, event)) {
        return false;
    }
    for (size_t i = 0; i < lines->fold_count; i++) {
        const struct event *whole = &lines->folds[i].event;
        if (whole->object == event->object && whole->kind == event->kind &&
            ((whole->flags ^ event->flags) & EVENT_OUTSIDE) == 0) {
            return fold_add_piece(&lines->folds[i], event);
        }
    }
    if (lines->fold_count == MOST_FOLDS) {
        return false;
    }
    start_fold(lines, event);
    return true;
}

void log_lines_add(struct log_lines *lines, const struct event *event)
{
    if (!lines->style.raw && event->kind == EVENT_SYNC) {
        end_folds(lines);
        print_line(NULL, event, 1, lines);
        return;
    }
    if (lines->style.raw || !fold_accepts(event)) {
        end_folds(lines);
        end_loop(lines);
        lines->pattern_from = lines->line_count;
        if (takes_line(lines)) {
            append_line(lines, lines->out, event, &lines->style.events, "");
        } else {
            log_lines_pass_over(lines, event);
        }
        return;
    }
    lines->events++;
    if (held_locks_hash(event->locks) != held_locks_hash(lines->locks)) {
        end_folds(lines);
        g_free(lines->locks);
        lines->locks = held_locks_copy(event->locks);
    }
    if (lines->fold_count != 0 && lines->folds[0].count < fold_limit(lines) &&
        (lines->folds_pieces ? joins_routine_call(lines, event)
                             : fold_add_repeat(&lines->folds[0], event) || fold_add_step(&lines->folds[0], event))) {
        return;
    }
    end_folds(lines);
    lines->folds_pieces = event_is_piecewise(event);
    start_fold(lines, event);
}

uint64_t log_lines_finish(struct log_lines *lines)
{
    end_folds(lines);
    end_loop(lines);
    for (size_t i = 0; i < MOST_FOLDS; i++) {
        fold_deinit(&lines->folds[i]);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(lines->recent); i++) {
        g_string_free(lines->recent[i].text, TRUE);
    }
    g_string_free(lines->note, TRUE);
    g_free(lines->locks);
    id_map_deinit(&lines->depths, g_free);
    const uint64_t made = lines->lines_made;
    g_free(lines);
    return made;
}
