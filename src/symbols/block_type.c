#include "symbols/block_type.h"

#include "base/id_map.h"
#include "format/meta.h"
#include "symbols/members.h"
#include "symbols/rust_vec.h"
#include "symbols/subobjects.h"

#include <inttypes.h>

struct site_node {
    struct allocation_site site;
    struct id_map outer; /* struct site_node, by the next frame */
};

struct type_inference {
    const struct type_homes *homes;
    struct id_map flows; /* by module */
    struct site_node *root;
};

static struct site_node *create_node(struct allocation_site site)
{
    struct site_node *node = g_new0(struct site_node, 1);
    node->site = site;
    node->site.candidates = site.inner != NULL ? g_array_copy(site.inner->candidates)
                                               : g_array_new(FALSE, FALSE, sizeof(struct type_candidate));
    return node;
}

static void destroy_node(void *data)
{
    struct site_node *node = data;
    id_map_deinit(&node->outer, destroy_node);
    g_array_unref(node->site.candidates);
    g_free(node);
}

struct type_inference *type_inference_create(const struct type_homes *homes)
{
    struct type_inference *inference = g_new(struct type_inference, 1);
    *inference = (struct type_inference){
        homes, .root = create_node((struct allocation_site){.goes_on = true, .size = SIZE_FORM_UNKNOWN})};
    return inference;
}

static void destroy_flows(void *flows)
{
    block_flows_destroy(flows);
}

void type_inference_destroy(struct type_inference *inference)
{
    if (inference != NULL) {
        destroy_node(inference->root);
        id_map_deinit(&inference->flows, destroy_flows);
        g_free(inference);
    }
}

static void add_candidate(const struct type_homes *homes, struct allocation_site *site, struct type_candidate candidate)
{
    struct type_clue *clue = &candidate.clue;
    if (clue->class_name != NULL && !type_homes_find(homes, clue->class_name, &candidate.home, &clue->type)) {
        return;
    }
    type_homes_complete(homes, &candidate.home, &clue->type);
    struct module_file *file = candidate.home.file;
    if (!type_resolve(file, &candidate.clue.type, &candidate.resolved)) {
        return;
    }
    const bool has_members = type_has_members(&candidate.resolved);
    candidate.size = type_size(file, &candidate.resolved, 0);
    if (candidate.size == 0) {
        return;
    }
    candidate.flexible_offset = has_members ? type_flexible_offset(file, &candidate.resolved) : 0;
    candidate.is_bytes = !has_members && candidate.size == 1;
    /* Behind a wrapper's header, what fits only as an array is more likely the first block of a pool. */
    candidate.may_be_array = !site->is_single && candidate.flexible_offset == 0 &&
                             !(has_members && size_form_has_header(site->size, candidate.size)) &&
                             (site->inner->offset == 0 || site->inner->offset == sizeof(size_t) ||
                              site->inner->offset == 2 * sizeof(size_t));
    candidate.clue.offset += (uint32_t)site->inner->offset;
    g_array_append_val(site->candidates, candidate);
}

static struct site_node *add_frame(struct type_inference *inference, const struct allocation_site *inner,
                                   uint64_t frame)
{
    struct site_node *node = create_node((struct allocation_site){.inner = inner, .depth = inner->depth + 1});
    struct allocation_site *site = &node->site;
    struct type_candidate candidate = {.home.module = FRAME_MODULE(frame), .site = site};
    struct code_map *code = NULL;
    const bool is_exact = (frame & FRAME_EXACT) != 0;
    /* Any other exact frame was interrupted by a signal, and gets no result. */
    if ((is_exact && inner->depth != 0) ||
        !inference->homes->open(candidate.home.module, inference->homes->context, &candidate.home.file, &code)) {
        return node;
    }
    struct block_flows *flows = id_map_get(&inference->flows, candidate.home.module);
    if (flows == NULL) {
        flows = block_flows_create(candidate.home.file, code);
        id_map_put(&inference->flows, candidate.home.module, flows);
    }
    const unsigned out_argument = inner->flow != NULL ? inner->flow->out_argument : 0;
    const struct block_flow *flow = is_exact ? block_flow_of_allocator(flows, FRAME_ADDRESS(frame))
                                             : block_flow_after_call(flows, FRAME_ADDRESS(frame), out_argument);
    /* A function that ended in a jump lies between the two frames, and may have had other arguments. */
    if (out_argument != 0 && flow->callee != 0 && flow->callee != inner->flow->function) {
        return node;
    }
    const bool passes_size_on = flow->size.factor == 1 && flow->size.constant == 0;
    site->flow = flow;
    site->size = passes_size_on && inner->offset == 0 ? inner->size : flow->size;
    site->inlined_wrappers = flow->inlined_wrappers;
    site->is_single = inner->is_single || flow->is_single;
    site->is_string = inner->is_string || flow->is_string;
    site->offset = inner->offset + flow->returned_offset;
    site->goes_on = (flow->is_returned || flow->out_argument != 0) && site->offset >= 0 && site->offset <= UINT16_MAX &&
                    site->depth < BLOCK_TYPE_MAX_FRAMES;
    if (inner->flow != NULL && inner->flow->is_vec && !flow->is_vec) {
        site->goes_on = false;
        candidate.clue.kind = CLUE_RECEIVED;
        if (vec_element_at(code, FRAME_ADDRESS(frame) - 1, &candidate.clue.type)) {
            add_candidate(inference->homes, site, candidate);
        }
        return node;
    }
    for (guint i = 0; i < flow->clues->len; i++) {
        candidate.clue = g_array_index(flow->clues, struct type_clue, i);
        add_candidate(inference->homes, site, candidate);
    }
    return node;
}

const struct allocation_site *type_inference_site(struct type_inference *inference, const uint64_t *frames,
                                                  size_t count)
{
    struct site_node *node = inference->root;
    for (size_t i = 0; i < count && node->site.goes_on; i++) {
        struct site_node *outer = id_map_get(&node->outer, frames[i]);
        if (outer == NULL) {
            outer = add_frame(inference, &node->site, frames[i]);
            id_map_put(&node->outer, frames[i], outer);
        }
        node = outer;
    }
    return &node->site;
}

/* How well a candidate explains a block's size, worst first. */
enum fit { FIT_NONE, FIT_BYTES, FIT_PART, FIT_WHOLE };

static enum fit fit_of(const struct type_candidate *candidate, uint64_t block_size)
{
    const uint64_t room = block_size - MIN(block_size, candidate->clue.offset);
    Dwarf_Die resolved = candidate->resolved;
    if (candidate->is_bytes) {
        return room != 0 && candidate->clue.kind != CLUE_PASSED ? FIT_BYTES : FIT_NONE;
    }
    if (room == candidate->size) {
        return FIT_WHOLE;
    }
    const bool starts_block =
        candidate->flexible_offset != 0
            ? room >= candidate->flexible_offset
            : room > candidate->size &&
                  (type_has_members(&resolved) || (candidate->may_be_array && room % candidate->size == 0));
    return starts_block && candidate->clue.kind != CLUE_PASSED ? FIT_PART : FIT_NONE;
}

static bool is_same_type(Dwarf_Die left, Dwarf_Die right)
{
    const char *name = dwarf_diename(&left);
    return left.addr == right.addr ||
           (dwarf_bytesize(&left) == dwarf_bytesize(&right) && dwarf_tag(&left) == dwarf_tag(&right) &&
            g_strcmp0(name, dwarf_diename(&right)) == 0);
}

struct start_search {
    Dwarf_Die wanted;
    bool is_found;
};

static bool look_at_start(const struct subobject *part, void *context)
{
    struct start_search *search = context;
    Dwarf_Die type = part->type;
    search->is_found |=
        part->offset == 0 && type_resolve(part->home.file, &type, &type) && is_same_type(type, search->wanted);
    return part->offset == 0 && !search->is_found;
}

static bool starts_with(const struct type_candidate *whole, const struct type_candidate *start)
{
    struct start_search search = {.wanted = start->resolved};
    subobjects_visit(NULL, (struct subobject){.home = whole->home, .type = whole->resolved, .count = 1}, 0,
                     look_at_start, &search);
    return search.is_found;
}

/* For two that fit equally well. A header or a base class is smaller than the type that it starts. */
static bool is_better(const struct type_candidate *later, const struct type_candidate *earlier)
{
    if (later->size != earlier->size) {
        return later->size > earlier->size;
    }
    if (is_same_type(later->resolved, earlier->resolved)) {
        return earlier->clue.kind == CLUE_PASSED && later->clue.kind != CLUE_PASSED;
    }
    return starts_with(later, earlier) || (later->clue.kind > earlier->clue.kind && !starts_with(earlier, later));
}

/* The code takes the block for one type on one branch and for another on another, and the size suits both. */
static bool is_in_doubt(const struct allocation_site *site, const struct type_candidate *best, uint64_t size)
{
    for (guint i = 0; best->clue.is_conditional && i < site->candidates->len; i++) {
        const struct type_candidate *other = &g_array_index(site->candidates, struct type_candidate, i);
        if (fit_of(other, size) == fit_of(best, size) && (other->clue.kind >= best->clue.kind) &&
            !starts_with(best, other)) {
            return true;
        }
    }
    return false;
}

struct block_type block_type_choose(const struct allocation_site *site, uint64_t size)
{
    const struct type_candidate *best = NULL;
    enum fit best_fit = FIT_NONE;
    for (guint i = 0; i < site->candidates->len; i++) {
        const struct type_candidate *candidate = &g_array_index(site->candidates, struct type_candidate, i);
        const enum fit fit = fit_of(candidate, size);
        if (fit > best_fit || (fit == best_fit && fit > FIT_BYTES && is_better(candidate, best))) {
            best = candidate;
            best_fit = fit;
        }
    }
    if (best == NULL || (best_fit != FIT_BYTES && is_in_doubt(site, best, size))) {
        return (struct block_type){.site = site};
    }
    const uint64_t room = size - best->clue.offset;
    const bool is_array = (best->may_be_array || best->is_bytes) && room % best->size == 0;
    return (struct block_type){.candidate = best,
                               .count = is_array ? room / best->size : 1,
                               .is_exact = is_array || room == best->size,
                               .site = best_fit == FIT_BYTES ? site : best->site};
}

struct block_type block_type_largest(const struct allocation_site *site)
{
    uint64_t size = 0;
    for (guint i = 0; i < site->candidates->len; i++) {
        const struct type_candidate *candidate = &g_array_index(site->candidates, struct type_candidate, i);
        size = MAX(size, candidate->clue.offset + candidate->size);
    }
    return block_type_choose(site, size);
}

char *block_type_shape(const struct block_type *type)
{
    const uint32_t offset = type->candidate->clue.offset;
    if (offset != 0 && type->count > 1) {
        return g_strdup_printf("+%u[0:%" PRIu64 "]", offset, type->count - 1);
    }
    return offset == 0 && (type->is_exact || type->candidate->flexible_offset != 0) ? g_strdup("")
                                                                                    : g_strdup_printf("+%u", offset);
}
