#include "analysis/races/late_locks.h"

struct suspect {
    const struct race *race;
    uint64_t found_seq;
    const struct thread *users[2]; /* the last at each line */
};

/* The first that follows all of the race's cases, or 0. */
static uint64_t next_found(const GArray *found_seqs, const struct race *race)
{
    for (guint i = 0; !race_has_collided(race) && i < found_seqs->len; i++) {
        if (g_array_index(found_seqs, uint64_t, i) > race->newest_first) {
            return g_array_index(found_seqs, uint64_t, i);
        }
    }
    return 0;
}

static bool is_explained_by(struct suspect *suspect, const struct event *access, uint32_t line)
{
    bool is_explained = false;
    for (unsigned i = 0; i < 2 && access->seq > suspect->found_seq; i++) {
        if (suspect->race->lines[i] == line) {
            is_explained |= suspect->users[1 - i] != NULL && suspect->users[1 - i] != access->thread;
            suspect->users[i] = access->thread;
        }
    }
    return is_explained;
}

unsigned late_locks_explain(GPtrArray *races, const GArray *found_seqs, struct trace *trace, struct field_map *fields,
                            struct traits *traits)
{
    g_autoptr(GHashTable) by_field = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    struct event_filter filter = {.kinds = 1U << EVENT_READ | 1U << EVENT_WRITE | 1U << EVENT_UPDATE,
                                  .from = UINT64_MAX};
    unsigned suspected = 0;
    for (guint i = 0; i < races->len; i++) {
        const struct suspect suspect = {.race = races->pdata[i], .found_seq = next_found(found_seqs, races->pdata[i])};
        if (suspect.found_seq != 0) {
            if (!g_hash_table_contains(by_field, suspect.race->field)) {
                g_hash_table_insert(by_field, (void *)suspect.race->field, g_array_new(FALSE, FALSE, sizeof suspect));
            }
            g_array_append_val(g_hash_table_lookup(by_field, suspect.race->field), suspect);
            filter.from = MIN(filter.from, suspect.found_seq);
            suspected++;
        }
    }
    unsigned explained = 0;
    struct event_reader *reader = event_reader_create(trace, &filter);
    for (const struct event *event; explained < suspected && (event = event_reader_next(reader)) != NULL;) {
        const struct field_set *touched = field_map_lookup(fields, event);
        for (uint32_t i = 0; i < touched->count; i++) {
            GArray *suspects = g_hash_table_lookup(by_field, touched->fields[i].field);
            for (guint j = suspects != NULL ? suspects->len : 0; j-- > 0;) {
                struct suspect *suspect = &g_array_index(suspects, struct suspect, j);
                if (is_explained_by(suspect, event, traits_line(traits, event->stack))) {
                    g_ptr_array_remove(races, (void *)suspect->race);
                    g_array_remove_index_fast(suspects, j);
                    explained++;
                }
            }
        }
    }
    event_reader_destroy(reader);
    return explained;
}
