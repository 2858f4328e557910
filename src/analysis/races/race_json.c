#include "analysis/names.h"
#include "analysis/races/examples.h"
#include "analysis/races/limits.h"
#include "analysis/races/race_output.h"
#include "base/json.h"
#include "print/event_json.h"

static void print_event(GString *out, struct trace *trace, const struct event *event, G_GNUC_UNUSED const void *context)
{
    event_append_json(out, trace, event);
}

static void append_thread(GString *out, const struct race_results *results, const struct thread *thread)
{
    json_open(out, '{');
    json_unsigned(json_key(out, "pid"), thread->pid);
    json_unsigned(json_key(out, "tid"), thread->tid);
    const struct thread_origin origin = origins_find(results->origins, thread);
    if (origin.creator != NULL) {
        json_unsigned(json_key(out, "creator_tid"), origin.creator->tid);
        stack_append_json(json_key(out, "created_by"), results->trace, origin.stack);
    }
    json_close(out, '}');
}

static void append_caveats(GString *out, const struct race_results *results, const struct race *race)
{
    g_autoptr(GPtrArray) caveats = race_caveats(results, race);
    json_open(json_key(out, "unseen_order"), '[');
    for (guint i = 0; i < caveats->len; i++) {
        const struct caveat *caveat = caveats->pdata[i];
        json_open(out, '{');
        json_string(json_key(out, "cause"), caveat->cause);
        json_string(json_key(out, "text"), caveat->text);
        json_close(out, '}');
    }
    json_close(out, ']');
}

static void append_race(GString *out, const struct race_results *results, const struct example examples[2])
{
    const struct race *race = examples->race;
    json_open(out, '{');
    json_string(json_key(out, "object"), race->field->object);
    json_optional_string(out, "field", race->field->path[0] != '\0' ? race->field->path : NULL);
    json_optional_string(out, "type", race->field->type_name);
    json_string(json_key(out, "grade"), race_grade(race));
    json_unsigned(json_key(out, "count"), race_count(race));
    if (race_has_collided(race)) {
        json_string(json_key(out, "proof"), race->evidence == EVIDENCE_HELD ? "stall" : "lost update");
    } else {
        append_caveats(out, results, race);
    }
    text_add(json_key(out, "first"), examples[0].text != NULL ? examples[0].text : "null");
    text_add(json_key(out, "second"), examples[1].text != NULL ? examples[1].text : "null");
    json_open(json_key(out, "threads"), '[');
    for (unsigned i = 0; i < 2 && examples[i].thread != NULL; i++) {
        append_thread(out, results, examples[i].thread);
    }
    json_close(out, ']');
    if (race->object->allocated_by != NULL) {
        stack_append_json(json_key(out, "allocated_by"), results->trace, race->object->allocated_by);
    }
    json_close(out, '}');
}

void races_write_json(struct output *output, const struct race_results *results)
{
    GString *out = output->text;
    g_autoptr(GArray) examples = examples_read(results->trace, results->races, print_event, NULL);
    json_open(out, '{');
    json_open(json_key(out, "races"), '[');
    for (guint i = 0; i < examples->len && output_drain(output); i += 2) {
        append_race(out, results, &g_array_index(examples, struct example, i));
    }
    json_close(out, ']');
    const uint32_t options = trace_summary(results->trace)->config.options;
    json_bool(json_key(out, "locks"), options & OPTION_LOCKS);
    json_bool(json_key(out, "stall"), options & OPTION_STALL);
    json_unsigned(json_key(out, "accesses"), results->accesses);
    json_unsigned(json_key(out, "held"), results->stalls.held);
    g_auto(GStrv) limits = race_limits(results);
    strings_append_json(json_key(out, "limits"), (const char *const *)limits);
    verdict_append_json(out, results->trace);
    text_add(out, "}\n");
}
