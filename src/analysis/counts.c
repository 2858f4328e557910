#include "analysis/counts.h"

#include "base/compare.h"
#include "base/json.h"

static const char *const column_names[COUNT_COLUMNS] = {"reads", "writes", "updates", "unseen", "other"};

void counts_add(struct counts *counts, const struct tally_entry *entry)
{
    counts->of[MIN((unsigned)entry->kind, COUNT_OTHER)] += entry->count;
}

uint64_t counts_total(const struct counts *counts)
{
    uint64_t total = 0;
    for (unsigned column = 0; column < COUNT_COLUMNS; column++) {
        total += counts->of[column];
    }
    return total;
}

int counts_compare(const struct counts *first, const struct counts *second)
{
    return compare_numbers(counts_total(second), counts_total(first));
}

/* With no `counts`, the columns' names. */
static void append_columns(GString *out, const struct counts *counts, const struct counts *totals)
{
    for (unsigned column = 0; column < COUNT_COLUMNS; column++) {
        if (column > EVENT_WRITE && totals->of[column] == 0) {
            continue;
        }
        const size_t start = out->len;
        text_grouped(out, totals->of[column]);
        const size_t width = MAX(out->len - start, strlen(column_names[column]));
        g_string_truncate(out, start);
        if (counts == NULL) {
            text_add(out, column_names[column]);
        } else {
            text_grouped(out, counts->of[column]);
        }
        text_align_right(out, start, width);
        text_add(out, "  ");
    }
}

void counts_append_heading(GString *out, const struct counts *totals)
{
    append_columns(out, NULL, totals);
}

void counts_append_text(GString *out, const struct counts *counts, const struct counts *totals)
{
    append_columns(out, counts, totals);
}

void counts_append_json(GString *out, const struct counts *counts)
{
    for (unsigned column = 0; column < COUNT_COLUMNS; column++) {
        if (column <= EVENT_UPDATE || counts->of[column] > 0) {
            json_unsigned(json_key(out, column_names[column]), counts->of[column]);
        }
    }
}
