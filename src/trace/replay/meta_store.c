#include "trace/replay/meta_store.h"

enum { LARGEST_META_CHUNK = 128 << 20 };

static const size_t least_sizes[] = {
    [META_RUN] = sizeof(struct run_meta),       [META_PROCESS] = PROCESS_META_LEAST_SIZE,
    [META_MODULE] = sizeof(struct module_meta), [META_MAPPING] = sizeof(struct mapping_meta),
    [META_STACK] = sizeof(struct stack_meta),   [META_CLASS] = sizeof(struct class_meta),
    [META_POINT] = sizeof(struct point_meta),   [META_COUNT] = sizeof(struct count_meta),
    [META_SITE] = sizeof(struct site_meta),     [META_CRASH] = sizeof(struct crash_meta),
};

void meta_store_init(struct meta_store *store)
{
    *store = (struct meta_store){.module_list = g_ptr_array_new(),
                                 .processes = g_ptr_array_new(),
                                 .process_offsets = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
                                 .runs = g_ptr_array_new(),
                                 .counts = g_ptr_array_new(),
                                 .sites = g_ptr_array_new(),
                                 .crashes = g_ptr_array_new()};
}

static void free_list(void *list)
{
    g_ptr_array_unref(list);
}

void meta_store_deinit(struct meta_store *store)
{
    struct id_map *const maps[] = {&store->seen_offsets,    &store->modules, &store->stacks,
                                   &store->classes,         &store->points,  &store->processes_by_space,
                                   &store->processes_by_pid};
    for (size_t i = 0; i < G_N_ELEMENTS(maps); i++) {
        id_map_deinit(maps[i], NULL);
    }
    id_map_deinit(&store->mappings_by_space, free_list);
    GPtrArray *const lists[] = {store->module_list, store->processes, store->runs,
                                store->counts,      store->sites,     store->crashes};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        free_list(lists[i]);
    }
    g_array_unref(store->process_offsets);
    arena_deinit(&store->arena);
}

static void add_process(struct meta_store *store, struct process_meta *process)
{
    process->name[sizeof process->name - 1] = '\0';
    process->next_program[sizeof process->next_program - 1] = '\0';
    g_ptr_array_add(store->processes, process);
    id_map_put(&store->processes_by_pid, id_pair(process->space, process->pid), process);
    if (id_map_get(&store->processes_by_space, process->space) == NULL) {
        id_map_put(&store->processes_by_space, process->space, process);
    }
}

static void add_crash(struct meta_store *store, struct crash_meta *crash, size_t size)
{
    crash->state.stack_size = (uint32_t)MIN(crash->state.stack_size, size - MIN(size, sizeof *crash));
    g_ptr_array_add(store->crashes, crash);
}

static void add_mapping(struct meta_store *store, struct mapping_meta *mapping)
{
    GPtrArray *mappings = id_map_get(&store->mappings_by_space, mapping->space);
    if (mappings == NULL) {
        mappings = g_ptr_array_new();
        id_map_put(&store->mappings_by_space, mapping->space, mappings);
    }
    g_ptr_array_add(mappings, mapping);
}

static void add_record(struct meta_store *store, uint64_t offset, uint32_t type, const void *bytes, size_t size)
{
    if (type >= G_N_ELEMENTS(least_sizes) || least_sizes[type] == 0 ||
        (store->takes_only_changing && type != META_PROCESS && type != META_COUNT && type != META_SITE &&
         type != META_CRASH)) {
        return;
    }
    /* The members that an older release's process record lacks read as zeros. */
    const size_t room = type == META_PROCESS ? sizeof(struct process_meta) : least_sizes[type];
    /* The two extra zero bytes terminate a class's two strings, even in a damaged record. */
    void *record = memcpy(arena_alloc(&store->arena, MAX(size, room) + 2), bytes, size);
    switch (type) {
    case META_RUN:
        g_ptr_array_add(store->runs, record);
        break;
    case META_PROCESS:
        add_process(store, record);
        g_array_append_val(store->process_offsets, offset);
        break;
    case META_MODULE:
        g_ptr_array_add(store->module_list, record);
        id_map_put(&store->modules, ((struct module_meta *)record)->id, record);
        break;
    case META_MAPPING:
        add_mapping(store, record);
        break;
    case META_STACK:
        id_map_put(&store->stacks, ((struct stack_meta *)record)->id, record);
        break;
    case META_CLASS:
        id_map_put(&store->classes, ((struct class_meta *)record)->id, record);
        break;
    case META_POINT:
        id_map_put(&store->points, ((struct point_meta *)record)->id, record);
        break;
    case META_CRASH:
        add_crash(store, record, size);
        break;
    default:
        g_ptr_array_add(type == META_COUNT ? store->counts : store->sites, record);
    }
}

/* False if the chunk must be read again. */
static bool read_chunk(struct meta_store *store, struct raw_file *file, struct chunk_view *chunk)
{
    const uint32_t start = chunk->consumed;
    const uint32_t length = MIN(chunk->length - start, LARGEST_META_CHUNK) & ~7U;
    g_autofree uint32_t *words = g_malloc(length);
    raw_file_read(file, chunk, start, words, length);

    /* A read of a changing file may fetch a record's body before its head. So heads come from the first read, and
     * bodies from a second. */
    g_autofree uint32_t *later = file->running ? g_malloc(length) : NULL;
    if (later != NULL) {
        raw_file_read(file, chunk, start, later, length);
    }
    const uint32_t *bodies = later != NULL ? later : words;
    for (uint32_t at = 0; at < length;) {
        const uint32_t *record = words + at / sizeof *words;
        /* A writer has just started a record here, so the next words may be its body and not a head. */
        if (*record == 0 && bodies[at / sizeof *words] != 0 && file->following) {
            return false;
        }
        const uint64_t size = *record == 0 ? 8 : RECORD_SIZE(*record);
        if (size == 0 || size > length - at) {
            file->damaged |= !file->truncated && !file->running;
            break;
        }
        const uint64_t offset = chunk->offset + sizeof(struct chunk) + start + at;
        const bool finished = *record != 0 && RECORD_TYPE(*record) != META_PENDING;
        if (finished && id_map_get(&store->seen_offsets, offset) == NULL) {
            add_record(store, offset, RECORD_TYPE(*record), bodies + at / sizeof *words, size);
        }
        if (finished && chunk->consumed == start + at) {
            chunk->consumed += (uint32_t)size;
        } else if (finished && file->following) {
            id_map_put(&store->seen_offsets, offset, store);
        }
        at += (uint32_t)size;
    }
    return true;
}

void meta_store_update(struct meta_store *store, struct raw_file *file)
{
    for (guint i = 0; i < file->chunks->len; i++) {
        struct chunk_view *chunk = file->chunks->pdata[i];
        while (chunk->kind == CHUNK_META && chunk->consumed < chunk->length && !read_chunk(store, file, chunk)) {
        }
    }
}

void meta_store_refresh(struct meta_store *store, struct raw_file *file)
{
    id_map_deinit(&store->processes_by_space, NULL);
    id_map_deinit(&store->processes_by_pid, NULL);
    id_map_deinit(&store->seen_offsets, NULL);
    g_ptr_array_set_size(store->processes, 0);
    g_array_set_size(store->process_offsets, 0);
    g_ptr_array_set_size(store->counts, 0);
    g_ptr_array_set_size(store->sites, 0);
    g_ptr_array_set_size(store->crashes, 0);
    for (guint i = 0; i < file->chunks->len; i++) {
        struct chunk_view *chunk = file->chunks->pdata[i];
        chunk->consumed = chunk->kind == CHUNK_META ? 0 : chunk->consumed;
    }
    store->takes_only_changing = true;
    meta_store_update(store, file);
}
