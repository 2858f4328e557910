#include "record/plan/spec_subscripts.h"

#include "format/records.h"

bool spec_take_constant(struct spec_parser *parser, bool ends_at_slash, struct constant *constant)
{
    const char *start = parser->at;
    const char *complaint = constant_parse(&parser->at, ends_at_slash, constant);
    if (complaint == NULL && (uint64_t)ABS(constant->value) > OBJECT_MAX_SIZE) {
        parser->at = start;
        complaint = "this index is too large";
    }
    return complaint == NULL || spec_syntax_error(parser, complaint);
}

bool spec_add_step(struct spec_parser *parser, struct step step)
{
    GArray *steps = parser->spec->steps;
    struct step *last = steps->len > 0 ? &g_array_index(steps, struct step, steps->len - 1) : NULL;
    const bool after_address = last != NULL && last->kind == STEP_ADDRESS;
    const bool after_sum = after_address && steps->len > 1 && last[-1].kind == STEP_INDEX;
    if (!(after_address && step.kind == STEP_DEREFERENCE) && !(after_sum && step.kind == STEP_INDEX)) {
        g_array_append_val(steps, step);
        return true;
    }
    const bool fits = step.kind != STEP_INDEX || constant_add(&last[-1].first, &step.first);
    g_array_set_size(steps, steps->len - 1);
    return fits || spec_syntax_error(parser, "this index is too large");
}

static bool subscript_ends(struct spec_parser *parser)
{
    return spec_peek(parser) == ',' || *parser->at == ']' || *parser->at == ')';
}

/* Python and Go leave out the end of `[3:13]`, and Fortran takes that of `(3:13)` in, so we do not guess. */
static bool refuse_colon(struct spec_parser *parser, const char *colon, const struct step *step)
{
    const bool numeric = step->has_last && step->first.text == NULL && step->last.text == NULL;
    const int64_t first = numeric ? step->first.value : 3;
    const int64_t last = numeric ? step->last.value : 13;
    g_autofree char *complaint = g_strdup_printf("a range has two dots and includes both ends: [%" G_GINT64_FORMAT
                                                 "..%" G_GINT64_FORMAT "] stops before element %" G_GINT64_FORMAT
                                                 ", and [%" G_GINT64_FORMAT "..%" G_GINT64_FORMAT "] includes it",
                                                 first, last - 1, last, first, last);
    parser->at = colon;
    return spec_syntax_error(parser, complaint);
}

static bool take_bounds(struct spec_parser *parser, struct step *step)
{
    step->has_first = *parser->at != '.' && *parser->at != ':';
    if (step->has_first && !spec_take_constant(parser, false, &step->first)) {
        return false;
    }
    const char *colon = spec_peek(parser) == ':' ? parser->at++ : NULL;
    if (colon == NULL && !spec_take(parser, "..=") && !spec_take(parser, "..")) {
        step->kind = STEP_INDEX;
        return step->has_first || spec_syntax_error(parser, "expected an index, a whole number");
    }
    step->has_last = !subscript_ends(parser) && *parser->at != ':';
    if (step->has_last && !spec_take_constant(parser, false, &step->last)) {
        return false;
    }
    if (colon != NULL && spec_peek(parser) == ':') {
        return spec_syntax_error(parser,
                                 "a range cannot have a stride; watch all of it, or each element with its own -w");
    }
    return colon == NULL || step->in_parentheses || !step->has_last || refuse_colon(parser, colon, step);
}

static bool take_subscripts(struct spec_parser *parser, bool in_parentheses)
{
    if (in_parentheses && spec_peek(parser) == ')') {
        return spec_syntax_error(parser, "a function cannot be called; for a container's contents or a smart pointer's "
                                         "target write *NAME, and for an element NAME[2]");
    }
    bool after_comma = false;
    do {
        struct step step = {.kind = STEP_RANGE, .in_parentheses = in_parentheses, .after_comma = after_comma};
        spec_peek(parser);
        const char *start = parser->at;
        if (!spec_take(parser, "*") && !take_bounds(parser, &step)) {
            step_clear(&step);
            return false;
        }
        step.text = step.kind == STEP_RANGE ? g_strchomp(g_strndup(start, (size_t)(parser->at - start))) : NULL;
        if (!spec_add_step(parser, step)) {
            return false;
        }
        after_comma = true;
    } while (spec_take(parser, ","));
    return spec_expect(parser, in_parentheses ? ")" : "]");
}

bool spec_take_suffixes(struct spec_parser *parser)
{
    for (bool fine = true; fine;) {
        const char next = spec_peek(parser);
        struct step step = {.kind = STEP_MEMBER};
        if (next == '[' || next == '(') {
            parser->at++;
            fine = take_subscripts(parser, next == '(');
        } else if (spec_take(parser, "->")) {
            fine = spec_add_step(parser, (struct step){.kind = STEP_DEREFERENCE}) &&
                   spec_take_member(parser, &step.member) && spec_add_step(parser, step);
        } else if (spec_take(parser, ".") || spec_take(parser, "%")) {
            fine = spec_take_member(parser, &step.member) && spec_add_step(parser, step);
        } else {
            return true;
        }
    }
    return false;
}
