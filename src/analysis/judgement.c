#include "analysis/judgement.h"

#include "analysis/coverage.h"
#include "analysis/names.h"
#include "analysis/permission.h"
#include "base/json.h"
#include "base/output.h"
#include "print/event_json.h"
#include "print/event_text.h"
#include "print/frame.h"
#include "trace/query/reader.h"

enum { EXPLAINED_VIOLATIONS = 20 };

static void remark_clear(void *data)
{
    g_free(((struct rule_remark *)data)->text);
}

static GArray *remarks_create(void)
{
    GArray *remarks = g_array_new(FALSE, FALSE, sizeof(struct rule_remark));
    g_array_set_clear_func(remarks, remark_clear);
    return remarks;
}

static void cannot_judge(struct judgement *judgement, const struct policy_rule *rule, const char *why)
{
    const struct rule_remark remark = {rule, g_strdup_printf("line %u: cannot judge `%s %s`: %s", rule->line,
                                                             policy_access_name(rule->access), rule->target, why)};
    g_array_append_val(judgement->unjudged, remark);
}

static void warn_of_library(struct judgement *judgement, const struct policy_rule *rule, const struct stack *stack)
{
    const struct frame *outside = stack_frame_outside_libc(stack);
    const bool is_in_libc = outside == NULL || outside == stack_own_frame(stack);
    g_autofree char *library = function_label(is_in_libc && stack->depth != 0 ? stack->frames[0] : outside);
    g_autofree char *caller = function_label(stack_own_frame(stack));
    const struct rule_remark remark = {
        rule, g_strdup_printf("line %u: `%s %s` allows %s, which is the system's code, whoever calls it; name its "
                              "callers instead, such as %s",
                              rule->line, policy_access_name(rule->access), rule->target, library,
                              stack_own_frame(stack) != NULL ? caller : "those that a larger --depth shows")};
    g_array_append_val(judgement->warnings, remark);
}

/* `places` maps each frame that has broken the rule to one more than its violation's index. */
static void add_violation(GArray *violations, GHashTable *places, const struct policy_rule *rule,
                          const struct sighting *sighting)
{
    const struct violation fresh = {.rule = rule, .frame = responsible_frame(sighting->stack), .first = sighting};
    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, fresh.frame));
    if (place == 0) {
        place = g_array_append_val(violations, fresh)->len;
        g_hash_table_insert(places, (void *)fresh.frame, GUINT_TO_POINTER(place));
    }
    g_array_index(violations, struct violation, place - 1).count += sighting->count;
}

/* Returns why some sightings could not be judged, or NULL. */
static const char *judge_sightings(struct judgement *judgement, const struct policy_rule *rule,
                                   const GPtrArray *sightings)
{
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    const guint warned = judgement->warnings->len;
    const char *doubt = NULL;
    for (unsigned i = 0; i < sightings->len; i++) {
        const struct sighting *sighting = sightings->pdata[i];
        const enum permission permission = permission_of(judgement->trace, rule, sighting->stack);
        if (permission == PERMISSION_DENIED) {
            add_violation(judgement->violations, places, rule, sighting);
        } else if (permission == PERMISSION_GRANTED_TO_LIBRARY && judgement->warnings->len == warned) {
            warn_of_library(judgement, rule, sighting->stack);
        } else if (permission == PERMISSION_STACK_CUT) {
            doubt = "some stacks were cut before the caller that it turns on; record with a larger --depth and without "
                    "--count";
        } else if (permission == PERMISSION_NO_SYMBOLS) {
            doubt = "some accesses come from code whose function or source file is unknown; build with -g, and do not "
                    "strip";
        }
    }
    return doubt;
}

static const char *gap_for(const struct trace *trace, const struct policy_rule *rule, const struct target *target)
{
    if (access_hidden_by(trace, rule->access) != NULL) {
        return "the trace was recorded with --changes, which leaves out writes that change nothing; record without it";
    }
    /* An incomplete trace proves no rule anyway, and its verdict says why. */
    if (!trace_summary(trace)->complete) {
        return NULL;
    }
    const char *gap = target->gap != NULL ? target->gap : time_gap(trace);
    return gap != NULL ? gap : ignore_gap(trace, rule);
}

static void judge_rule(struct judgement *judgement, const struct policy_rule *rule, const struct target *target)
{
    const unsigned earlier = judgement->violations->len;
    const char *doubt = judge_sightings(judgement, rule, target->sightings[rule->access]);
    const char *option = access_hidden_by(judgement->trace, rule->access);
    if (rule->access == POLICY_READ && option != NULL) {
        g_autofree char *why =
            g_strdup_printf("the trace was recorded with %s, which leaves out reads; record without it", option);
        cannot_judge(judgement, rule, why);
        judgement->has_misfits = true;
        return;
    }
    /* What a partial trace does show can break a rule, but can never satisfy it. */
    const char *gap = gap_for(judgement->trace, rule, target);
    if (judgement->violations->len == earlier && (gap != NULL || doubt != NULL)) {
        cannot_judge(judgement, rule, gap != NULL ? gap : doubt);
    }
}

void judgement_init(struct judgement *judgement, struct trace *trace, const GPtrArray *rules)
{
    *judgement = (struct judgement){.trace = trace,
                                    .rules = rules,
                                    .violations = g_array_new(FALSE, FALSE, sizeof(struct violation)),
                                    .unjudged = remarks_create(),
                                    .warnings = remarks_create(),
                                    .witness = witness_create(trace)};
    const struct target **targets = g_new0(const struct target *, rules->len + 1);
    for (unsigned i = 0; i < rules->len; i++) {
        const struct policy_rule *rule = rules->pdata[i];
        g_autoptr(GError) error = NULL;
        targets[i] = witness_add_target(judgement->witness, rule->target, &error);
        if (targets[i] == NULL) {
            cannot_judge(judgement, rule, error->message);
            judgement->has_misfits = true;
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
    g_array_unref(judgement->unjudged);
    g_array_unref(judgement->warnings);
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

void judgement_append_text(GString *out, const struct judgement *judgement, bool colour)
{
    const GArray *violations = judgement->violations;
    for (unsigned i = 0; i < violations->len; i++) {
        const struct violation *violation = &g_array_index(violations, struct violation, i);
        text_safe(out, violation->rule->file);
        g_string_append_printf(out, ":%u: ", violation->rule->line);
        colour_set(out, colour, COLOUR_RED);
        frame_append_text(out, violation->frame != NULL ? violation->frame : &(struct frame){0});
        colour_set(out, colour, COLOUR_NONE);
        g_string_append_printf(out, " may not %s ", policy_access_name(violation->rule->access));
        text_safe(out, violation->rule->target);
        text_counted(g_string_append(out, ", and did "), violation->count, "time");
        stack_append_means(out, violation->first->stack, violation->first->via);
        text_add(out, "\n");
        if (i < EXPLAINED_VIOLATIONS) {
            append_first_event(out, judgement->trace, violation->first, colour);
        }
    }
    text_counted(g_string_append(out, "Policy: "), judgement->rules->len, "rule");
    if (violations->len > 0) {
        text_counted(g_string_append(out, ", "), violations->len, "violation");
    }
    if (judgement->unjudged->len > 0) {
        g_string_append_printf(out, ", %u that the trace cannot judge", judgement->unjudged->len);
    } else if (judgement->rules->len == 0) {
        text_add(out, ", so nothing was checked");
    } else if (violations->len == 0) {
        const struct trace_summary *summary = trace_summary(judgement->trace);
        text_add(out, summary->complete ? ", satisfied" : ", unproven: the trace is incomplete");
        text_add(out, summary->complete && (summary->config.options & OPTION_ATTACHED) ? " while attached" : "");
    }
    text_add(out, ".\n");
}

static void append_remarks_json(GString *out, const struct judgement *judgement, const GArray *remarks)
{
    const struct policy_rule *const *rules = (const struct policy_rule *const *)judgement->rules->pdata;
    json_open(out, '[');
    for (unsigned i = 0; i < remarks->len; i++) {
        const struct rule_remark *remark = &g_array_index(remarks, struct rule_remark, i);
        const bool one_file = rules[0]->file == rules[judgement->rules->len - 1]->file;
        g_autofree char *with_file = g_strconcat(remark->rule->file, ": ", remark->text, NULL);
        json_string(out, one_file ? remark->text : with_file);
    }
    json_close(out, ']');
}

void judgement_append_json(GString *out, const struct judgement *judgement)
{
    json_unsigned(json_key(out, "rules"), judgement->rules->len);
    json_open(json_key(out, "violations"), '[');
    for (unsigned i = 0; i < judgement->violations->len; i++) {
        const struct violation *violation = &g_array_index(judgement->violations, struct violation, i);
        g_autofree char *function = function_label(violation->frame);
        json_open(out, '{');
        json_string(json_key(out, "file"), violation->rule->file);
        json_unsigned(json_key(out, "line"), violation->rule->line);
        json_string(json_key(out, "access"), policy_access_name(violation->rule->access));
        json_string(json_key(out, "target"), violation->rule->target);
        json_string(json_key(out, "function"), function);
        json_unsigned(json_key(out, "count"), violation->count);
        if (violation->first->first_seq != 0) {
            json_unsigned(json_key(out, "seq"), violation->first->first_seq);
        }
        stack_append_json(json_key(out, "stack"), judgement->trace, violation->first->stack);
        json_close(out, '}');
    }
    json_close(out, ']');
    append_remarks_json(json_key(out, "unjudged"), judgement, judgement->unjudged);
    append_remarks_json(json_key(out, "warnings"), judgement, judgement->warnings);
}
