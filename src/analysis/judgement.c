#include "analysis/judgement.h"

#include "analysis/names.h"
#include "base/json.h"
#include "base/output.h"
#include "trace/event_json.h"
#include "trace/event_text.h"
#include "trace/reader.h"

enum { EXPLAINED_VIOLATIONS = 20 };

static void cannot_judge(struct judgement *judgement, const struct policy_rule *rule, const char *why)
{
    g_ptr_array_add(judgement->unjudged, g_strdup_printf("line %u: cannot judge `%s %s`: %s", rule->line,
                                                         policy_access_name(rule->access), rule->target, why));
}

static bool is_allowed(const struct policy_rule *rule, const struct frame *frame)
{
    g_autofree char *label = function_label(frame);
    return policy_rule_allows(rule, label) ||
           (frame != NULL && frame->function != NULL && policy_rule_allows(rule, frame->function));
}

static void judge_rule(struct judgement *judgement, const struct policy_rule *rule, const struct target *target)
{
    const unsigned earlier = judgement->violations->len;
    const GPtrArray *sightings = target->sightings[rule->access];
    bool stack_too_short = false;
    for (unsigned i = 0; i < sightings->len; i++) {
        const struct violation violation = {.rule = rule, .sighting = sightings->pdata[i]};
        if (is_allowed(rule, violation.sighting->frame)) {
            continue;
        }
        if (violation.sighting->caller_unknown) {
            stack_too_short = true;
        } else {
            g_array_append_val(judgement->violations, violation);
        }
    }
    /* What a partial trace does show can break a rule, but can never satisfy it. */
    const char *option = access_hidden_by(judgement->trace, rule->access);
    const bool broken = judgement->violations->len > earlier;
    if (option != NULL && (rule->access == POLICY_READ || !broken)) {
        g_autofree char *why =
            g_strdup_printf("the trace was recorded with %s, which leaves out %s; record without it", option,
                            rule->access == POLICY_READ ? "reads" : "writes that change nothing");
        cannot_judge(judgement, rule, why);
    } else if (stack_too_short && !broken) {
        cannot_judge(judgement, rule,
                     "some stacks end inside libc, so their caller is unknown; record with a larger --depth and "
                     "without --count");
    }
}

void judgement_init(struct judgement *judgement, struct trace *trace, const GPtrArray *rules)
{
    *judgement = (struct judgement){.trace = trace,
                                    .rules = rules,
                                    .violations = g_array_new(FALSE, FALSE, sizeof(struct violation)),
                                    .unjudged = g_ptr_array_new_with_free_func(g_free),
                                    .witness = witness_create(trace)};
    const struct target **targets = g_new0(const struct target *, rules->len + 1);
    for (unsigned i = 0; i < rules->len; i++) {
        const struct policy_rule *rule = rules->pdata[i];
        g_autoptr(GError) error = NULL;
        targets[i] = witness_add_target(judgement->witness, rule->target, &error);
        if (targets[i] == NULL) {
            cannot_judge(judgement, rule, error->message);
        }
    }
    witness_observe(judgement->witness);
    for (unsigned i = 0; i < rules->len; i++) {
        if (targets[i] != NULL) {
            judge_rule(judgement, rules->pdata[i], targets[i]);
        }
    }
    g_free(targets);
}

void judgement_deinit(struct judgement *judgement)
{
    g_array_unref(judgement->violations);
    g_ptr_array_unref(judgement->unjudged);
    witness_destroy(judgement->witness);
}

static void append_first_event(GString *out, struct trace *trace, const struct sighting *sighting, bool colour)
{
    struct event_reader *reader = event_reader_create(trace, NULL);
    event_reader_seek(reader, sighting->first_seq);
    const struct event *event = event_reader_next(reader);
    if (sighting->first_seq != 0 && event != NULL) {
        g_string_append_printf(out, "  #%" G_GUINT64_FORMAT " ", event->seq);
        event_append_description(out, trace, event);
        text_add(out, "\n");
        stack_append_text(out, event->stack, 4, colour);
    }
    event_reader_destroy(reader);
}

void judgement_append_text(GString *out, const struct judgement *judgement, const char *policy, bool colour)
{
    const GArray *violations = judgement->violations;
    for (unsigned i = 0; i < violations->len; i++) {
        const struct violation *violation = &g_array_index(violations, struct violation, i);
        text_safe(out, policy);
        g_string_append_printf(out, ":%u: ", violation->rule->line);
        colour_set(out, colour, COLOUR_RED);
        frame_append_text(out, violation->sighting->frame);
        colour_set(out, colour, COLOUR_NONE);
        g_string_append_printf(out, " may not %s ", policy_access_name(violation->rule->access));
        text_safe(out, violation->rule->target);
        text_counted(g_string_append(out, ", and did "), violation->sighting->count, "time");
        text_add(out, "\n");
        if (i < EXPLAINED_VIOLATIONS) {
            append_first_event(out, judgement->trace, violation->sighting, colour);
        }
    }
    text_counted(g_string_append(out, "Policy: "), judgement->rules->len, "rule");
    if (violations->len > 0) {
        text_counted(g_string_append(out, ", "), violations->len, "violation");
    }
    if (judgement->unjudged->len > 0) {
        g_string_append_printf(out, ", %u that the trace cannot judge", judgement->unjudged->len);
    } else if (violations->len == 0) {
        text_add(out,
                 trace_summary(judgement->trace)->complete ? ", satisfied" : ", unproven: the trace is incomplete");
    }
    text_add(out, ".\n");
}

void judgement_append_json(GString *out, const struct judgement *judgement)
{
    json_unsigned(json_key(out, "rules"), judgement->rules->len);
    json_open(json_key(out, "violations"), '[');
    for (unsigned i = 0; i < judgement->violations->len; i++) {
        const struct violation *violation = &g_array_index(judgement->violations, struct violation, i);
        g_autofree char *function = function_label(violation->sighting->frame);
        json_open(out, '{');
        json_unsigned(json_key(out, "line"), violation->rule->line);
        json_string(json_key(out, "access"), policy_access_name(violation->rule->access));
        json_string(json_key(out, "target"), violation->rule->target);
        json_string(json_key(out, "function"), function);
        json_unsigned(json_key(out, "count"), violation->sighting->count);
        if (violation->sighting->first_seq != 0) {
            json_unsigned(json_key(out, "seq"), violation->sighting->first_seq);
        }
        stack_append_json(json_key(out, "stack"), judgement->trace, violation->sighting->first_stack);
        json_close(out, '}');
    }
    json_close(out, ']');
    json_open(json_key(out, "unjudged"), '[');
    for (unsigned i = 0; i < judgement->unjudged->len; i++) {
        json_string(out, judgement->unjudged->pdata[i]);
    }
    json_close(out, ']');
}
