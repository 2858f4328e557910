#include "analysis/diff.h"

#include "analysis/mismatches.h"
#include "analysis/names.h"
#include "base/text.h"

/* Actors that differ only in their line numbers. */
struct family {
    GPtrArray *members[RUN_COUNT];
};

struct comparison {
    struct diff *diff;
    GHashTable *families;
    GHashTable *actors; /* of the run being read, by family and lines */
    bool with_reads;
    bool with_fields;
    GHashTable *untyped; /* the names of objects that have no type in some run */
};

typedef bool actor_test(const struct diff *diff, const struct actor *good, const struct actor *bad);

static void family_destroy(void *data)
{
    struct family *family = data;
    g_ptr_array_unref(family->members[RUN_GOOD]);
    g_ptr_array_unref(family->members[RUN_BAD]);
    g_free(family);
}

static void actor_destroy(void *data)
{
    g_free(((struct actor *)data)->subject);
    g_free(data);
}

static void choose_frames(struct actor *actor)
{
    const struct stack *stack = actor->example->stack;
    const struct frame *site = stack_user_frame(stack);
    const unsigned wanted = actor->kind == EVENT_SYSCALL || actor->kind == EVENT_RETURN ? ACTOR_MAX_FRAMES : 1;
    for (uint32_t i = 0; i < stack->depth && actor->frame_count < wanted; i++) {
        const struct frame *frame = stack->frames[i];
        if (actor->frame_count == 0 ? frame == site : !frame->in_system && frame->function != NULL) {
            actor->frames[actor->frame_count++] = frame;
        }
    }
}

static uint64_t place_of(const struct frame *frame)
{
    return frame->line != 0 ? frame->line : frame->offset;
}

static struct family *family_for(struct comparison *comparison, const char *key)
{
    struct family *family = g_hash_table_lookup(comparison->families, key);
    if (family == NULL) {
        family = g_new(struct family, 1);
        *family = (struct family){{g_ptr_array_new(), g_ptr_array_new()}};
        g_hash_table_insert(comparison->families, g_strdup(key), family);
    }
    return family;
}

/* `identity` is `subject` without what a rebuild may change. */
static void add_actor(struct comparison *comparison, enum run run, struct actor fresh, const char *subject,
                      const char *identity)
{
    choose_frames(&fresh);
    g_autoptr(GString) key = g_string_new(NULL);
    const char *failure = fresh.example->failure;
    g_string_printf(key, "%d %s\n%s", fresh.kind, identity, failure != NULL ? failure : "");
    for (unsigned i = 0; i < fresh.frame_count; i++) {
        const char *function = fresh.frames[i]->plain_name;
        g_string_append_printf(key, "\n%s", function != NULL ? function : "");
    }
    struct family *family = family_for(comparison, key->str);
    for (unsigned i = 0; i < fresh.frame_count; i++) {
        const struct frame *frame = fresh.frames[i];
        g_string_append_printf(key, "\n%s:%" G_GUINT64_FORMAT, frame->file != NULL ? frame->file : "", place_of(frame));
    }
    struct actor *actor = g_hash_table_lookup(comparison->actors, key->str);
    if (actor == NULL) {
        actor = g_memdup2(&fresh, sizeof fresh);
        actor->subject = g_strdup(subject);
        g_ptr_array_add(comparison->diff->actors[run], actor);
        g_ptr_array_add(family->members[run], actor);
        g_hash_table_insert(comparison->actors, g_strdup(key->str), actor);
    }
    actor->count += fresh.example->count;
}

static void add_access(struct comparison *comparison, enum run run, const struct tally_cell *cell, enum event_kind kind)
{
    const char *object = cell->fields->object;
    const bool with_fields = comparison->with_fields && !g_hash_table_contains(comparison->untyped, object);
    /* A block is named for the line that allocates it. */
    const char *colon = cell->class->origin == ORIGIN_ALLOC ? strrchr(object, ':') : NULL;
    g_autofree char *stem =
        colon != NULL && g_ascii_isdigit(colon[1]) ? g_strndup(object, (size_t)(colon - object)) : g_strdup(object);
    g_autoptr(GHashTable) shapes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (uint32_t i = 0; i < cell->fields->count; i++) {
        g_autoptr(GString) shape = g_string_new(NULL);
        field_append_shape(shape, with_fields ? cell->fields->fields[i].field->path : "");
        if (g_hash_table_add(shapes, g_strdup(shape->str))) {
            g_autofree char *subject = field_full_name(object, shape->str);
            g_autofree char *identity = field_full_name(stem, shape->str);
            add_actor(comparison, run, (struct actor){.kind = kind, .example = cell}, subject, identity);
        }
    }
}

static void add_cell(struct comparison *comparison, enum run run, const struct tally_cell *cell)
{
    if (cell->fields == NULL) {
        if (cell->kind != EVENT_MARK && (cell->kind != EVENT_RETURN || cell->failure != NULL)) {
            add_actor(comparison, run, (struct actor){.kind = cell->kind, .example = cell}, cell->name, cell->name);
        }
        return;
    }
    if (cell->kind != EVENT_READ) {
        add_access(comparison, run, cell, cell->kind == EVENT_UNSEEN ? EVENT_UNSEEN : EVENT_WRITE);
    }
    if (comparison->with_reads && (cell->kind == EVENT_READ || cell->kind == EVENT_UPDATE)) {
        add_access(comparison, run, cell, EVENT_READ);
    }
}

static bool same_build(const struct frame *good, const struct frame *bad)
{
    return good->build_id != NULL && g_strcmp0(good->build_id, bad->build_id) == 0;
}

/* Within one build a line is a line. Between builds any two might be the same. */
static bool may_be_same(const struct diff *diff, const struct actor *good, const struct actor *bad)
{
    (void)diff;
    for (unsigned i = 0; i < good->frame_count; i++) {
        const struct frame *first = good->frames[i];
        const struct frame *second = bad->frames[i];
        if (same_build(first, second) &&
            (place_of(first) != place_of(second) || g_strcmp0(first->file, second->file) != 0)) {
            return false;
        }
    }
    return true;
}

static char *source_of(const struct diff *diff, enum run run, const struct frame *frame)
{
    const char *text = trace_source_line(diff->tallies[run]->trace, frame, frame->line);
    return text == NULL ? NULL : g_strstrip(g_strdup(text));
}

static bool has_same_text(const struct diff *diff, const struct actor *good, const struct actor *bad)
{
    for (unsigned i = 0; i < good->frame_count; i++) {
        g_autofree char *first = source_of(diff, RUN_GOOD, good->frames[i]);
        g_autofree char *second = source_of(diff, RUN_BAD, bad->frames[i]);
        if (!same_build(good->frames[i], bad->frames[i]) && (first == NULL || g_strcmp0(first, second) != 0)) {
            return false;
        }
    }
    return true;
}

static bool has_same_lines(const struct diff *diff, const struct actor *good, const struct actor *bad)
{
    (void)diff;
    unsigned i = 0;
    while (i < good->frame_count && place_of(good->frames[i]) == place_of(bad->frames[i])) {
        i++;
    }
    return i == good->frame_count;
}

static bool has_same_lines_and_text(const struct diff *diff, const struct actor *good, const struct actor *bad)
{
    return has_same_lines(diff, good, bad) && has_same_text(diff, good, bad);
}

static int compare_places(const void *first, const void *second)
{
    const struct actor *a = *(struct actor *const *)first;
    const struct actor *b = *(struct actor *const *)second;
    for (unsigned i = 0; i < MIN(a->frame_count, b->frame_count); i++) {
        if (place_of(a->frames[i]) != place_of(b->frames[i])) {
            return place_of(a->frames[i]) < place_of(b->frames[i]) ? -1 : 1;
        }
    }
    return 0;
}

static void pair_by(const struct diff *diff, const struct family *family, actor_test *test)
{
    for (unsigned i = 0; i < family->members[RUN_GOOD]->len; i++) {
        struct actor *good = family->members[RUN_GOOD]->pdata[i];
        for (unsigned j = 0; good->match == NULL && j < family->members[RUN_BAD]->len; j++) {
            struct actor *bad = family->members[RUN_BAD]->pdata[j];
            if (bad->match == NULL && good->frame_count == bad->frame_count && may_be_same(diff, good, bad) &&
                test(diff, good, bad)) {
                good->match = bad;
                bad->match = good;
            }
        }
    }
}

static void pair_family(void *key, void *value, void *diff)
{
    (void)key;
    static actor_test *const surest_first[] = {has_same_lines_and_text, has_same_text, has_same_lines, may_be_same};
    struct family *family = value;
    g_ptr_array_sort(family->members[RUN_GOOD], compare_places);
    g_ptr_array_sort(family->members[RUN_BAD], compare_places);
    for (size_t i = 0; i < G_N_ELEMENTS(surest_first); i++) {
        pair_by(diff, family, surest_first[i]);
    }
}

static void choose_common_ground(struct comparison *comparison, const struct trace *good, const struct trace *bad)
{
    const uint32_t first = trace_summary(good)->config.options;
    const uint32_t second = trace_summary(bad)->config.options;
    const uint32_t readless = OPTION_WRITES | OPTION_CHANGES;
    comparison->with_reads = ((first & readless) != 0) == ((second & readless) != 0);
    comparison->with_fields = ((first | second) & OPTION_COUNT) == 0;
    const GPtrArray *classes[] = {trace_classes(good), trace_classes(bad)};
    for (size_t run = 0; run < RUN_COUNT; run++) {
        for (unsigned i = 0; i < classes[run]->len; i++) {
            const struct object_class *class = classes[run]->pdata[i];
            if (class->type == NULL) {
                g_hash_table_add(comparison->untyped, (void *)class->name);
            }
        }
    }
}

void diff_init(struct diff *diff, struct trace *good, struct trace *bad)
{
    *diff = (struct diff){.tallies = {tally_create(good, NULL), tally_create(bad, NULL)},
                          .notes = mismatches_between(good, bad)};
    g_autoptr(GHashTable) families = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, family_destroy);
    g_autoptr(GHashTable) actors = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) untyped = g_hash_table_new(g_str_hash, g_str_equal);
    struct comparison comparison = {.diff = diff, .families = families, .actors = actors, .untyped = untyped};
    choose_common_ground(&comparison, good, bad);
    for (enum run run = RUN_GOOD; run < RUN_COUNT; run++) {
        diff->actors[run] = g_ptr_array_new_with_free_func(actor_destroy);
        g_hash_table_remove_all(actors);
        for (unsigned i = 0; i < diff->tallies[run]->cells->len; i++) {
            add_cell(&comparison, run, diff->tallies[run]->cells->pdata[i]);
        }
    }
    g_hash_table_foreach(families, pair_family, diff);
    for (enum run run = RUN_GOOD; run < RUN_COUNT; run++) {
        for (unsigned i = 0; i < diff->actors[run]->len; i++) {
            diff->unmatched[run] += ((const struct actor *)diff->actors[run]->pdata[i])->match == NULL;
        }
    }
}

void diff_deinit(struct diff *diff)
{
    for (enum run run = RUN_GOOD; run < RUN_COUNT; run++) {
        g_ptr_array_unref(diff->actors[run]);
        tally_destroy(diff->tallies[run]);
    }
    g_ptr_array_unref(diff->notes);
}
