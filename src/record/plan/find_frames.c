#include "base/output.h"
#include "record/plan/local_candidates.h"
#include "symbols/frame_layout.h"
#include "symbols/frame_words.h"
#include "symbols/functions.h"

static void add_word(const struct lookup *lookup, const struct function *function, enum rank rank, const GArray *points,
                     const char *word, const char *buffers)
{
    struct request *request = lookup->request;
    if (points->len != 0) {
        struct label *label = label_create(request->pattern.is_glob ? function->name : request->text);
        label->origin = ORIGIN_FRAME;
        label->shape = g_strconcat(word, buffers, NULL);
        candidate_set_points(
            candidate_add(lookup->candidates, request, rank, (struct plan_item){.size = sizeof(void *)}, label), points,
            0);
    }
}

static bool add_function(const struct lookup *lookup, struct code_map *map, const struct function *function,
                         enum rank rank, GError **error)
{
    Dwarf_Die entry;
    const bool is_described = code_map_function(map, function->code.start, &entry);
    g_autoptr(GArray) ranges = is_described ? scope_ranges(&entry) : NULL;
    if (ranges == NULL || ranges->len == 0 ||
        g_array_index(ranges, struct code_range, 0).start != function->code.start) {
        g_clear_pointer(&ranges, g_array_unref);
        ranges = g_array_new(FALSE, FALSE, sizeof(struct code_range));
        g_array_append_val(ranges, function->code);
    }
    struct stack_frame frame;
    if (!stack_frame_read(lookup->module->file, ranges, &frame, error)) {
        return false;
    }
    g_autofree char *buffers = is_described ? frame_describe_buffers(&frame, &entry) : NULL;
    g_autoptr(GArray) return_address = frame_return_address_points(&frame);
    g_autoptr(GArray) canary = frame_canary_points(&frame);
    add_word(lookup, function, rank, return_address, FRAME_LAYOUT_RETURN_ADDRESS, buffers);
    add_word(lookup, function, rank, canary, FRAME_LAYOUT_CANARY, buffers);
    stack_frame_deinit(&frame);
    return return_address->len != 0 ||
           fail_with(error, "it only returns or jumps to another function, so it has no frame to watch");
}

/* The name of the first function into which the request's was inlined, or NULL. */
static char *find_host(const struct lookup *lookup, struct code_map *map, const char *source)
{
    g_autoptr(GArray) inlined = g_array_new(FALSE, FALSE, sizeof(struct code_range));
    functions_add_inlined(lookup->module->file, &lookup->request->pattern, source, inlined);
    const struct module_symbol *host =
        inlined->len != 0 ? code_map_symbol(map, g_array_index(inlined, struct code_range, 0).start) : NULL;
    return host != NULL ? name_of_function(host->name) : NULL;
}

static bool tell_of_inlining(const struct lookup *lookup, const char *host, GError **error)
{
    if (lookup->candidates->len == 0) {
        return fail_with(error,
                         "in %s it was inlined everywhere, so it has no frame of its own; use --frame %s, or give it "
                         "__attribute__((noinline))",
                         lookup->module->name, host);
    }
    complain("--frame %s: in %s some calls were inlined, and those use their callers' frames; add --frame %s",
             lookup->request->text, lookup->module->name, host);
    return true;
}

bool find_frames(const struct lookup *lookup, GError **error)
{
    const struct request *request = lookup->request;
    struct known_module *module = lookup->module;
    const char *source = NULL;
    if (!request_allows_module(request, module, &source)) {
        return true;
    }
    const bool reads_debug_info = !module->is_system_library || request_names_module(request, module);
    g_autoptr(GArray) functions = functions_find(module->file, &request->pattern, source);
    struct code_map *map = code_map_create(module->file, reads_debug_info);
    g_autoptr(GError) failure = NULL;
    for (guint i = 0; i < functions->len; i++) {
        const struct function *function = &g_array_index(functions, struct function, i);
        const enum rank rank = request_rank(request, module, function->match, function->exported, function->in_libc);
        const bool is_outranked = rank == RANK_SYSTEM_PRIVATE && request->best > rank;
        /* A glob passes over the functions that cannot be served. */
        if (function->part != PART_COLD && !is_outranked) {
            add_function(lookup, map, function, rank,
                         failure == NULL && !request->pattern.is_glob && reads_debug_info ? &failure : NULL);
        }
    }
    g_autofree char *host = reads_debug_info && !request->pattern.is_glob ? find_host(lookup, map, source) : NULL;
    code_map_destroy(map);
    local_add_unwinder(lookup);
    if (failure != NULL && lookup->candidates->len == 0) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    return host == NULL || (lookup->candidates->len == 0 && request->best != RANK_NONE) ||
           tell_of_inlining(lookup, host, error);
}
