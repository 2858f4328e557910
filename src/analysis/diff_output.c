#include "analysis/diff_output.h"

#include "analysis/names.h"
#include "base/json.h"
#include "print/event_json.h"
#include "print/event_text.h"
#include "print/frame.h"

enum { EXPLAINED_ACCESSORS = 40, SHOWN_CALLERS = 3 };

static const char *const run_names[RUN_COUNT] = {"good", "bad"};

static void append_accessor(GString *out, const struct accessor *accessor)
{
    g_string_append_printf(out, "%s ", event_kind_name(accessor->kind));
    text_safe(out, accessor->subject);
    if (accessor->example->failure != NULL) {
        g_string_append_printf(out, " (%s)", accessor->example->failure);
    }
    if (accessor->frame_count > 0) {
        frame_append_text(g_string_append(out, " at "), accessor->frames[0]);
    }
    if (accessor->example->fields != NULL) {
        stack_append_via(out, accessor->example->stack, accessor->example->via);
    }
}

static void append_callers(GString *out, const struct stack *stack)
{
    unsigned shown = 0;
    for (uint32_t i = stack_user_position(stack) + 1; i < stack->depth && shown < SHOWN_CALLERS; i++) {
        if (!stack->frames[i]->in_system) {
            frame_append_text(g_string_append(out, shown++ == 0 ? "      called from " : " < "), stack->frames[i]);
        }
    }
    text_add(out, shown > 0 ? "\n" : "");
}

static void append_example(GString *out, struct trace *trace, struct event_reader *reader,
                           const struct accessor *accessor)
{
    const struct frame *site = accessor->frames[0];
    const char *source = site != NULL ? trace_source_line(trace, site, site->line) : NULL;
    if (source != NULL) {
        g_autofree char *stripped = g_strdelimit(g_strstrip(g_strdup(source)), "\t", ' ');
        text_safe(g_string_append(out, "      | "), stripped);
        text_add(out, "\n");
    }
    append_callers(out, accessor->example->stack);
    event_reader_seek(reader, accessor->example->first_seq);
    const struct event *event = accessor->example->first_seq != 0 ? event_reader_next(reader) : NULL;
    if (event != NULL) {
        g_string_append_printf(out, "      #%" G_GUINT64_FORMAT " ", event->seq);
        event_append_description(out, trace, event);
        text_add(out, "\n");
    }
}

static void write_unmatched(struct output *output, const struct diff *diff, enum run run, const char *path)
{
    GString *out = output->text;
    struct trace *trace = diff->tallies[run]->trace;
    colour_set(out, output->colour, COLOUR_BOLD);
    text_safe(g_string_append(out, "Only in "), path);
    text_add(out, run == RUN_GOOD ? " (missing from the bad run):" : " (new in the bad run):");
    colour_set(out, output->colour, COLOUR_NONE);
    text_add(out, "\n");
    struct event_reader *reader = event_reader_create(trace, NULL);
    unsigned listed = 0;
    for (unsigned i = 0; i < diff->accessors[run]->len && output_drain(output); i++) {
        const struct accessor *accessor = diff->accessors[run]->pdata[i];
        if (accessor->match != NULL) {
            continue;
        }
        colour_set(out, output->colour, run == RUN_GOOD ? COLOUR_GREEN : COLOUR_RED);
        append_accessor(g_string_append(out, run == RUN_GOOD ? "  - " : "  + "), accessor);
        colour_set(out, output->colour, COLOUR_NONE);
        text_counted(g_string_append(out, ", "), accessor->count, "time");
        text_add(out, "\n");
        if (listed++ < EXPLAINED_ACCESSORS) {
            append_example(out, trace, reader, accessor);
        }
    }
    event_reader_destroy(reader);
}

/* A sync that is skipped only sometimes leaves its site in both runs. */
static bool syncs_less(const struct accessor *good)
{
    return good->kind == EVENT_SYSCALL && strstr(good->subject, "sync") != NULL && good->match != NULL &&
           good->example->failure == NULL && good->match->count < good->count;
}

/* A call that fails in both runs has its site in both, even if it fails more often in the bad one. */
static bool fails_more(const struct accessor *good)
{
    return good->kind == EVENT_SYSCALL && good->example->failure != NULL && good->match != NULL &&
           good->match->count > good->count;
}

void diff_write_text(struct output *output, const struct diff *diff, const char *const paths[RUN_COUNT])
{
    GString *out = output->text;
    for (enum run run = RUN_GOOD; run < RUN_COUNT; run++) {
        if (diff->unmatched[run] > 0) {
            write_unmatched(output, diff, run, paths[run]);
            text_add(out, "\n");
        }
    }
    for (unsigned i = 0; i < diff->accessors[RUN_GOOD]->len; i++) {
        const struct accessor *accessor = diff->accessors[RUN_GOOD]->pdata[i];
        if (syncs_less(accessor) || fails_more(accessor)) {
            append_accessor(g_string_append(out, "Note: "), accessor);
            text_counted(g_string_append(out, " happens "), accessor->count, "time");
            text_grouped(g_string_append(out, " in the good run and "), accessor->match->count);
            text_add(out, " in the bad run.\n");
        }
    }
    const unsigned differences = diff->unmatched[RUN_GOOD] + diff->unmatched[RUN_BAD];
    if (differences == 0) {
        text_add(out, "No differences");
    } else {
        text_counted(out, differences, "difference");
    }
    text_counted(g_string_append(out, "; the runs share "), diff->accessors[RUN_GOOD]->len - diff->unmatched[RUN_GOOD],
                 "accessor");
    text_add(out, diff->notes->len != 0 ? ", but were not recorded alike.\n" : ".\n");
}

static void append_accessor_json(GString *out, struct trace *trace, const struct accessor *accessor)
{
    const struct tally_entry *example = accessor->example;
    json_open(out, '{');
    json_string(json_key(out, "kind"), event_kind_name(accessor->kind));
    json_string(json_key(out, "name"), accessor->subject);
    json_optional_string(out, "object", example->fields != NULL ? example->fields->object : NULL);
    json_optional_string(out, "path", example->path);
    json_optional_string(out, "failure", example->failure);
    json_unsigned(json_key(out, "count"), accessor->count);
    if (accessor->match != NULL) {
        json_unsigned(json_key(out, "bad_count"), accessor->match->count);
    }
    if (example->first_seq != 0) {
        json_unsigned(json_key(out, "seq"), example->first_seq);
    }
    site_append_json(json_key(out, "site"), example->stack);
    stack_append_json(json_key(out, "stack"), trace, example->stack);
    json_close(out, '}');
}

static bool is_unmatched(const struct accessor *accessor)
{
    return accessor->match == NULL;
}

static void write_accessors_json(struct output *output, const struct diff *diff, enum run run, const char *key,
                                 bool (*wanted)(const struct accessor *))
{
    json_open(json_key(output->text, key), '[');
    for (unsigned i = 0; i < diff->accessors[run]->len && output_drain(output); i++) {
        if (wanted(diff->accessors[run]->pdata[i])) {
            append_accessor_json(output->text, diff->tallies[run]->trace, diff->accessors[run]->pdata[i]);
        }
    }
    json_close(output->text, ']');
}

void diff_write_json(struct output *output, const struct diff *diff)
{
    GString *out = output->text;
    json_open(out, '{');
    json_bool(json_key(out, "same"), diff->unmatched[RUN_GOOD] + diff->unmatched[RUN_BAD] == 0);
    for (enum run run = RUN_GOOD; run < RUN_COUNT; run++) {
        json_open(json_key(out, run_names[run]), '{');
        verdict_append_json(out, diff->tallies[run]->trace);
        json_close(out, '}');
    }
    write_accessors_json(output, diff, RUN_GOOD, "only_good", is_unmatched);
    write_accessors_json(output, diff, RUN_BAD, "only_bad", is_unmatched);
    write_accessors_json(output, diff, RUN_GOOD, "fewer_syncs", syncs_less);
    write_accessors_json(output, diff, RUN_GOOD, "more_failures", fails_more);
    json_open(json_key(out, "warnings"), '[');
    for (unsigned i = 0; i < diff->notes->len; i++) {
        json_string(out, diff->notes->pdata[i]);
    }
    json_close(out, ']');
    text_add(out, "}\n");
}
