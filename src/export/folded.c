#include "analysis/call_tree.h"
#include "analysis/grouping.h"
#include "analysis/names.h"
#include "export/export.h"

/* Takes over `name`. Semicolons separate frames, and the format has no escape for them. */
static void append_frame(GString *line, char *name)
{
    text_safe(line, g_strdelimit(name, ";", ':'));
    g_free(name);
}

static char *fold(const struct tally_cell *cell)
{
    GString *line = g_string_new(NULL);
    for (uint32_t depth = cell->stack->depth; depth > 0; depth--) {
        append_frame(line, function_label(cell->stack->frames[depth - 1]));
        text_add(line, ";");
    }
    if (cell->fields != NULL) {
        g_string_append_printf(line, "%s ", event_kind_name(cell->kind));
    }
    append_frame(line, cell_subject(cell));
    return g_string_free(line, FALSE);
}

bool export_folded(const struct export_job *job, GError **error)
{
    (void)error;
    struct tally *tally = tally_create(job->trace, job->filter);
    g_autoptr(GHashTable) totals = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (unsigned i = 0; i < tally->cells->len; i++) {
        const struct tally_cell *cell = tally->cells->pdata[i];
        if (cell->kind != EVENT_RETURN) {
            char *line = fold(cell);
            const uint64_t total = GPOINTER_TO_SIZE(g_hash_table_lookup(totals, line)) + cell->count;
            g_hash_table_insert(totals, line, GSIZE_TO_POINTER(total));
        }
    }
    g_autofree const char **lines = group_sorted(totals);
    for (const char **line = lines; *line != NULL && output_drain(job->output); line++) {
        g_string_append_printf(job->output->text, "%s %zu\n", *line,
                               GPOINTER_TO_SIZE(g_hash_table_lookup(totals, *line)));
    }
    tally_destroy(tally);
    return true;
}
