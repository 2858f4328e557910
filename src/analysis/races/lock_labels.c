#include "analysis/races/lock_labels.h"

#include "analysis/names.h"

enum { MOST_MEMBERS = 256, RECENT_SETS = 1 << 12 };

#define NAMELESS_FAMILY "a lock with no name"

struct lock_labels {
    GStringChunk *texts;
    GHashTable *members; /* the locks of families that have a label of their own */
    GHashTable *sets;    /* by their labels as text */
    struct {
        uint64_t hash;
        const struct label_set *set;
    } recent[RECENT_SETS];
};

struct lock_labels *lock_labels_create(void)
{
    struct lock_labels *labels = g_new0(struct lock_labels, 1);
    labels->texts = g_string_chunk_new(4096);
    labels->members = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    labels->sets = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return labels;
}

void lock_labels_destroy(struct lock_labels *labels)
{
    g_string_chunk_free(labels->texts);
    g_hash_table_unref(labels->members);
    g_hash_table_unref(labels->sets);
    g_free(labels);
}

/* Without its indices, and without the id of the block that it lies in. */
static void append_family(GString *out, const char *name)
{
    field_append_shape(out, name != NULL ? name : NAMELESS_FAMILY);
    const char *id = strrchr(out->str, '#');
    if (id != NULL) {
        g_string_erase(out, id - out->str, (gssize)strspn(id + 1, G_CSET_DIGITS) + 1);
    }
}

static void add_lock(struct lock_labels *labels, GArray *set, const struct sync *lock)
{
    g_autoptr(GString) own = g_string_new(NULL);
    g_autoptr(GString) family = g_string_new(NULL);
    sync_append_name(own, lock);
    append_family(family, lock->name);
    const bool has_family = !g_string_equal(own, family);
    if (has_family && g_hash_table_size(labels->members) < MOST_MEMBERS) {
        g_hash_table_add(labels->members, g_strdup(own->str));
    }
    struct lock_label label = {g_string_chunk_insert_const(labels->texts, family->str),
                               lock->operation == SYNC_READ_LOCK};
    g_array_append_val(set, label);
    if (has_family && g_hash_table_contains(labels->members, own->str)) {
        label.text = g_string_chunk_insert_const(labels->texts, own->str);
        g_array_append_val(set, label);
    }
}

static const struct label_set *intern_set(struct lock_labels *labels, const struct held_locks *held)
{
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(struct lock_label));
    g_autoptr(GString) key = g_string_new(NULL);
    for (uint32_t i = 0; held != NULL && i < held->count; i++) {
        add_lock(labels, found, &held->locks[i]);
    }
    for (guint i = 0; i < found->len; i++) {
        const struct lock_label *label = &g_array_index(found, struct lock_label, i);
        g_string_append(g_string_append(key, label->text), label->is_shared ? "\r" : "\n");
    }
    struct label_set *set = g_hash_table_lookup(labels->sets, key->str);
    if (set == NULL) {
        set = g_malloc(sizeof *set + found->len * sizeof *set->labels);
        set->count = found->len;
        for (guint i = 0; i < found->len; i++) {
            set->labels[i] = g_array_index(found, struct lock_label, i);
        }
        g_hash_table_insert(labels->sets, g_strdup(key->str), set);
    }
    return set;
}

const struct label_set *lock_labels_of(struct lock_labels *labels, const struct held_locks *held)
{
    const uint64_t hash = held_locks_hash(held);
    const size_t slot = hash % RECENT_SETS;
    if (labels->recent[slot].set == NULL || labels->recent[slot].hash != hash) {
        labels->recent[slot].hash = hash;
        labels->recent[slot].set = intern_set(labels, held);
    }
    return labels->recent[slot].set;
}
