#include "trace/model/field_patterns.h"

#include "base/c_literal.h"
#include "base/wildcard.h"

/* Where the subscripts that end at `end` open, or `end` if none do. */
static const char *last_subscripts(const char *name, const char *end)
{
    int depth = 0;
    for (const char *at = end; at != name && (depth != 0 || at == end);) {
        at--;
        depth += (*at == ']' || *at == ')') - (*at == '[' || *at == '(');
        if (depth == 0 && at != name && at + 1 != end) {
            return at;
        }
    }
    return end;
}

/* A row such as grid[1] is an array too, but its own indices follow the subscript and do not replace it. */
static const char *slice_stem_end(const char *name, const struct type *slice)
{
    const char *last_group = name + strlen(name);
    while (last_group != name && strchr("])", last_group[-1]) == NULL) {
        last_group--;
    }
    const char *suffix = strrchr(name, '@');
    const char *slash = strrchr(last_group, '/');
    const char *end = suffix != NULL                               ? suffix
                      : slash != NULL && g_ascii_isdigit(slash[1]) ? slash
                                                                   : name + strlen(name);
    while (end != name && end[-1] == ' ') {
        end--;
    }
    const char *opening = last_subscripts(name, end);
    if (opening == end || name[0] == '*') {
        return end;
    }
    const size_t length = (size_t)(end - opening);
    /* A column such as m(1:3,2) has fewer dimensions than its array, so its indices alone would mislead. */
    if (memchr(opening, ',', length) != NULL && type_rank(slice) == 1) {
        return end;
    }
    const bool is_range = memchr(opening, ':', length) != NULL || g_strstr_len(opening, (gssize)length, "..") != NULL;
    char *number_end = NULL;
    const int64_t number = g_ascii_strtoll(opening + 1, &number_end, 0);
    const bool starts_it = *end != '\0' && (number_end + 1 != end || number == slice->first_index || suffix != NULL);
    return is_range || starts_it ? opening : end;
}

struct name_stem object_stem(const struct object *object)
{
    const struct type *type = object->class->type;
    const char *start = object->name;
    const bool is_slice = type != NULL && type->role == ROLE_SLICE;
    const char *end = is_slice ? slice_stem_end(start, type) : start + strlen(start);
    const char *slash = type != NULL && type->kind == TYPE_ARRAY && !is_slice ? strrchr(start, '/') : NULL;
    if (slash != NULL && g_ascii_isdigit(slash[1]) && strpbrk(slash, ":.[") == NULL &&
        !object_is_array_of_type(object)) {
        end = slash;
    }
    /* In an allocation site's name, a star is a glob. */
    if (start[0] == '*' && object->class->origin != ORIGIN_ALLOC && (is_slice || object_is_array_of_type(object))) {
        if (strpbrk(start + 1, is_slice ? "(*" : "(*/") != NULL) {
            return (struct name_stem){start, strlen(start)};
        }
        start++;
    }
    return (struct name_stem){start, (size_t)(MAX(end, start) - start)};
}

char *path_normalise(const struct object *object, const char *path)
{
    const bool ignores_case = object_ignores_case(object);
    GString *out = g_string_new(NULL);
    unsigned depth = 0;
    for (const char *at = path; *at != '\0'; at++) {
        depth += *at == '(' || *at == '[';
        if (*at == '%' || g_str_has_prefix(at, "->")) {
            g_string_append_c(out, '.');
            at += *at == '-';
        } else if (*at == '(' || *at == ')') {
            g_string_append_c(out, *at == '(' ? '[' : ']');
        } else if (*at == ',' && depth != 0) {
            g_string_append(out, "][");
        } else if (g_str_has_prefix(at, "__") && g_ascii_isdigit(at[2]) && (at == path || at[-1] == '.')) {
            at++;
        } else if (*at == ':' && depth != 0 && g_str_has_suffix(out->str, "[") && strchr(",)]", at[1]) != NULL) {
            g_string_append_c(out, '*');
        } else if (*at != ' ') {
            g_string_append_c(out, ignores_case ? g_ascii_tolower(*at) : *at);
        }
        depth -= depth != 0 && (*at == ')' || *at == ']');
    }
    return g_string_free(out, FALSE);
}

static char *path_after(const struct object *object, const char *text, const char *name, size_t length)
{
    g_autofree char *copy = g_strndup(name, length);
    g_autofree char *prefix = path_normalise(object, copy);
    if (prefix[0] == '\0' || !g_str_has_prefix(text, prefix)) {
        return NULL;
    }
    const char *rest = text + strlen(prefix);
    char *end = NULL;
    if (rest[0] == '#' && g_ascii_strtoull(rest + 1, &end, 10) == object->id) {
        rest = end;
    }
    return strchr(".[+", rest[0]) != NULL ? g_strdup(rest) : NULL;
}

char *object_path_in(const struct object *object, const char *text)
{
    g_autofree char *typed = path_normalise(object, text);
    const char *name = object->name;
    char *path = path_after(object, typed, name, strlen(name));
    if (path == NULL && name[0] == '*' && g_str_has_prefix(text, name + 1) &&
        g_str_has_prefix(text + strlen(name + 1), "->")) {
        path = path_after(object, typed, name + 1, strlen(name + 1));
    }
    if (path == NULL) {
        const struct name_stem stem = object_stem(object);
        path = path_after(object, typed, stem.text, stem.length);
        if (path != NULL && path[0] != '[') {
            g_clear_pointer(&path, g_free);
        }
    }
    return path;
}

const char *path_find_range(const char *path, uint32_t *offset, uint32_t *size)
{
    const char *plus = strrchr(path, '+');
    const char *at = plus != NULL ? plus + 1 : NULL;
    uint64_t start = 0;
    uint64_t length = 1;
    if (at == NULL || c_literal_u64(&at, &start) != NULL) {
        return NULL;
    }
    if (*at == '/') {
        at++;
        length = c_literal_u64(&at, &length) == NULL ? length : 0;
    }
    *offset = (uint32_t)start;
    *size = (uint32_t)length;
    return *at == '\0' && length != 0 && start <= UINT32_MAX && length <= UINT32_MAX ? plus : NULL;
}

static bool read_index(const char **at, int64_t *index)
{
    const bool is_negative = **at == '-';
    uint64_t magnitude = 0;
    *at += is_negative;
    if (c_literal_u64(at, &magnitude) != NULL || magnitude > INT64_MAX) {
        return false;
    }
    *index = is_negative ? -(int64_t)magnitude : (int64_t)magnitude;
    return true;
}

const char *path_read_subscript(const char *text, int64_t *first, int64_t *last)
{
    const size_t length = strcspn(text, ".:]");
    g_autofree char *start = g_strndup(text, length);
    const char *at = start + 1;
    if (start[0] != '[' || !read_index(&at, first) || *at != '\0') {
        return NULL;
    }
    *last = *first;
    const size_t dots = g_str_has_prefix(text + length, "..") ? 2 : text[length] == ':';
    at = text + length + dots;
    return (dots == 0 || read_index(&at, last)) && *last >= *first && *at == ']' ? at + 1 : NULL;
}

/* Whether `path` is the field that `pattern`, a path or a glob, names, or lies inside it. */
static bool is_within(const char *path, const char *pattern)
{
    const size_t length = strlen(pattern);
    if (length == 0 || (strncmp(path, pattern, length) == 0 && path_part_ends(path[length]))) {
        return true;
    }
    if (strpbrk(pattern, "*?") == NULL) {
        return false;
    }
    g_autofree char *outer = g_strdup(path);
    for (size_t end = strlen(outer); end != 0; end--) {
        if (path_part_ends(path[end])) {
            outer[end] = '\0';
            if (wildcard_matches(pattern, outer)) {
                return true;
            }
        }
    }
    return false;
}

static bool touches_range(const struct leaf *leaf, const struct event *event, uint64_t offset, uint64_t size,
                          bool must_change)
{
    const uint64_t start = MAX(offset, MAX(leaf->offset, event->offset));
    const uint64_t end = MIN(offset + size, (uint64_t)MIN(leaf->offset + leaf->size, event->offset + event->size));
    return start < end && (!must_change || event_changes_leaf(event, &(struct leaf){.offset = (uint32_t)start,
                                                                                    .size = (uint32_t)(end - start)}));
}

/* For a subscript after a leaf that is an array. */
static bool touches_elements(const struct leaf *leaf, const struct event *event, const char *subscript,
                             bool must_change)
{
    int64_t first = 0;
    int64_t last = 0;
    const char *end = path_read_subscript(subscript, &first, &last);
    if (end == NULL) {
        return strcmp(subscript, "[*]") == 0 && (!must_change || event_changes_leaf(event, leaf));
    }
    const uint64_t skipped = (uint64_t)first - (uint64_t)leaf->type->first_index;
    return *end == '\0' && skipped < leaf->size &&
           touches_range(leaf, event, leaf->offset + skipped, MIN((uint64_t)last - (uint64_t)first, leaf->size) + 1,
                         must_change);
}

/* The pattern with each range, such as [1:3], replaced by the path's own index there if the range includes that. */
static char *narrow_ranges(const char *pattern, const char *path)
{
    GString *out = g_string_new(NULL);
    while (*pattern != '\0') {
        int64_t first = 0;
        int64_t last = 0;
        int64_t index = 0;
        const char *own = *pattern == '[' && path != NULL ? strchr(path, '[') : NULL;
        path = *pattern != '[' ? path : own != NULL ? path_read_subscript(own, &index, &index) : NULL;
        const char *end = own != NULL && path != NULL ? path_read_subscript(pattern, &first, &last) : NULL;
        if (end != NULL && index >= first && index <= last) {
            g_string_append_len(out, own, path - own);
            pattern = end;
        } else {
            g_string_append_c(out, *pattern++);
        }
    }
    return g_string_free(out, FALSE);
}

/* `path` is the leaf's. Both it and the pattern are normalised. */
static bool matches_leaf(const struct leaf *leaf, const char *path, const struct event *event, const char *pattern,
                         bool must_change)
{
    const bool has_ranges = strchr(pattern, ':') != NULL || strstr(pattern, "..") != NULL;
    g_autofree char *narrowed = has_ranges ? narrow_ranges(pattern, path) : NULL;
    pattern = has_ranges ? narrowed : pattern;
    pattern += pattern[0] == '.';
    const size_t length = strlen(path);
    const bool starts_alike = strncmp(pattern, path, length) == 0;
    uint32_t offset = 0;
    uint32_t size = 0;
    const char *range = path_find_range(pattern, &offset, &size);
    if (range != NULL) {
        return (range == pattern || (starts_alike && range == pattern + length)) &&
               touches_range(leaf, event, (uint64_t)offset + (range == pattern ? 0 : leaf->offset), size, must_change);
    }
    if (leaf->type != NULL && leaf->type->kind == TYPE_ARRAY && starts_alike && pattern[length] == '[') {
        return touches_elements(leaf, event, pattern + length, must_change);
    }
    return is_within(path, pattern) && (!must_change || event_changes_leaf(event, leaf));
}

struct field_search {
    const struct event *event;
    GPtrArray *patterns; /* normalised, each also without the object's name */
    bool must_change;
};

static GPtrArray *patterns_for(const struct object *object, const char *const *typed)
{
    GPtrArray *patterns = g_ptr_array_new_with_free_func(g_free);
    for (; *typed != NULL; typed++) {
        char *rest = object_path_in(object, *typed);
        if (rest == NULL && object->name[0] == '*') {
            g_autofree char *starred = g_strconcat("*", *typed, NULL);
            rest = object_path_in(object, starred);
        }
        if (rest != NULL) {
            g_ptr_array_add(patterns, rest);
        }
        if (**typed != '\0') {
            g_ptr_array_add(patterns, path_normalise(object, *typed));
        }
    }
    return patterns;
}

static bool is_other_field(const struct leaf *leaf, void *context)
{
    const struct field_search *search = context;
    const struct object *object = search->event->object;
    const bool is_normal =
        !object_ignores_case(object) && strpbrk(leaf->path, "( ") == NULL && strstr(leaf->path, "__") == NULL;
    g_autofree char *normalised = is_normal ? NULL : path_normalise(object, leaf->path);
    const char *path = is_normal ? leaf->path : normalised;
    const char *member = path[0] == '[' && object_is_run(object) ? strchr(path, '.') : NULL;
    for (guint i = 0; i < search->patterns->len; i++) {
        const char *pattern = search->patterns->pdata[i];
        if (matches_leaf(leaf, path, search->event, pattern, search->must_change) ||
            (member != NULL && matches_leaf(leaf, member + 1, search->event, pattern, search->must_change))) {
            return false;
        }
    }
    return true;
}

bool leaf_is_in_fields(const struct leaf *leaf, const struct event *event, const char *const *patterns)
{
    g_autoptr(GPtrArray) normalised = patterns_for(event->object, patterns);
    return !is_other_field(leaf, &(struct field_search){event, normalised, false});
}

void field_matcher_deinit(struct field_matcher *matcher)
{
    g_clear_pointer(&matcher->normalised, g_ptr_array_unref);
}

bool event_touches_fields(const struct event *event, struct field_matcher *matcher, bool must_change)
{
    const struct object *object = event->object;
    if (matcher->object != object) {
        field_matcher_deinit(matcher);
        matcher->object = object;
        matcher->normalised = patterns_for(object, matcher->patterns);
    }
    struct field_search search = {event, matcher->normalised, must_change};
    struct leaf_query query = {.object = object, .offset = event->offset, .size = event->size, .choice = LEAVES_ALL};
    if (!leaves_visit(&query, is_other_field, &search)) {
        return true;
    }
    query.view = VIEW_PLAIN;
    return !leaves_visit(&query, is_other_field, &search) ||
           !is_other_field(&(struct leaf){.path = "", .size = object->size}, &search);
}
