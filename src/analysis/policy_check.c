#include "analysis/policy_check.h"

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

static void message_clear(void *data)
{
    g_free(((struct rule_message *)data)->text);
}

static GArray *messages_create(void)
{
    GArray *messages = g_array_new(FALSE, FALSE, sizeof(struct rule_message));
    g_array_set_clear_func(messages, message_clear);
    return messages;
}

static void cannot_judge(struct policy_result *result, const struct policy_rule *rule, const char *why)
{
    const struct rule_message message = {rule, g_strdup_printf("line %u: cannot judge `%s %s`: %s", rule->line,
                                                               policy_access_name(rule->access), rule->target, why)};
    g_array_append_val(result->unjudged, message);
}

static void warn_of_library(struct policy_result *result, const struct policy_rule *rule, const struct stack *stack)
{
    const struct frame *outside = stack_frame_outside_libc(stack);
    const bool is_in_libc = outside == NULL || outside == stack_own_frame(stack);
    g_autofree char *library = function_label(is_in_libc && stack->depth != 0 ? stack->frames[0] : outside);
    g_autofree char *caller = function_label(stack_own_frame(stack));
    const struct rule_message message = {
        rule, g_strdup_printf(
                  "line %u: `%s %s` allows %s, which is system code, no matter who calls it; name its callers instead, "
                  "such as %s",
                  rule->line, policy_access_name(rule->access), rule->target, library,
                  stack_own_frame(stack) != NULL ? caller : "the ones that a recording with a larger --depth shows")};
    g_array_append_val(result->warnings, message);
}

/* `places` maps each frame that has broken the rule to one more than its violation's index. */
static void add_violation(GArray *violations, GHashTable *places, const struct policy_rule *rule,
                          const struct access_group *group)
{
    const struct violation fresh = {.rule = rule, .frame = responsible_frame(group->stack), .first = group};
    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, fresh.frame));
    if (place == 0) {
        place = g_array_append_val(violations, fresh)->len;
        g_hash_table_insert(places, (void *)fresh.frame, GUINT_TO_POINTER(place));
    }
    g_array_index(violations, struct violation, place - 1).count += group->count;
}

/* Returns why some accesses could not be judged, or NULL. */
static const char *judge_accesses(struct policy_result *result, const struct policy_rule *rule,
                                  const GPtrArray *access_groups)
{
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    const guint warned = result->warnings->len;
    const char *problem = NULL;
    for (unsigned i = 0; i < access_groups->len; i++) {
        const struct access_group *group = access_groups->pdata[i];
        const enum permission permission = permission_of(result->trace, rule, group->stack);
        if (permission == PERMISSION_DENIED) {
            add_violation(result->violations, places, rule, group);
        } else if (permission == PERMISSION_GRANTED_TO_LIBRARY && result->warnings->len == warned) {
            warn_of_library(result, rule, group->stack);
        } else if (permission == PERMISSION_STACK_CUT) {
            problem = "some recorded stacks are too short to show the caller that decides this rule; record with a "
                      "larger --depth and without --count";
        } else if (permission == PERMISSION_NO_SYMBOLS) {
            problem =
                "some accesses come from code whose function or source file is unknown; that code was stripped, or "
                "compiled without -g";
        }
    }
    return problem;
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

static void judge_rule(struct policy_result *result, const struct policy_rule *rule, const struct target *target)
{
    const unsigned earlier = result->violations->len;
    const char *problem = judge_accesses(result, rule, target->access_groups[rule->access]);
    const char *option = access_hidden_by(result->trace, rule->access);
    if (rule->access == POLICY_READ && option != NULL) {
        g_autofree char *why =
            g_strdup_printf("the trace was recorded with %s, which leaves out reads; record without it", option);
        cannot_judge(result, rule, why);
        result->has_inapplicable_rules = true;
        return;
    }
    /* What a partial trace does show can break a rule, but can never satisfy it. */
    const char *gap = gap_for(result->trace, rule, target);
    if (result->violations->len == earlier && (gap != NULL || problem != NULL)) {
        cannot_judge(result, rule, gap != NULL ? gap : problem);
    }
}

void policy_check(struct policy_result *result, struct trace *trace, const GPtrArray *rules)
{
    *result = (struct policy_result){.trace = trace,
                                     .rules = rules,
                                     .violations = g_array_new(FALSE, FALSE, sizeof(struct violation)),
                                     .unjudged = messages_create(),
                                     .warnings = messages_create(),
                                     .target_set = target_set_create(trace)};
    const struct target **targets = g_new0(const struct target *, rules->len + 1);
    for (unsigned i = 0; i < rules->len; i++) {
        const struct policy_rule *rule = rules->pdata[i];
        g_autoptr(GError) error = NULL;
        targets[i] = target_set_add(result->target_set, rule->target, &error);
        if (targets[i] == NULL) {
            cannot_judge(result, rule, error->message);
            result->has_inapplicable_rules = true;
        }
    }
    target_set_count_accesses(result->target_set);
    for (unsigned i = 0; i < rules->len; i++) {
        if (targets[i] != NULL) {
            judge_rule(result, rules->pdata[i], targets[i]);
        }
    }
    g_free(targets);
}

void policy_result_deinit(struct policy_result *result)
{
    g_array_unref(result->violations);
    g_array_unref(result->unjudged);
    g_array_unref(result->warnings);
    target_set_destroy(result->target_set);
}

static void append_first_event(GString *out, struct trace *trace, const struct access_group *group, bool colour)
{
    struct event_reader *reader = event_reader_create(trace, NULL);
    event_reader_seek(reader, group->first_seq);
    const struct event *event = event_reader_next(reader);
    if (group->first_seq != 0 && event != NULL) {
        g_string_append_printf(out, "  #%" G_GUINT64_FORMAT " ", event->seq);
        event_append_description(out, trace, event);
        text_add(out, "\n");
        stack_append_text(out, event->stack, 4, colour);
    }
    event_reader_destroy(reader);
}

void policy_result_append_violations(GString *out, const struct policy_result *result, const struct policy_rule *rule,
                                     bool colour)
{
    unsigned listed = 0;
    for (unsigned i = 0; i < result->violations->len; i++) {
        const struct violation *violation = &g_array_index(result->violations, struct violation, i);
        if (rule != NULL && violation->rule != rule) {
            continue;
        }
        text_safe(out, violation->rule->file);
        g_string_append_printf(out, ":%u: ", violation->rule->line);
        colour_set(out, colour, COLOUR_RED);
        frame_append_text(out, violation->frame != NULL ? violation->frame : &(struct frame){0});
        colour_set(out, colour, COLOUR_NONE);
        g_string_append_printf(out, " may not %s ", policy_access_name(violation->rule->access));
        text_safe(out, violation->rule->target);
        text_counted(g_string_append(out, ", but did so "), violation->count, "time");
        stack_append_via(out, violation->first->stack, violation->first->via);
        text_add(out, "\n");
        if (listed++ < EXPLAINED_VIOLATIONS) {
            append_first_event(out, result->trace, violation->first, colour);
        }
    }
}

void policy_result_append_text(GString *out, const struct policy_result *result, bool colour)
{
    const GArray *violations = result->violations;
    policy_result_append_violations(out, result, NULL, colour);
    text_counted(g_string_append(out, "Policy: "), result->rules->len, "rule");
    if (violations->len > 0) {
        text_counted(g_string_append(out, ", "), violations->len, "violation");
    }
    if (result->unjudged->len > 0) {
        g_string_append_printf(out, ", %u that the trace cannot judge", result->unjudged->len);
    } else if (result->rules->len == 0) {
        text_add(out, ", so nothing was checked");
    } else if (violations->len == 0) {
        const struct trace_summary *summary = trace_summary(result->trace);
        text_add(out, summary->complete ? ", satisfied" : ", unproven: the trace is incomplete");
        text_add(out, summary->complete && (summary->config.options & OPTION_ATTACHED) ? " while attached" : "");
    }
    text_add(out, ".\n");
}

static void append_messages_json(GString *out, const struct policy_result *result, const GArray *messages)
{
    const struct policy_rule *const *rules = (const struct policy_rule *const *)result->rules->pdata;
    json_open(out, '[');
    for (unsigned i = 0; i < messages->len; i++) {
        const struct rule_message *message = &g_array_index(messages, struct rule_message, i);
        const bool one_file = rules[0]->file == rules[result->rules->len - 1]->file;
        g_autofree char *with_file = g_strconcat(message->rule->file, ": ", message->text, NULL);
        json_string(out, one_file ? message->text : with_file);
    }
    json_close(out, ']');
}

void policy_result_append_json(GString *out, const struct policy_result *result)
{
    json_unsigned(json_key(out, "rules"), result->rules->len);
    json_open(json_key(out, "violations"), '[');
    for (unsigned i = 0; i < result->violations->len; i++) {
        const struct violation *violation = &g_array_index(result->violations, struct violation, i);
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
        stack_append_json(json_key(out, "stack"), result->trace, violation->first->stack);
        json_close(out, '}');
    }
    json_close(out, ']');
    append_messages_json(json_key(out, "unjudged"), result, result->unjudged);
    append_messages_json(json_key(out, "warnings"), result, result->warnings);
}
