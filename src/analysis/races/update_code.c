#include "analysis/races/update_code.h"

#include "trace/store/binaries.h"

enum { DEEPEST_CHAIN = 6 };

struct update_code {
    const struct trace *trace;
    GHashTable *finders; /* by module and build id; NULL for one that is missing */
};

static void destroy_finder(void *finder)
{
    if (finder != NULL) {
        path_finder_destroy(finder);
    }
}

struct update_code *update_code_create(const struct trace *trace)
{
    struct update_code *code = g_new(struct update_code, 1);
    *code = (struct update_code){trace, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, destroy_finder)};
    return code;
}

void update_code_destroy(struct update_code *code)
{
    g_hash_table_unref(code->finders);
    g_free(code);
}

static struct path_finder *finder_for(struct update_code *code, const struct frame *frame)
{
    g_autofree char *key = g_strjoin(" ", frame->module, frame->build_id, NULL);
    void *finder = NULL;
    if (!g_hash_table_lookup_extended(code->finders, key, NULL, &finder)) {
        struct module_file *file = binary_open_for_frame(code->trace, frame);
        finder = file != NULL ? path_finder_create(file) : NULL;
        g_hash_table_insert(code->finders, g_steal_pointer(&key), finder);
    }
    return finder;
}

/* The frames that are not inlined. */
static GPtrArray *calls_of(const struct stack *stack)
{
    GPtrArray *calls = g_ptr_array_new();
    for (uint32_t i = 0; i < stack->depth; i++) {
        if (!stack->frames[i]->inlined) {
            g_ptr_array_add(calls, (void *)stack->frames[i]);
        }
    }
    return calls;
}

/* Either stack may have lost its outer frames. */
static bool have_same_callers(const GPtrArray *first, guint from_first, const GPtrArray *second, guint from_second)
{
    const guint shared = MIN(first->len - from_first, second->len - from_second);
    return (shared != 0 || first->len == second->len) &&
           memcmp(first->pdata + from_first, second->pdata + from_second, shared * sizeof(void *)) == 0;
}

/* Returns how many of the innermost frames are in the module. */
static unsigned list_addresses(const GPtrArray *calls, const struct frame *home, uint64_t addresses[DEEPEST_CHAIN])
{
    unsigned count = 0;
    for (; count < MIN(calls->len, DEEPEST_CHAIN); count++) {
        const struct frame *frame = calls->pdata[count];
        if (frame->module == NULL || g_strcmp0(frame->module, home->module) != 0) {
            break;
        }
        addresses[count] = frame->offset;
    }
    return count;
}

enum code_verdict update_code_find(struct update_code *code, const struct stack *read, const struct stack *store,
                                   struct update_path *path)
{
    if (read->depth == 0) {
        return CODE_APART;
    }
    g_autoptr(GPtrArray) read_calls = calls_of(read);
    g_autoptr(GPtrArray) store_calls = calls_of(store);
    uint64_t loads[DEEPEST_CHAIN];
    uint64_t stores[DEEPEST_CHAIN];
    const unsigned load_count = list_addresses(read_calls, read->frames[0], loads);
    const unsigned store_count = list_addresses(store_calls, read->frames[0], stores);
    for (unsigned i = 1; i <= load_count; i++) {
        for (unsigned j = 1; j <= store_count; j++) {
            if (!have_same_callers(read_calls, i, store_calls, j)) {
                continue;
            }
            struct path_finder *finder = finder_for(code, read->frames[0]);
            if (finder == NULL) {
                return CODE_MISSING;
            }
            if (path_finder_search(finder, (struct call_chain){loads, i}, (struct call_chain){stores, j}, path)) {
                return CODE_READ;
            }
        }
    }
    return CODE_APART;
}
