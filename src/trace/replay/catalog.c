#include "trace/replay/catalog.h"

#include "base/compare.h"
#include "symbols/names.h"
#include "trace/replay/classes.h"
#include "trace/replay/probe_names.h"

#define BINARIES_ALWAYS_KEPT 64U

void catalog_init(struct catalog *catalog, struct trace *trace, bool use_files)
{
    *catalog = (struct catalog){.trace = trace,
                                .modules = {.trace = trace, .meta = &catalog->meta, .use_files = use_files},
                                .types = {.table = trace_type_table(trace)},
                                .classes = classes_create(catalog)};
    meta_store_init(&catalog->meta);
    stacks_init(&catalog->stacks, &catalog->modules);
}

void catalog_deinit(struct catalog *catalog)
{
    classes_destroy(catalog->classes);
    id_map_deinit(&catalog->threads, NULL);
    id_map_deinit(&catalog->latest_threads, NULL);
    id_map_deinit(&catalog->points, NULL);
    type_loader_deinit(&catalog->types);
    stacks_deinit(&catalog->stacks);
    modules_deinit(&catalog->modules);
    meta_store_deinit(&catalog->meta);
}

const struct thread *catalog_thread(struct catalog *catalog, uint32_t space, uint32_t pid, uint32_t tid)
{
    struct thread *thread =
        space != 0 ? id_map_get(&catalog->threads, id_pair(space, tid)) : id_map_get(&catalog->latest_threads, tid);
    if (thread != NULL && thread->pid == pid) {
        return thread;
    }
    struct trace *trace = catalog->trace;
    const struct process_meta *process = id_map_get(&catalog->meta.processes_by_pid, id_pair(space, pid));
    thread = trace_add_indexed(trace, trace->threads, sizeof *thread);
    thread->pid = pid;
    thread->tid = tid;
    thread->space = space;
    thread->program = process != NULL ? arena_string(&trace->arena, process->name) : NULL;
    id_map_put(&catalog->threads, id_pair(space, tid), thread);
    id_map_put(&catalog->latest_threads, tid, thread);
    return thread;
}

static void add_prototype(struct catalog *catalog, const struct point_meta *meta, struct raw_point *point)
{
    const struct module *module = modules_get(&catalog->modules, meta->module);
    struct prototype prototype;
    if (module != NULL && module->code != NULL &&
        prototype_read(module->file, module->code, meta->address, &prototype)) {
        raw_point_set_prototype(point, &prototype, &catalog->types);
        prototype_deinit(&prototype);
    }
}

const struct raw_point *catalog_point(struct catalog *catalog, uint32_t id)
{
    struct trace *trace = catalog->trace;
    const struct point_meta *meta = id_map_get(&catalog->meta.points, id);
    const uint64_t key = meta != NULL ? id : UINT64_MAX;
    struct raw_point *raw = id_map_get(&catalog->points, key);
    if (raw != NULL) {
        return raw;
    }
    raw = trace_add_indexed(trace, trace->points, sizeof *raw);
    raw->point.name = "(unnamed)";
    if (meta != NULL) {
        raw->id = id;
        const bool mangled = g_str_has_prefix(meta->name, "_Z");
        raw->point.name =
            arena_adopt(&trace->arena, mangled ? symbol_source_name(meta->name, false) : g_strdup(meta->name));
        raw->point.signed_args = meta->signed_args;
    }
    if (meta != NULL && meta->kind == POINT_CALL) {
        add_prototype(catalog, meta, raw);
    } else if (meta != NULL) {
        probe_name_parameters(&raw->point, &trace->arena);
        raw_point_set_floats(raw, meta, &catalog->types);
    }
    id_map_put(&catalog->points, key, raw);
    return raw;
}

static const char *name_neighbour(struct catalog *catalog, uint64_t raw_frame)
{
    const struct module *module = modules_get(&catalog->modules, FRAME_MODULE(raw_frame));
    if (module == NULL) {
        return NULL;
    }
    const char *name = modules_name_address(&catalog->modules, module->meta->id, FRAME_ADDRESS(raw_frame), "");
    return name != NULL ? name
                        : arena_printf(&catalog->trace->arena, "%s+0x%" G_GINT64_MODIFIER "x", module->name,
                                       FRAME_ADDRESS(raw_frame));
}

static int compare_costs(const void *left, const void *right)
{
    const struct site_meta *a = *(void *const *)left;
    const struct site_meta *b = *(void *const *)right;
    const uint64_t a_cost = site_cost_estimate(a->traps, a->neighbour_hits);
    const uint64_t b_cost = site_cost_estimate(b->traps, b->neighbour_hits);
    return compare_numbers(b_cost, a_cost);
}

/* Thousands of sites trap once or twice. They are counted, but naming them would slow every recording down. */
static void add_sites(struct catalog *catalog)
{
    enum { NAMED_SITES = 200 };
    struct trace *trace = catalog->trace;
    g_ptr_array_sort(catalog->meta.sites, compare_costs);
    for (guint i = 0; i < catalog->meta.sites->len; i++) {
        const struct site_meta *meta = catalog->meta.sites->pdata[i];
        const uint64_t frame = meta->frame | FRAME_EXACT;
        const struct site_cost site = {
            .stack = stacks_resolve(&catalog->stacks, &frame, i < NAMED_SITES),
            .fate = meta->fate,
            .is_syscall = meta->is_syscall != 0,
            .traps = meta->traps,
            .neighbour_hits = meta->neighbour_hits,
            .neighbour = i < NAMED_SITES ? name_neighbour(catalog, meta->neighbour) : NULL,
        };
        trace_add_row(trace, trace->sites, &site, sizeof site);
    }
}

static void add_texts(struct catalog *catalog)
{
    static const struct {
        enum run_text what;
        enum text_list list;
    } kept[] = {{RUN_ARGUMENT, TEXT_COMMAND},
                {RUN_SPEC, TEXT_SPECS},
                {RUN_REQUEST, TEXT_REQUESTS},
                {RUN_TYPE_SITE, TEXT_TYPE_SITES},
                {RUN_DEBUG_DIR, TEXT_DEBUG_DIRS},
                {RUN_HOST, TEXT_HOST},
                {RUN_ID, TEXT_RUN_ID}};
    for (guint i = 0; i < catalog->meta.runs->len; i++) {
        const struct run_meta *run = catalog->meta.runs->pdata[i];
        for (size_t j = 0; j < G_N_ELEMENTS(kept); j++) {
            if (run->what == kept[j].what) {
                trace_add_text(catalog->trace, kept[j].list, "%s", run->text);
            }
        }
    }
    /* A build loads thousands of modules, of which only those that have had a use can matter to a type. */
    for (guint i = 0; i < catalog->meta.module_list->len; i++) {
        const struct module_meta *meta = catalog->meta.module_list->pdata[i];
        if (meta->path[0] == '/' && !module_path_is_ichnaea(meta->path) &&
            (i < BINARIES_ALWAYS_KEPT || id_map_get(&catalog->modules.by_id, meta->id) != NULL)) {
            g_autofree char *version = module_version(meta);
            trace_add_text(catalog->trace, TEXT_BINARIES, "%s %s", version, meta->path);
        }
    }
}

/* Maps id_pair(space, pid) to a crash_meta. A fault that a handler caught is the cause of any signal that follows. */
static void choose_crashes(const struct catalog *catalog, struct id_map *crashes)
{
    for (guint i = 0; i < catalog->meta.crashes->len; i++) {
        struct crash_meta *crash = catalog->meta.crashes->pdata[i];
        const uint64_t key = id_pair(crash->space, crash->pid);
        if ((crash->state.flags & CRASH_SURVIVED) == 0 &&
            ((crash->state.flags & CRASH_CAUGHT) != 0 || id_map_get(crashes, key) == NULL)) {
            id_map_put(crashes, key, crash);
        }
    }
}

void catalog_add_run_details(struct catalog *catalog)
{
    struct trace *trace = catalog->trace;
    struct id_map crashes = {0};
    choose_crashes(catalog, &crashes);
    add_texts(catalog);
    for (guint i = 0; i < catalog->meta.processes->len; i++) {
        const struct process_meta *meta = catalog->meta.processes->pdata[i];
        struct trace_process process = {.pid = meta->pid,
                                        .parent_pid = meta->parent_pid,
                                        .state = meta->state,
                                        .name = arena_string(&trace->arena, meta->name),
                                        .signal = meta->signal,
                                        .outlived = meta->outlived != 0,
                                        .has_exit_status = meta->has_exit_status != 0,
                                        .exit_status = meta->exit_status};
        if (meta->state == PROCESS_CRASHED && meta->signal != 0) {
            process.crash = meta->crash;
            process.crash.stack = stacks_get(&catalog->stacks, meta->crash.stack)->index;
        }
        const struct crash_meta *crash = id_map_get(&crashes, id_pair(meta->space, meta->pid));
        if (crash != NULL && meta->state != PROCESS_REPLACED && meta->state != PROCESS_DETACHED) {
            const size_t size = sizeof crash->state + crash->state.stack_size;
            struct crash_state *state = memcpy(arena_alloc(&trace->arena, size), &crash->state, size);
            state->stack = stacks_get(&catalog->stacks, state->stack)->index;
            state->message[sizeof state->message - 1] = '\0';
            process.crash_state = state;
        }
        trace_add_row(trace, trace->processes, &process, sizeof process);
        /* This adds the fork only if a ring overwrote its record. */
        trace_add_fork(trace, meta->space, meta->parent_space, 0);
    }
    id_map_deinit(&crashes, NULL);
    add_sites(catalog);
}
