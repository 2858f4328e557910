#include "analysis/races/shared_fields.h"

#include "analysis/hashing.h"

struct field_writer {
    uint64_t copy;
    uint32_t offset;
    bool all_atomic;
    const struct field *field;
    const struct thread *thread;
};

struct shared_fields {
    GPtrArray *list;
    GHashTable *by_field;
    struct field_writer writers[PLACE_SLOTS];
};

static void shared_field_destroy(void *data)
{
    g_hash_table_unref(((struct shared_field *)data)->threads);
    g_free(data);
}

struct shared_fields *shared_fields_create(void)
{
    struct shared_fields *shared = g_new0(struct shared_fields, 1);
    shared->list = g_ptr_array_new_with_free_func(shared_field_destroy);
    shared->by_field = g_hash_table_new(NULL, NULL);
    return shared;
}

void shared_fields_destroy(struct shared_fields *shared)
{
    g_ptr_array_unref(shared->list);
    g_hash_table_unref(shared->by_field);
    g_free(shared);
}

static void note_second_writer(struct shared_fields *all, const struct field_writer *writer, const struct event *store)
{
    struct shared_field *shared = g_hash_table_lookup(all->by_field, writer->field);
    if (shared == NULL) {
        shared = g_new(struct shared_field, 1);
        *shared = (struct shared_field){.field = writer->field,
                                        .threads = g_hash_table_new(NULL, NULL),
                                        .all_atomic = true,
                                        .first_seq = store->seq};
        g_ptr_array_add(all->list, shared);
        g_hash_table_insert(all->by_field, (void *)writer->field, shared);
    }
    shared->all_atomic &= writer->all_atomic;
    g_hash_table_add(shared->threads, (void *)writer->thread);
    g_hash_table_add(shared->threads, (void *)store->thread);
}

void shared_fields_add(struct shared_fields *shared, const struct event *store, const struct field_set *fields)
{
    const uint64_t copy = event_copy(store);
    for (uint32_t i = 0; i < fields->count; i++) {
        const struct touched_field *touched = &fields->fields[i];
        const uint32_t offset = touched->has_no_offset ? store->offset : touched->offset;
        struct field_writer *writer = &shared->writers[place_slot(copy, offset, (uint32_t)(uintptr_t)touched->field)];
        if (writer->copy != copy || writer->offset != offset || writer->field != touched->field) {
            *writer = (struct field_writer){copy, offset, true, touched->field, store->thread};
        }
        writer->all_atomic &= (store->flags & EVENT_ATOMIC) != 0;
        if (writer->thread->tid != store->thread->tid) {
            note_second_writer(shared, writer, store);
            writer->thread = store->thread;
        }
    }
}

const GPtrArray *shared_fields_list(const struct shared_fields *shared)
{
    return shared->list;
}
