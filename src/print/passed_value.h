/*
 * The arguments and results of probes, calls and system calls, as typed values.
 *
 * An event's `args` are words. Each of its point's parameters takes type_word_count of them in turn, and is unknown if
 * one is marked unreadable. Any words that are left have no type: for a call, they are its last integer registers.
 *
 * A return has an integer result in `result`, and no words. A result of another type is in its words. So is an integer
 * that is unknown, for which `result` holds rax, as it does for a void function.
 */
#ifndef ICHNAEA_PRINT_PASSED_VALUE_H
#define ICHNAEA_PRINT_PASSED_VALUE_H

#include "print/value.h"

struct passed_value {
    const char *name;        /* or NULL */
    const struct type *type; /* or NULL */
    const uint64_t *words;   /* NULL if it is unknown */
    bool is_signed;
};

/* Fills in at most EVENT_MAX_ARGS, and returns how many. They last as long as the event. */
uint32_t event_arguments(const struct event *event, struct passed_value *arguments);
/* False if there is none: the function is void, or was unwound. */
bool event_result(const struct event *event, struct passed_value *result);

/* Whether its one word is the value, as it is taken to be where there is no type. */
static inline bool passed_value_is_integer(const struct passed_value *value)
{
    return value->type == NULL || type_is_integer(value->type);
}

/* 3, &jobs, {x=1, y=2.5} or <unknown>. Safe for a terminal. */
void passed_value_append_text(GString *out, const struct value_scope *scope, const struct passed_value *value);
/* As value_append_json gives it. A struct or an array is an object of its fields, and an unknown value is null. */
void passed_value_append_json(GString *out, const struct value_scope *scope, const struct passed_value *value);
/* The same, but a pointer, an enum or a bool is a number too. */
void passed_value_append_plain_json(GString *out, const struct value_scope *scope, const struct passed_value *value);

#endif
