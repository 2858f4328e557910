#include "trace/replay/stacks.h"

#include "symbols/linked_libc.h"
#include "trace/model/system_code.h"

struct expansion {
    struct stacks *stacks;
    const struct module *module;
    uint64_t offset;
    GPtrArray *frames;
    bool is_libc;
};

static guint hash_stack(const void *key)
{
    const struct stack *stack = key;
    guint hash = 0;
    for (uint32_t i = 0; i < stack->depth; i++) {
        hash = (hash ^ hash >> 15) * 0x9e3779b1U + (guint)((uintptr_t)stack->frames[i] >> 3);
    }
    return hash;
}

static gboolean same_stack(const void *left, const void *right)
{
    const struct stack *a = left;
    const struct stack *b = right;
    return a->depth == b->depth && memcmp(a->frames, b->frames, a->depth * sizeof(void *)) == 0;
}

static guint hash_frame(const void *key)
{
    const struct frame *frame = key;
    return g_int64_hash(&frame->offset) * 31 + frame->line;
}

/* A frame's strings are interned, so pointers can be compared. */
static gboolean same_frame(const void *left, const void *right)
{
    const struct frame *a = left;
    const struct frame *b = right;
    return a->offset == b->offset && a->line == b->line && a->function == b->function && a->path == b->path &&
           a->module == b->module && a->build_id == b->build_id && a->inlined == b->inlined;
}

void stacks_init(struct stacks *stacks, struct modules *modules)
{
    *stacks = (struct stacks){.modules = modules,
                              .first_ids = g_array_new(FALSE, TRUE, sizeof(uint32_t)),
                              .distinct_stacks = g_hash_table_new(hash_stack, same_stack),
                              .distinct_frames = g_hash_table_new(hash_frame, same_frame),
                              .strings = g_hash_table_new(g_str_hash, g_str_equal)};
}

void stacks_deinit(struct stacks *stacks)
{
    id_map_deinit(&stacks->by_id, NULL);
    id_map_deinit(&stacks->by_raw_frame, NULL);
    g_array_unref(stacks->first_ids);
    g_hash_table_unref(stacks->distinct_stacks);
    g_hash_table_unref(stacks->distinct_frames);
    g_hash_table_unref(stacks->strings);
}

static const char *intern(struct stacks *stacks, const char *text)
{
    if (text == NULL || text[0] == '\0') {
        return NULL;
    }
    const char *kept = g_hash_table_lookup(stacks->strings, text);
    if (kept == NULL) {
        kept = arena_string(&stacks->modules->trace->arena, text);
        g_hash_table_add(stacks->strings, (void *)kept);
    }
    return kept;
}

/* The functions of ichnaea.h. Without debug info only those called through a pointer show, by their private names. */
static bool is_annotation(const struct code_place *place)
{
    if (place->plain_name == NULL || !g_str_has_prefix(place->plain_name, "ichnaea_")) {
        return false;
    }
    return g_str_has_suffix(place->plain_name, "_") || g_strcmp0(path_tail(place->path), "ichnaea.h") == 0;
}

static void add_place(const struct code_place *place, void *context)
{
    struct expansion *expansion = context;
    struct stacks *stacks = expansion->stacks;
    const struct module *module = expansion->module;
    if (is_annotation(place)) {
        return;
    }
    struct trace *trace = stacks->modules->trace;
    struct frame frame = {
        .index = trace->frames->len,
        .line = place->line,
        .function = intern(stacks, place->function),
        .plain_name = intern(stacks, place->plain_name),
        .path = intern(stacks, place->path),
        .module = module != NULL ? intern(stacks, module->name) : NULL,
        .build_id = module != NULL ? intern(stacks, module->build_id) : NULL,
        .offset = expansion->offset,
        .inlined = place->inlined,
        .in_libc = expansion->is_libc || (place->inlined && path_is_libc_header(place->path)),
        .in_system = expansion->is_libc || place->is_system || (module != NULL && module->is_system) ||
                     function_is_from_system(place->plain_name, place->path),
    };
    frame.file = path_tail(frame.path);
    struct frame *kept = g_hash_table_lookup(stacks->distinct_frames, &frame);
    if (kept == NULL) {
        kept = trace_add_row(trace, trace->frames, &frame, sizeof frame);
        g_hash_table_add(stacks->distinct_frames, kept);
    }
    g_ptr_array_add(expansion->frames, kept);
}

static struct stack *copy_stack(struct trace *trace, const struct stack *stack)
{
    struct stack *copy = ARENA_NEW(&trace->arena, struct stack, 1);
    const struct frame **frames = ARENA_NEW(&trace->arena, const struct frame *, stack->depth);
    for (uint32_t i = 0; i < stack->depth; i++) {
        frames[i] = stack->frames[i];
    }
    *copy = (struct stack){.index = stack->index, .depth = stack->depth, .frames = frames};
    return copy;
}

static const struct stack *expand(struct stacks *stacks, uint64_t raw_frame)
{
    const struct stack *known = id_map_get(&stacks->by_raw_frame, raw_frame);
    if (known != NULL) {
        return known;
    }
    const struct module *module = modules_get(stacks->modules, FRAME_MODULE(raw_frame));
    g_autoptr(GPtrArray) frames = g_ptr_array_new();
    const bool is_libc =
        module != NULL && (module->is_libc || (module->file != NULL &&
                                               linked_libc_has_code(module->file, raw_frame_instruction(raw_frame))));
    struct expansion expansion = {stacks, module, FRAME_ADDRESS(raw_frame), frames, is_libc};
    if (module != NULL && module->code != NULL) {
        code_map_visit(module->code, raw_frame_instruction(raw_frame), add_place, &expansion);
    } else if (module == NULL || !module->is_ichnaea) {
        add_place(&(struct code_place){0}, &expansion);
    }
    known = copy_stack(stacks->modules->trace,
                       &(struct stack){.depth = frames->len, .frames = (const struct frame *const *)frames->pdata});
    id_map_put(&stacks->by_raw_frame, raw_frame, (void *)known);
    return known;
}

uint32_t stacks_count_frames(struct stacks *stacks, uint64_t raw_frame)
{
    return expand(stacks, raw_frame)->depth;
}

const struct stack *stacks_resolve(struct stacks *stacks, const uint64_t *raw_frames, size_t count)
{
    struct trace *trace = stacks->modules->trace;
    const struct frame *frames[STACK_MAX_DEPTH];
    struct stack stack = {.index = trace->stacks->len, .frames = frames};
    for (size_t i = 0; i < count; i++) {
        const struct stack *part = expand(stacks, raw_frames[i]);
        for (uint32_t j = 0; j < part->depth && stack.depth < STACK_MAX_DEPTH; j++) {
            frames[stack.depth++] = part->frames[j];
        }
    }
    if (stack.depth == 0) {
        return trace_empty_stack(trace);
    }
    struct stack *kept = g_hash_table_lookup(stacks->distinct_stacks, &stack);
    if (kept == NULL) {
        kept = copy_stack(trace, &stack);
        g_ptr_array_add(trace->stacks, kept);
        g_hash_table_add(stacks->distinct_stacks, kept);
    }
    return kept;
}

const struct stack *stacks_resolve_id(struct stacks *stacks, uint32_t id)
{
    const struct stack_meta *meta = id_map_get(&stacks->modules->meta->stacks, id);
    if (meta == NULL) {
        return trace_empty_stack(stacks->modules->trace);
    }
    const struct stack *stack = stacks_resolve(stacks, meta->frames, raw_stack_depth(meta));
    id_map_put(&stacks->by_id, id, (void *)stack);
    if (stack->index >= stacks->first_ids->len) {
        g_array_insert_val(stacks->first_ids, stack->index, id);
    }
    return stack;
}

bool stacks_add_row(struct stacks *stacks, uint32_t id)
{
    struct trace *trace = stacks->modules->trace;
    const uint32_t index = trace->stacks->len;
    if (id_map_get(&stacks->by_id, id) != NULL) {
        return false;
    }
    struct stack stack = *stacks_resolve_id(stacks, id);
    if (stack.index != index) {
        stack.index = index;
        trace_add_row(trace, trace->stacks, &stack, sizeof stack);
    }
    return true;
}
