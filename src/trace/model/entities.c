#include "trace/model/entities.h"

#include "base/wildcard.h"
#include "symbols/go_names.h"
#include "trace/model/field_patterns.h"

const struct frame *stack_frame_outside_libc(const struct stack *stack)
{
    for (uint32_t i = 0; i < stack->depth; i++) {
        if (!stack->frames[i]->in_libc) {
            return stack->frames[i];
        }
    }
    return NULL;
}

/* Whether the frame is _start, which lies in the program but is not the user's code. In a stripped program it is
 * recognised by its call of __libc_start_main. */
static bool is_entry_point(const struct stack *stack, uint32_t position)
{
    const char *function = stack->frames[position]->function;
    const char *callee = position != 0 ? stack->frames[position - 1]->function : NULL;
    return function != NULL ? strcmp(function, "_start") == 0
                            : callee != NULL && g_str_has_prefix(callee, "__libc_start_main");
}

const struct frame *stack_own_frame(const struct stack *stack)
{
    for (uint32_t i = 0; i < stack->depth; i++) {
        if (!stack->frames[i]->in_system && !is_entry_point(stack, i)) {
            return stack->frames[i];
        }
    }
    return NULL;
}

const struct frame *stack_user_frame(const struct stack *stack)
{
    const struct frame *own = stack_own_frame(stack);
    if (own != NULL) {
        return own;
    }
    const struct frame *outside = stack_frame_outside_libc(stack);
    if (outside != NULL && g_strcmp0(outside->function, "_start") != 0) {
        return outside;
    }
    return stack->depth != 0 ? stack->frames[0] : NULL;
}

uint32_t stack_user_position(const struct stack *stack)
{
    const struct frame *user = stack_user_frame(stack);
    uint32_t position = 0;
    while (position < stack->depth && stack->frames[position] != user) {
        position++;
    }
    return position;
}

const struct frame *stack_library_entry(const struct stack *stack)
{
    const uint32_t position = stack_user_position(stack);
    return position != 0 ? stack->frames[position - 1] : NULL;
}

static bool matches(const char *pattern, const char *text)
{
    return strcmp(pattern, text) == 0 || (strpbrk(pattern, "*?") != NULL && wildcard_matches(pattern, text));
}

static bool matches_in_any_scope(const char *pattern, const char *name)
{
    for (const char *tail = name; !matches(pattern, tail); tail += 2) {
        tail = strstr(tail, "::");
        if (tail == NULL || (size_t)(tail - name) > strcspn(name, "<")) {
            return false;
        }
    }
    return true;
}

/* Also drops ABI tags: `name[abi:cxx11]`. */
static char *without_template_arguments(const char *name)
{
    GString *bare = g_string_new(NULL);
    unsigned depth = 0;
    for (const char *at = name; *at != '\0'; at++) {
        if (depth == 0 && g_str_has_prefix(at, "operator")) {
            g_string_append(bare, at);
            break;
        }
        if (*at == '<' || *at == '[') {
            depth++;
        } else if (depth == 0) {
            g_string_append_c(bare, *at);
        } else if (*at == '>' || *at == ']') {
            depth--;
        }
    }
    return g_string_free(bare, FALSE);
}

static bool is_go_function(const struct frame *frame, const char *typed)
{
    struct name_pattern pattern;
    name_pattern_init(&pattern, typed);
    const bool is_match = go_function_match(&pattern, frame->function) != MATCH_NONE;
    name_pattern_deinit(&pattern);
    return is_match;
}

bool frame_is_function(const struct frame *frame, const char *pattern)
{
    if (frame->function == NULL) {
        return false;
    }
    if (matches(pattern, frame->function) || matches_in_any_scope(pattern, frame->plain_name)) {
        return true;
    }
    if (frame->file != NULL && g_str_has_suffix(frame->file, ".go")) {
        return is_go_function(frame, pattern);
    }
    g_autofree char *bare = strpbrk(frame->plain_name, "<[") ? without_template_arguments(frame->plain_name) : NULL;
    return bare != NULL && matches_in_any_scope(pattern, bare);
}

/* Fortran's names may be in any case, and a slice goes by its array's name too. */
static bool is_other_spelling(const struct object *object, const char *pattern)
{
    const struct type *type = object->class->type;
    if (type != NULL && type->role == ROLE_SLICE) {
        const struct name_stem stem = object_stem(object);
        if (strlen(pattern) == stem.length && strncmp(pattern, stem.text, stem.length) == 0) {
            return true;
        }
    }
    g_autofree char *rest = object_ignores_case(object) ? object_path_in(object, pattern) : NULL;
    return rest != NULL && rest[0] == '\0';
}

bool object_is_named(const struct object *object, const char *pattern)
{
    const char *hash = strrchr(pattern, '#');
    uint64_t id = 0;
    if (hash == NULL || strcmp(pattern, object->name) == 0 ||
        !g_ascii_string_to_unsigned(hash + 1, 10, 0, UINT32_MAX, &id, NULL)) {
        /* In `*current`, the star is part of the name: it must not also match `current`. */
        const bool names_a_pointee = pattern[0] == '*' && strcmp(pattern + 1, object->name) == 0;
        return !names_a_pointee && (matches(pattern, object->name) || is_other_spelling(object, pattern));
    }
    const size_t length = (size_t)(hash - pattern);
    return id == object->id &&
           (length == 0 || (strncmp(pattern, object->name, length) == 0 && object->name[length] == '\0'));
}
