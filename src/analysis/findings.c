#include "analysis/findings.h"

#include "analysis/names.h"
#include "analysis/races/race_output.h"
#include "base/compare.h"
#include "base/json.h"
#include "base/output.h"
#include "print/value.h"

enum { LISTED_THREADS = 8, LISTED_FINDINGS = 20 };

static int compare_threads(const void *first, const void *second)
{
    const struct thread *a = first;
    const struct thread *b = second;
    return compare_numbers(a->tid, b->tid);
}

static GList *writers_of(const struct shared_field *shared)
{
    return g_list_sort(g_hash_table_get_keys(shared->threads), compare_threads);
}

void shared_field_append_text(GString *out, const struct shared_field *shared)
{
    text_safe(out, shared->field->name);
    text_add(out, shared->all_atomic ? " is written atomically by " : " is written by ");
    text_counted(out, g_hash_table_size(shared->threads), "thread");
    g_autoptr(GList) writers = writers_of(shared);
    const GList *writer = writers;
    for (unsigned i = 0; writer != NULL && i < LISTED_THREADS; writer = writer->next, i++) {
        text_add(out, i == 0 ? ": " : ", ");
        text_unsigned(out, ((const struct thread *)writer->data)->tid);
    }
    text_add(out, writer != NULL ? ", ..." : "");
}

void lost_update_append_text(GString *out, const struct lost_update *update)
{
    text_safe(out, update->field->name);
    text_add(out, ": ");
    text_counted(out, update->count, "lost update");
    text_add(out, " at ");
    site_append_text(out, update->overwrite.stack);
}

static bool keep_if_exact(const struct leaf *leaf, void *context)
{
    struct leaf *wanted = context;
    if (leaf->offset == wanted->offset && leaf->size == wanted->size && leaf->bit_size == 0) {
        wanted->type = leaf->type;
    }
    return false;
}

static void append_value(GString *out, struct trace *trace, const struct lost_update *update,
                         const struct race_step *step)
{
    if (!update->has_values) {
        text_add(out, "it");
        return;
    }
    struct leaf leaf = {.path = "", .offset = update->offset, .size = update->size};
    object_visit_leaves(update->object, update->offset, update->size, keep_if_exact, &leaf);
    const struct value_scope scope = {.trace = trace, .thread = step->thread, .seq = step->seq};
    value_append_text(out, &scope, &leaf, (const uint8_t *)&step->value);
}

static void append_step_text(GString *out, struct trace *trace, const struct lost_update *update,
                             const struct race_step *step, const char *verb)
{
    if (step->thread != NULL) {
        g_string_append_printf(out, "    #%" G_GUINT64_FORMAT " thread %u %s ", step->seq, step->thread->tid, verb);
        append_value(out, trace, update, step);
        text_add(out, " at ");
        site_append_text(out, step->stack);
        text_add(out, "\n");
    }
}

static void append_heading(GString *out, bool enabled, enum colour colour, const char *heading, unsigned count)
{
    if (count > 0) {
        text_add(out, "\n");
        colour_text(out, enabled, colour, heading);
        if (count > LISTED_FINDINGS) {
            g_string_append_printf(out, " (the first %u of %u; --json lists them all)", LISTED_FINDINGS, count);
        }
        text_add(out, "\n");
    }
}

void findings_append_text(GString *out, const struct tally *tally, bool colour)
{
    const GPtrArray *shared = tally->races->shared_fields;
    append_heading(out, colour, COLOUR_YELLOW, "Written by several threads", shared->len);
    for (unsigned i = 0; i < MIN(shared->len, LISTED_FINDINGS); i++) {
        shared_field_append_text(g_string_append(out, "  "), shared->pdata[i]);
        text_add(out, "\n");
    }
    const GPtrArray *updates = tally->races->lost_updates;
    append_heading(out, colour, COLOUR_RED, "Lost updates", updates->len);
    for (unsigned i = 0; i < MIN(updates->len, LISTED_FINDINGS); i++) {
        const struct lost_update *update = updates->pdata[i];
        lost_update_append_text(g_string_append(out, "  "), update);
        text_add(out, update->count > 1 ? "; the first:\n" : ":\n");
        const bool one_instruction = update->read.seq == update->overwrite.seq;
        append_step_text(out, tally->trace, update, &update->read, one_instruction ? "had loaded" : "read");
        append_step_text(out, tally->trace, update, &update->lost, "wrote");
        append_step_text(out, tally->trace, update, &update->overwrite,
                         update->has_values ? "overwrote that with" : "overwrote");
        if (update->doubt != NULL) {
            g_string_append_printf(out, "    This does not prove a data race: %s.\n", update->doubt);
        }
    }
    if (tally->races->races->len != 0) {
        races_append_total(g_string_append(out, "\n"), tally->races);
        text_add(out, ". `ichnaea races` shows their accesses.\n");
    }
}

static void open_finding(GString *out, const struct field *field)
{
    json_open(out, '{');
    json_string(json_key(out, "object"), field->object);
    json_optional_string(out, "field", field->path[0] != '\0' ? field->path : NULL);
}

static void append_step_json(GString *out, const char *key, const struct lost_update *update,
                             const struct race_step *step)
{
    if (step->thread != NULL) {
        json_open(json_key(out, key), '{');
        json_unsigned(json_key(out, "seq"), step->seq);
        json_unsigned(json_key(out, "pid"), step->thread->pid);
        json_unsigned(json_key(out, "tid"), step->thread->tid);
        if (update->has_values) {
            json_hex(json_key(out, "value"), (const uint8_t *)&step->value, update->size);
        }
        site_append_json(json_key(out, "site"), step->stack);
        json_close(out, '}');
    }
}

static void append_shared_json(GString *out, const struct shared_field *shared)
{
    open_finding(out, shared->field);
    json_bool(json_key(out, "atomic"), shared->all_atomic);
    json_open(json_key(out, "tids"), '[');
    g_autoptr(GList) writers = writers_of(shared);
    for (const GList *writer = writers; writer != NULL; writer = writer->next) {
        json_unsigned(out, ((const struct thread *)writer->data)->tid);
    }
    text_add(out, "]}");
}

void findings_append_json(GString *out, const struct tally *tally)
{
    const GPtrArray *shared = tally->races->shared_fields;
    json_open(json_key(out, "shared_fields"), '[');
    for (unsigned i = 0; i < shared->len; i++) {
        append_shared_json(out, shared->pdata[i]);
    }
    json_close(out, ']');

    const GPtrArray *updates = tally->races->lost_updates;
    json_open(json_key(out, "lost_updates"), '[');
    for (unsigned i = 0; i < updates->len; i++) {
        const struct lost_update *update = updates->pdata[i];
        open_finding(out, update->field);
        json_unsigned(json_key(out, "count"), update->count);
        json_bool(json_key(out, "collided"), update->doubt == NULL);
        json_optional_string(out, "doubt", update->doubt);
        append_step_json(out, "read", update, &update->read);
        append_step_json(out, "lost", update, &update->lost);
        append_step_json(out, "overwrite", update, &update->overwrite);
        json_close(out, '}');
    }
    json_close(out, ']');
}
