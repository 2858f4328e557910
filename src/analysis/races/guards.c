#include "analysis/races/guards.h"

#include "analysis/hashing.h"
#include "analysis/names.h"
#include "analysis/races/lock_labels.h"
#include "base/json.h"
#include "base/output.h"

enum { LISTED_SITES = 8 };

/* The accesses that agree in the first four members. */
struct usage {
    const struct field_set *fields;
    const struct stack *stack;
    const struct label_set *locks;
    bool stores;
    uint64_t count;
};

struct unguarded_site {
    const struct stack *stack;
    uint32_t line;
    uint64_t counts[2]; /* of reads and of stores */
    bool races;
};

struct guard {
    GPtrArray *usages;
    GHashTable *racing_lines;
    const char *lock; /* NULL if none was ever held */
    uint64_t guarded;
    uint64_t accesses;
    GArray *unguarded; /* struct unguarded_site */
};

struct guards {
    struct lock_labels *labels;
    GHashTable *usages;
    GHashTable *by_field;
};

static unsigned usage_hash(const void *key)
{
    const struct usage *usage = key;
    return hash_pair((uintptr_t)usage->fields + ((uintptr_t)usage->locks << 16),
                     (uintptr_t)usage->stack + usage->stores);
}

static int usage_equal(const void *first, const void *second)
{
    const struct usage *a = first;
    const struct usage *b = second;
    return a->fields == b->fields && a->stack == b->stack && a->locks == b->locks && a->stores == b->stores;
}

static void guard_destroy(void *data)
{
    struct guard *guard = data;
    g_ptr_array_unref(guard->usages);
    g_hash_table_unref(guard->racing_lines);
    g_array_unref(guard->unguarded);
    g_free(guard);
}

static struct guard *guard_for(struct guards *guards, const struct field *field)
{
    struct guard *guard = g_hash_table_lookup(guards->by_field, field);
    if (guard == NULL) {
        guard = g_new(struct guard, 1);
        *guard = (struct guard){.usages = g_ptr_array_new(),
                                .racing_lines = g_hash_table_new(g_int_hash, g_int_equal),
                                .unguarded = g_array_new(FALSE, FALSE, sizeof(struct unguarded_site))};
        g_hash_table_insert(guards->by_field, (void *)field, guard);
    }
    return guard;
}

static void add_usage(struct guards *guards, const struct usage *key)
{
    struct usage *usage = g_hash_table_lookup(guards->usages, key);
    if (usage == NULL) {
        usage = g_memdup2(key, sizeof *key);
        g_hash_table_add(guards->usages, usage);
        for (uint32_t i = 0; i < usage->fields->count; i++) {
            g_ptr_array_add(guard_for(guards, usage->fields->fields[i].field)->usages, usage);
        }
    }
    usage->count++;
}

/* A lock that is held for reading does not guard a store. */
static bool is_guarded_by(const struct usage *usage, const char *lock)
{
    for (uint32_t i = 0; i < usage->locks->count; i++) {
        if (usage->locks->labels[i].text == lock && !(usage->stores && usage->locks->labels[i].is_shared)) {
            return true;
        }
    }
    return false;
}

/* A field that is only read under a lock does not need it, unless it is in a race. */
static void try_lock(struct guard *guard, const char *lock)
{
    uint64_t guarded = 0;
    bool is_needed = g_hash_table_size(guard->racing_lines) != 0;
    for (guint i = 0; i < guard->usages->len; i++) {
        const struct usage *usage = guard->usages->pdata[i];
        if (is_guarded_by(usage, lock)) {
            guarded += usage->count;
            is_needed |= usage->stores;
        }
    }
    if (is_needed && guarded > guard->guarded) {
        guard->lock = lock;
        guard->guarded = guarded;
    }
}

/* The lock that is held most often. One lock goes before its family, and an inner lock before an outer one. */
static void choose_lock(struct guard *guard)
{
    g_autoptr(GHashTable) tried = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < guard->usages->len; i++) {
        const struct usage *usage = guard->usages->pdata[i];
        guard->accesses += usage->count;
        for (uint32_t j = usage->locks->count; j-- > 0;) {
            if (g_hash_table_add(tried, (void *)usage->locks->labels[j].text)) {
                try_lock(guard, usage->locks->labels[j].text);
            }
        }
    }
}

static int compare_sites(const void *first, const void *second)
{
    return ((const struct unguarded_site *)second)->races - ((const struct unguarded_site *)first)->races;
}

static void list_unguarded(struct guard *guard, struct traits *traits)
{
    for (guint i = 0; i < guard->usages->len; i++) {
        const struct usage *usage = guard->usages->pdata[i];
        const uint32_t line = traits_line(traits, usage->stack);
        const bool races = g_hash_table_contains(guard->racing_lines, &line);
        if (guard->lock != NULL ? is_guarded_by(usage, guard->lock) : !races) {
            continue;
        }
        guint at = 0;
        while (at < guard->unguarded->len && g_array_index(guard->unguarded, struct unguarded_site, at).line != line) {
            at++;
        }
        if (at == guard->unguarded->len) {
            const struct unguarded_site site = {.stack = usage->stack, .line = line, .races = races};
            g_array_append_val(guard->unguarded, site);
        }
        g_array_index(guard->unguarded, struct unguarded_site, at).counts[usage->stores] += usage->count;
    }
    g_array_sort(guard->unguarded, compare_sites);
}

struct guards *guards_find(const struct race_results *results, struct field_map *fields,
                           const struct event_filter *filter)
{
    if (results->order == NULL) {
        return NULL;
    }
    struct guards *guards = g_new(struct guards, 1);
    *guards = (struct guards){lock_labels_create(), g_hash_table_new_full(usage_hash, usage_equal, g_free, NULL),
                              g_hash_table_new_full(NULL, NULL, NULL, guard_destroy)};
    struct event_reader *reader = event_reader_create(results->trace, filter);
    for (const struct event *event = event_reader_next(reader); event != NULL; event = event_reader_next(reader)) {
        if (event->kind <= EVENT_UPDATE && !(traits_of(results->traits, event) & (TRAIT_INTERNAL | TRAIT_ATOMIC))) {
            add_usage(guards,
                      &(struct usage){field_map_lookup(fields, event), event->stack,
                                      lock_labels_of(guards->labels, event->locks), event->kind != EVENT_READ, 0});
        }
    }
    event_reader_destroy(reader);
    for (guint i = 0; i < results->races->len; i++) {
        struct race *race = results->races->pdata[i];
        GHashTable *lines = guard_for(guards, race->field)->racing_lines;
        g_hash_table_add(lines, &race->lines[0]);
        g_hash_table_add(lines, &race->lines[1]);
    }
    GHashTableIter each;
    void *guard = NULL;
    for (g_hash_table_iter_init(&each, guards->by_field); g_hash_table_iter_next(&each, NULL, &guard);) {
        choose_lock(guard);
        list_unguarded(guard, results->traits);
    }
    return guards;
}

void guards_destroy(struct guards *guards)
{
    if (guards != NULL) {
        g_hash_table_unref(guards->by_field);
        g_hash_table_unref(guards->usages);
        lock_labels_destroy(guards->labels);
        g_free(guards);
    }
}

static void append_site_text(GString *out, const struct unguarded_site *site, bool colour)
{
    site_append_text(g_string_append(out, "    without it: "), site->stack);
    for (unsigned stores = 0; stores < 2; stores++) {
        if (site->counts[stores] != 0) {
            text_counted(g_string_append(out, ", "), site->counts[stores], stores ? "write" : "read");
        }
    }
    if (site->races) {
        colour_text(g_string_append(out, ", "), colour, COLOUR_RED, "in a race");
    }
    text_add(out, "\n");
}

void guards_append_text(GString *out, const struct guards *guards, const struct field *field, bool colour)
{
    const struct guard *guard = g_hash_table_lookup(guards->by_field, field);
    if (guard == NULL || (guard->lock == NULL && guard->unguarded->len == 0)) {
        return;
    }
    colour_text(g_string_append(out, "  "), colour, COLOUR_CYAN, field->label);
    if (guard->lock == NULL) {
        text_add(out, " needs a lock, and has none\n");
    } else {
        text_safe(g_string_append(out, " is guarded by "), guard->lock);
        text_grouped(g_string_append(out, " in "), guard->guarded);
        text_grouped(g_string_append(out, " of "), guard->accesses);
        text_add(out, guard->accesses == 1 ? " access\n" : " accesses\n");
    }
    for (guint i = 0; i < MIN(guard->unguarded->len, LISTED_SITES); i++) {
        append_site_text(out, &g_array_index(guard->unguarded, struct unguarded_site, i), colour);
    }
    if (guard->unguarded->len > LISTED_SITES) {
        g_string_append_printf(out, "    and %u more; --json lists them all\n", guard->unguarded->len - LISTED_SITES);
    }
}

void guards_append_json(GString *out, const struct guards *guards, const struct field *field)
{
    const struct guard *guard = g_hash_table_lookup(guards->by_field, field);
    json_string(json_key(out, "guard"), guard != NULL ? guard->lock : NULL);
    json_unsigned(json_key(out, "guarded"), guard != NULL ? guard->guarded : 0);
    json_open(json_key(out, "unguarded"), '[');
    for (guint i = 0; guard != NULL && i < guard->unguarded->len; i++) {
        const struct unguarded_site *site = &g_array_index(guard->unguarded, struct unguarded_site, i);
        json_open(out, '{');
        site_append_json(json_key(out, "site"), site->stack);
        json_unsigned(json_key(out, "reads"), site->counts[0]);
        json_unsigned(json_key(out, "writes"), site->counts[1]);
        json_bool(json_key(out, "races"), site->races);
        json_close(out, '}');
    }
    json_close(out, ']');
}
