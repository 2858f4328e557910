#include "export/html/totals.h"

#include "analysis/activity.h"
#include "analysis/counts.h"
#include "analysis/names.h"
#include "base/json.h"
#include "base/shell.h"
#include "print/heap_text.h"

struct heat_cell {
    const struct field *field;
    char *who;
    uint64_t first_seq;
    struct counts counts;
};

static void append_notices(GString *out, const struct trace *trace)
{
    const struct trace_summary *summary = trace_summary(trace);
    const char *const *const lists[] = {summary->warnings, summary->unverified, summary->notices};
    json_open(json_key(out, "notices"), '[');
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        for (const char *const *sentence = lists[i]; *sentence != NULL; sentence++) {
            json_string(out, *sentence);
        }
    }
    if (trace_only_counts(trace)) {
        json_string(out,
                    "The trace was recorded with --count, so its accesses appear only under \"Who touches what\".");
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
                *heat = (struct heat_cell){.field = field, .who = g_strdup(who), .first_seq = entry->first_seq};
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
        json_unsigned(json_key(out, "first"), cell->first_seq);
        json_unsigned(json_key(out, "reads"), cell->counts.of[EVENT_READ]);
        json_unsigned(json_key(out, "writes"), counts_total(&cell->counts) - cell->counts.of[EVENT_READ]);
        json_close(out, '}');
    }
    json_close(out, ']');
}

void totals_append_json(GString *out, const struct tally *tally, const char *input)
{
    g_autofree char *command = g_strjoinv(" ", (char **)trace_summary(tally->trace)->command);
    json_string(json_key(out, "command"), command);
    g_autofree char *word = shell_join((const char *const[]){input, NULL});
    json_string(json_key(out, "input"), word);
    json_unsigned(json_key(out, "recorded"), trace_summary(tally->trace)->events);
    json_unsigned(json_key(out, "total"), tally->events);
    verdict_append_json(out, tally->trace);
    append_notices(out, tally->trace);
    heap_append_type_sites_json(out, tally->trace);
    append_heat(out, tally);
    activity_append_json(json_key(out, "activity"), tally);
}
