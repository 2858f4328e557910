#include "cli/filter_typos.h"

#include "analysis/names.h"
#include "analysis/region.h"
#include "base/output.h"
#include "symbols/suggestions.h"
#include "trace/model/field_patterns.h"

static void check_function(const struct trace *trace, const char *pattern)
{
    const GPtrArray *frames = trace_frames(trace);
    for (guint i = 0; i < frames->len; i++) {
        if (frame_is_function(frames->pdata[i], pattern)) {
            return;
        }
    }
    struct suggestions suggestions;
    suggestions_init(&suggestions, pattern);
    for (guint i = 0; i < frames->len; i++) {
        const struct frame *frame = frames->pdata[i];
        if (frame->plain_name != NULL) {
            suggestions_offer(&suggestions, frame->plain_name);
        }
    }
    g_autoptr(GString) advice = g_string_new(NULL);
    suggestions_append(&suggestions, advice);
    complain("warning: no call stack in the trace has the function '%s'%s", pattern, advice->str);
    suggestions_deinit(&suggestions);
}

static void refuse_file(const GPtrArray *frames, const char *file)
{
    enum { MOST_LISTED = 8 };
    g_autofree char *name = g_path_get_basename(file);
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    struct suggestions suggestions;
    suggestions_init(&suggestions, name);
    for (guint i = 0; i < frames->len; i++) {
        const struct frame *frame = frames->pdata[i];
        if (frame->file == NULL) {
            continue;
        }
        suggestions_offer_as(&suggestions, frame->file, strchr(file, '/') != NULL ? frame->path : frame->file);
        if (!frame->in_system && !g_ptr_array_find_with_equal_func(own, frame->file, g_str_equal, NULL)) {
            g_ptr_array_add(own, (char *)frame->file);
        }
    }
    g_autoptr(GString) advice = g_string_new(NULL);
    suggestions_append(&suggestions, advice);
    if (advice->len == 0) {
        text_add(advice, own->len != 0 ? "; the program's files in it are "
                                       : "; the trace has no source lines of the program, because it has no events or "
                                         "the program has no debug info");
        name_list_append(advice, own, MOST_LISTED);
    }
    complain("no call stack in the trace has the file '%s'%s", file, advice->str);
    suggestions_deinit(&suggestions);
}

/* `before` and `after` are the nearest frames on either side, of which one may be NULL. */
static void refuse_lines(const struct source_lines *lines, const struct frame *before, const struct frame *after)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, lines->first != lines->last ? "%s:%u-%u" : "%s:%u", lines->file, lines->first, lines->last);
    const char *lead = "; did you mean ";
    for (unsigned i = 0; i < 2; i++) {
        const struct frame *near = i == 0 ? before : after;
        if (near != NULL) {
            g_string_append_printf(text, "%s'%s:%u'", lead, near->file, near->line);
            lead = " or ";
        }
    }
    complain("no call stack in the trace has %s?", text->str);
}

static bool check_lines(const struct trace *trace, const struct source_lines *lines)
{
    const GPtrArray *frames = trace_frames(trace);
    const struct frame *before = NULL;
    const struct frame *after = NULL;
    for (guint i = 0; i < frames->len; i++) {
        const struct frame *frame = frames->pdata[i];
        if (frame_is_in_lines(frame, lines)) {
            return true;
        }
        if (frame->line == 0 || !frame_is_in_file(frame, lines->file)) {
            continue;
        }
        if (frame->line < lines->first) {
            before = before == NULL || frame->line > before->line ? frame : before;
        } else {
            after = after == NULL || frame->line < after->line ? frame : after;
        }
    }
    if (before != NULL || after != NULL) {
        refuse_lines(lines, before, after);
    } else {
        refuse_file(frames, lines->file);
    }
    return false;
}

/* Why objects lack a field. If the field starts with an object's name, only that object's reason helps. */
typedef struct {
    GError *of_named;
    GError *of_others;
} field_problems;

static void problems_deinit(field_problems *problems)
{
    g_clear_error(&problems->of_named);
    g_clear_error(&problems->of_others);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(field_problems, problems_deinit)

/* What follows the object's name in the field, or NULL if it does not start with that name. Free it. */
static char *path_after_name(const struct object *object, const char *field)
{
    g_autofree char *starred = g_strconcat("*", field, NULL);
    char *path = object_path_in(object, field);
    return path == NULL && object->name[0] == '*' ? object_path_in(object, starred) : path;
}

static bool has_field(const struct object *object, const char *field, struct region *region, field_problems *problems)
{
    g_autofree char *rest = path_after_name(object, field);
    g_autofree char *whole = g_strconcat(strchr("%+", field[0]) != NULL ? "" : path_separator(field), field, NULL);
    g_autofree char *member = g_strconcat(".", field, NULL);
    return region_try(region, object, rest ?: whole, rest != NULL ? &problems->of_named : &problems->of_others) ||
           region_resolve(region, object, member, NULL);
}

/* Whether the filter would keep an access to all of the object. Only the ends of a large object are tried, since what
 * lies between them is almost always more elements of an array. */
static bool glob_matches_field(const struct object *object, const char *glob)
{
    enum { END_SIZE = 1 << 16 };
    const uint32_t size = MIN(object->size, END_SIZE);
    struct field_matcher matcher = {.patterns = (const char *const[]){glob, NULL}};
    const struct event start = {.object = object, .size = size};
    const struct event end = {.object = object, .offset = object->size - size, .size = size};
    const bool matches = event_touches_fields(&start, &matcher, false) || event_touches_fields(&end, &matcher, false);
    field_matcher_deinit(&matcher);
    return matches;
}

/* A filter takes some spellings that region_resolve does not. */
static bool selects_any_event(struct trace *trace, const struct event_filter *filter, const char *field)
{
    const struct event_filter alone = {.objects = filter->objects, .fields = (const char *const[]){field, NULL}};
    struct event_reader *reader = event_reader_create(trace, &alone);
    const bool selects = event_reader_next(reader) != NULL;
    event_reader_destroy(reader);
    return selects;
}

/* `largest` is the size of the largest object that the field lies beyond, or 0. */
static void refuse_field(const struct trace *trace, const char *field, uint32_t largest, const GError *problem)
{
    const size_t id_start = strcspn(field, "#");
    const bool has_id = field[id_start] != '\0';
    g_autofree char *name =
        has_id ? g_strndup(field, id_start + 1 + strspn(field + id_start + 1, G_CSET_DIGITS)) : NULL;
    if (has_id && object_first_named(trace, name) == NULL) {
        complain("--field %s: the trace has no object '%s'", field, name);
    } else if (largest != 0) {
        complain("--field %s: that is beyond the end of every object; the largest has %u bytes", field, largest);
    } else {
        complain("--field %s: %s", field, problem->message);
    }
}

static bool check_field(struct trace *trace, const struct event_filter *filter, const char *field)
{
    g_auto(field_problems) problems = {0};
    g_autoptr(GHashTable) lacking = g_hash_table_new(NULL, NULL);
    uint32_t largest = 0;
    const bool has_id = strchr(field, '#') != NULL;
    const GPtrArray *objects = trace_objects(trace);
    for (guint i = 0; i < objects->len; i++) {
        const struct object *object = objects->pdata[i];
        struct region region;
        if (!event_filter_has_object(filter, object) ||
            (!has_id && GPOINTER_TO_UINT(g_hash_table_lookup(lacking, object->class)) > object->size)) {
            continue;
        }
        g_hash_table_insert(lacking, (void *)object->class, GUINT_TO_POINTER(object->size + 1));
        if (strpbrk(field, "*?") != NULL && glob_matches_field(object, field)) {
            return true;
        }
        if (!has_field(object, field, &region, &problems)) {
            continue;
        }
        if (region.type == NULL && region.offset >= object->size) {
            largest = MAX(largest, object->size);
            continue;
        }
        const struct object *other =
            region.type != NULL && region.size != OBJECT_MAX_SIZE ? find_untyped_lookalike(trace, object) : NULL;
        if (other != NULL && event_filter_has_object(filter, other)) {
            complain("warning: --field %s leaves out blocks that have no type, such as %s#%u; give them one with --as, "
                     "or name bytes as +OFFSET/SIZE",
                     field, other->name, other->id);
        }
        return true;
    }
    const GError *problem = problems.of_named ?: problems.of_others;
    if ((largest == 0 && problem == NULL) || selects_any_event(trace, filter, field)) {
        return true;
    }
    refuse_field(trace, field, largest, problem);
    return false;
}

/* Warns of a filter that asks for what was not recorded, since an empty result would suggest that it never happened. */
static void check_mode(const struct trace *trace, const struct event_filter *filter)
{
    const uint32_t options = trace_summary(trace)->config.options;
    if (filter->changes && options & OPTION_NO_VALUES && !(options & OPTION_CHANGES)) {
        complain("warning: this trace was recorded with --no-values, so every write passes --changes");
    }
    if (filter->kinds >> EVENT_READ & 1 && options & (OPTION_WRITES | OPTION_CHANGES)) {
        complain("warning: this trace was recorded with %s, so it has no reads for --kind to select",
                 options & OPTION_CHANGES ? "--changes" : "--writes");
    }
    if ((filter->functions != NULL || filter->lines != NULL) && options & OPTION_COUNT) {
        complain("warning: this trace was recorded with --count, which keeps no callers, so --%s can match only the "
                 "code that made each access",
                 filter->functions != NULL ? "function" : "line");
    }
}

bool filter_check_typos(struct trace *trace, const struct event_filter *filter)
{
    bool fine = true;
    for (const char *const *function = filter->functions; function != NULL && *function != NULL; function++) {
        check_function(trace, *function);
    }
    const struct source_lines *const lists[] = {filter->function_lines, filter->lines};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        for (const struct source_lines *lines = lists[i]; lines != NULL && lines->file != NULL; lines++) {
            fine = check_lines(trace, lines) && fine;
        }
    }
    for (const char *const *field = filter->fields; field != NULL && *field != NULL; field++) {
        fine = check_field(trace, filter, *field) && fine;
    }
    check_mode(trace, filter);
    return fine;
}
