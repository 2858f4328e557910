#include "trace/model/string_routines.h"

#include <string.h>

/* Longer names come before their prefixes. */
static const struct routine {
    const char *symbol;
    const char *name;
    enum read_reach reach;
} routines[] = {
    {"memmove", "memcpy", REACH_EXACT},
    {"memcpy", "memcpy", REACH_EXACT},
    {"mempcpy", "mempcpy", REACH_EXACT},
    {"memset", "memset", REACH_EXACT},
    {"bzero", "bzero", REACH_EXACT},
    {"wmemset", "wmemset", REACH_EXACT},
    {"memcmp", "memcmp", REACH_UNKNOWN},
    {"memchr", "memchr", REACH_UNKNOWN},
    {"memrchr", "memrchr", REACH_UNKNOWN},
    {"rawmemchr", "rawmemchr", REACH_UNKNOWN},
    {"strlen", "strlen", REACH_TERMINATOR},
    {"strnlen", "strnlen", REACH_UNKNOWN},
    {"strchrnul", "strchrnul", REACH_TERMINATOR},
    {"strchr", "strchr", REACH_TERMINATOR},
    {"strrchr", "strrchr", REACH_TERMINATOR},
    {"strcmp", "strcmp", REACH_TERMINATOR},
    {"strncmp", "strncmp", REACH_UNKNOWN},
    {"strcasecmp", "strcasecmp", REACH_TERMINATOR},
    {"strncasecmp", "strncasecmp", REACH_UNKNOWN},
    {"strcpy", "strcpy", REACH_TERMINATOR},
    {"strncpy", "strncpy", REACH_UNKNOWN},
    {"stpcpy", "stpcpy", REACH_TERMINATOR},
    {"stpncpy", "stpncpy", REACH_UNKNOWN},
    {"strcat", "strcat", REACH_TERMINATOR},
    {"strncat", "strncat", REACH_UNKNOWN},
    {"strstr", "strstr", REACH_TERMINATOR},
    {"strspn", "strspn", REACH_TERMINATOR},
    {"strcspn", "strcspn", REACH_TERMINATOR},
    {"strpbrk", "strpbrk", REACH_TERMINATOR},
    {"wcslen", "wcslen", REACH_UNKNOWN},
    {"wcsnlen", "wcsnlen", REACH_UNKNOWN},
    {"wcschr", "wcschr", REACH_UNKNOWN},
    {"wcsrchr", "wcsrchr", REACH_UNKNOWN},
    {"wcscmp", "wcscmp", REACH_UNKNOWN},
    {"wcsncmp", "wcsncmp", REACH_UNKNOWN},
    {"wmemchr", "wmemchr", REACH_UNKNOWN},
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

enum read_reach stack_read_reach(const struct stack *stack)
{
    const struct routine *routine = routine_of(stack);
    return routine != NULL ? routine->reach : is_nameless_libc(stack) ? REACH_NAMELESS : REACH_EXACT;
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
    if (routine != NULL ? routine->reach == REACH_EXACT : !is_nameless_libc(event->stack)) {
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
