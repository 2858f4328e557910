#include "export/html/totals.h"

#include "analysis/activity.h"
#include "analysis/counts.h"
#include "analysis/findings.h"
#include "analysis/names.h"
#include "base/json.h"
#include "print/misuse_text.h"

enum { MOST_FINDINGS = 4, MOST_MISUSES = 8, MOST_SHARED_FIELDS = 100 };

struct heat_cell {
    const struct field *field;
    char *who;
    struct counts counts;
};

static void append_notices(GString *out, const struct trace *trace, bool filtered)
{
    const struct trace_summary *summary = trace_summary(trace);
    const char *const *const lists[] = {summary->warnings, summary->unverified, summary->notices};
    json_open(json_key(out, "notices"), '[');
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        for (const char *const *sentence = lists[i]; *sentence != NULL; sentence++) {
            json_string(out, *sentence);
        }
    }
    if (filtered) {
        json_string(out, "This page holds only the events that passed the export's filters.");
    }
    if (trace_only_counts(trace)) {
        json_string(out, "Recorded with --count: accesses appear only in the heat map.");
    }
    json_close(out, ']');
}

static void append_finding(GString *out, GString *text, uint64_t seq)
{
    json_open(out, '{');
    json_string(json_key(out, "text"), text->str);
    json_unsigned(json_key(out, "seq"), seq);
    json_close(out, '}');
    g_string_truncate(text, 0);
}

static void append_findings(GString *out, const struct tally *tally)
{
    g_autoptr(GArray) misuses = misuse_find(tally->trace);
    const GPtrArray *updates = tally->races->lost_updates;
    const GPtrArray *shared = tally->races->shared_fields;
    g_autoptr(GString) text = g_string_new(NULL);
    json_unsigned(json_key(out, "moreFindings"), updates->len - MIN(updates->len, MOST_FINDINGS));
    json_open(json_key(out, "findings"), '[');
    for (unsigned i = 0; i < MIN(misuses->len, MOST_MISUSES); i++) {
        const struct misuse *misuse = &g_array_index(misuses, struct misuse, i);
        misuse_append_line(text, misuse);
        if (i + 1 == MOST_MISUSES && misuses->len > MOST_MISUSES) {
            g_string_append_printf(text, "; `ichnaea check` lists %u more", misuses->len - MOST_MISUSES);
        }
        append_finding(out, text, misuse->first_seq);
    }
    for (unsigned i = 0; i < MIN(updates->len, MOST_FINDINGS); i++) {
        const struct lost_update *update = updates->pdata[i];
        lost_update_append_text(text, update);
        append_finding(out, text, update->overwrite.seq);
    }
    json_close(out, ']');
    json_unsigned(json_key(out, "sharedCount"), shared->len);
    json_open(json_key(out, "shared"), '[');
    for (unsigned i = 0; i < MIN(shared->len, MOST_SHARED_FIELDS); i++) {
        const struct shared_field *field = shared->pdata[i];
        shared_field_append_text(text, field);
        append_finding(out, text, field->first_seq);
    }
    json_close(out, ']');
}

static void heat_cell_destroy(void *data)
{
    g_free(((struct heat_cell *)data)->who);
    g_free(data);
}

static GPtrArray *heat_cells(const struct tally *tally)
{
    GPtrArray *cells = g_ptr_array_new_with_free_func(heat_cell_destroy);
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (unsigned i = 0; i < tally->entries->len; i++) {
        const struct tally_entry *entry = tally->entries->pdata[i];
        g_autofree char *who = function_short_label(stack_user_frame(entry->stack));
        for (uint32_t j = 0; entry->fields != NULL && j < entry->fields->count; j++) {
            const struct field *field = entry->fields->fields[j].field;
            g_autofree char *key = g_strconcat(field->label, "\n", who, NULL);
            struct heat_cell *heat = g_hash_table_lookup(by_key, key);
            if (heat == NULL) {
                heat = g_new(struct heat_cell, 1);
                *heat = (struct heat_cell){.field = field, .who = g_strdup(who)};
                g_ptr_array_add(cells, heat);
                g_hash_table_insert(by_key, g_steal_pointer(&key), heat);
            }
            counts_add(&heat->counts, entry);
        }
    }
    return cells;
}

static void append_heat(GString *out, const struct tally *tally)
{
    g_autoptr(GPtrArray) cells = heat_cells(tally);
    json_open(json_key(out, "heat"), '[');
    for (unsigned i = 0; i < cells->len; i++) {
        const struct heat_cell *cell = cells->pdata[i];
        json_open(out, '{');
        json_string(json_key(out, "field"), cell->field->label);
        json_string(json_key(out, "who"), cell->who);
        json_unsigned(json_key(out, "reads"), cell->counts.of[EVENT_READ]);
        json_unsigned(json_key(out, "writes"), counts_total(&cell->counts) - cell->counts.of[EVENT_READ]);
        json_close(out, '}');
    }
    json_close(out, ']');
}

void totals_append_json(GString *out, const struct tally *tally, bool filtered)
{
    g_autofree char *command = g_strjoinv(" ", (char **)trace_summary(tally->trace)->command);
    json_string(json_key(out, "command"), command);
    json_unsigned(json_key(out, "total"), tally->events);
    verdict_append_json(out, tally->trace);
    append_notices(out, tally->trace, filtered);
    append_findings(out, tally);
    append_heat(out, tally);
    activity_append_json(json_key(out, "activity"), tally);
}
