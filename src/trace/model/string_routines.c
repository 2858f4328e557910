#include "trace/model/string_routines.h"

#include <string.h>

/* Longer names come before their prefixes. */
static const struct routine {
    const char *symbol;
    const char *name;
    bool searches; /* it may read whole vectors past the end of its data */
} routines[] = {
    {"memmove", "memcpy", false},         {"memcpy", "memcpy", false},  {"mempcpy", "mempcpy", false},
    {"memset", "memset", false},          {"bzero", "bzero", false},    {"wmemset", "wmemset", false},
    {"memcmp", "memcmp", true},           {"memchr", "memchr", true},   {"memrchr", "memrchr", true},
    {"rawmemchr", "rawmemchr", true},     {"strlen", "strlen", true},   {"strnlen", "strnlen", true},
    {"strchrnul", "strchrnul", true},     {"strchr", "strchr", true},   {"strrchr", "strrchr", true},
    {"strcmp", "strcmp", true},           {"strncmp", "strncmp", true}, {"strcasecmp", "strcasecmp", true},
    {"strncasecmp", "strncasecmp", true}, {"strcpy", "strcpy", true},   {"strncpy", "strncpy", true},
    {"stpcpy", "stpcpy", true},           {"stpncpy", "stpncpy", true}, {"strcat", "strcat", true},
    {"strncat", "strncat", true},         {"strstr", "strstr", true},   {"strspn", "strspn", true},
    {"strcspn", "strcspn", true},         {"strpbrk", "strpbrk", true}, {"wcslen", "wcslen", true},
    {"wcsnlen", "wcsnlen", true},         {"wcschr", "wcschr", true},   {"wcsrchr", "wcsrchr", true},
    {"wcscmp", "wcscmp", true},           {"wcsncmp", "wcsncmp", true}, {"wmemchr", "wmemchr", true},
};

static const struct frame *libc_frame(const struct stack *stack)
{
    return stack->depth != 0 && stack->frames[0]->in_libc && !stack->frames[0]->inlined ? stack->frames[0] : NULL;
}

/* Each has variants such as __strlen_avx2. */
static const struct routine *routine_of(const struct stack *stack)
{
    const struct frame *frame = libc_frame(stack);
    if (frame == NULL || frame->function == NULL) {
        return NULL;
    }
    const char *symbol = frame->function + strspn(frame->function, "_");
    for (size_t i = 0; i < G_N_ELEMENTS(routines); i++) {
        if (symbol[0] == routines[i].symbol[0] && g_str_has_prefix(symbol, routines[i].symbol)) {
            return &routines[i];
        }
    }
    return NULL;
}

/* The variants are local symbols, so a stripped libc leaves them nameless. */
static bool is_nameless_libc(const struct stack *stack)
{
    return libc_frame(stack) != NULL && stack->frames[0]->function == NULL;
}

const char *stack_string_routine(const struct stack *stack)
{
    const struct routine *routine = routine_of(stack);
    return routine != NULL ? routine->name : NULL;
}

bool event_is_piecewise(const struct event *event)
{
    return event->kind <= EVENT_WRITE && event->via == ACCESS_VIA_CPU &&
           (routine_of(event->stack) != NULL || is_nameless_libc(event->stack));
}

bool event_may_over_read(const struct event *event)
{
    enum { SMALLEST_VECTOR = 16 };
    if (event->kind != EVENT_READ || event->via != ACCESS_VIA_CPU || libc_frame(event->stack) == NULL) {
        return false;
    }
    const struct routine *routine = routine_of(event->stack);
    if (routine != NULL ? !routine->searches : !is_nameless_libc(event->stack)) {
        return false;
    }
    /* A read of a string that the object itself holds is intended, so it is not an over-read. */
    const struct type *type = event->object->class->type;
    const bool holds_text = type != NULL && (type_is_string(type) || type->kind == TYPE_CHAR);
    const bool has_text =
        event->kept != 0 && g_ascii_isprint(event->before[0]) && (event->kept < 2 || g_ascii_isprint(event->before[1]));
    const bool at_an_edge = event->offset == 0 || event->offset + event->size == event->object->size;
    if (routine == NULL && (!at_an_edge || event->size % SMALLEST_VECTOR == 0)) {
        return false;
    }
    return !(has_text && (holds_text || type == NULL || type->kind >= TYPE_ARRAY)) &&
           !(holds_text && event->offset != 0);
}
