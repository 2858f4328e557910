#include "hunt/walk.h"

/* A pointer this close to its object is taken to be good, and a sum that is further to have a bad index. */
#define NEAR 4096U

/* Whether a term of a sum leads to memory that the program has. */
static bool is_good_pointer(const struct walk *walk, const struct origin *term)
{
    struct inquiry *inquiry = walk->inquiry;
    if (term->kind == FROM_FRAME || term->is_address) {
        return true;
    }
    return term->size == WORD_BYTES && could_be_pointer(term->bits) &&
           (inquiry->coverage >= COVERS_CHOSEN || code_module_at(inquiry->code, term->bits) != NULL ||
            history_object_at(inquiry->history, (struct moment){walk->space, inquiry->failure_seq}, term->bits) !=
                NULL);
}

static uint64_t magnitude(struct term term)
{
    const int64_t value =
        (int64_t)((uint64_t)bytes_signed(term.origin->bits, term.origin->size) * (uint64_t)term.factor);
    return value < 0 ? -(uint64_t)value : (uint64_t)value;
}

/* How much a term that is no good pointer looks like a bad one, and not like an index. */
static unsigned pointer_score(const struct walk *walk, struct term term)
{
    struct origin *origin = term.origin;
    if (term.factor != 1 || origin->size != WORD_BYTES) {
        return 0;
    }
    const struct type *type = NULL;
    if (origin->kind == FROM_LOAD && origin_is_known(origin->left)) {
        const uint64_t address = origin->left->bits + origin->shift;
        const struct holder holder =
            holder_of_load(walk->inquiry, (struct moment){walk->space, origin->seq}, origin, address);
        type = holder_scalar_at(&holder, address, WORD_BYTES);
    }
    if (type != NULL && type->kind != TYPE_POINTER && magnitude(term) < NEAR && walk->finding->count != 0) {
        return 0;
    }
    return 1 +
           (type == NULL                 ? 4
            : type->kind == TYPE_POINTER ? 8
                                         : 0) +
           (magnitude(term) >= NEAR ? 2 : origin->bits == 0);
}

/* The pointer was good, and what was added to it was not. */
static enum progress leave_good_pointer(struct walk *walk, const struct sum *sum, const struct origin *pointer)
{
    struct inquiry *inquiry = walk->inquiry;
    const struct failure *failure = inquiry->failure;
    struct origin *whole = walk->lead.origin;
    struct term largest = {0};
    for (unsigned i = 0; i < sum->count; i++) {
        if (sum->terms[i].origin != pointer &&
            (largest.origin == NULL || magnitude(sum->terms[i]) > magnitude(largest))) {
            largest = sum->terms[i];
        }
    }
    const bool is_in_registers = walk->finding->count == walk->first_link;
    if (is_in_registers && largest.origin != NULL && largest.origin->kind == FROM_LOAD && magnitude(largest) >= NEAR &&
        !sum->is_stepped && !site_accesses_own_frame(largest.origin->site)) {
        walk_add_inputs(walk, whole, largest.origin, IS_USED_FOR);
        walk->lead = (struct lead){largest.origin, largest.origin->size, false, IS_USED_FOR, false};
        return GOES_ON;
    }
    walk->lead.origin =
        machine_make(&(struct machine){.arena = &inquiry->arena}, whole->site, FROM_COMPUTATION, whole, NULL);
    bool has_place = walk->depth != 0 || (failure->kind != FAILURE_LOAD && failure->kind != FAILURE_STORE);
    for (unsigned i = 0; i < walk->finding->count; i++) {
        has_place |= !walk->finding->links[i].is_spill;
    }
    if (has_place) {
        return GOES_ON;
    }
    const struct moment moment = {walk->space, inquiry->failure_seq};
    const struct suspect_access access = {moment,
                                          failure->address,
                                          1,
                                          failure->frame != NULL ? code_site_of_frame(inquiry->code, failure->frame)
                                                                 : NULL,
                                          &(struct holder){0},
                                          {.seq = inquiry->failure_seq},
                                          false};
    struct overstep overstep;
    if (access.site == NULL || !overstep_by_fault(inquiry, &access, whole, pointer, &overstep)) {
        return GOES_ON;
    }
    walk_add_inputs(walk, whole, NULL, IS_USED_FOR);
    walk->finding->count = 0;
    return walk_blame_overstep(walk,
                               failure->kind == FAILURE_LOAD ? CAUSE_OVERREAD
                               : overstep.block != NULL      ? CAUSE_OVERRUN
                                                             : CAUSE_OVERWRITTEN,
                               inquiry->failure_seq, &overstep, failure->address);
}

enum progress walk_pass_arithmetic(struct walk *walk)
{
    struct origin *whole = walk->lead.origin;
    struct sum sum;
    origin_to_sum(whole, SPILLS_ARE_TERMS, &sum);
    struct origin *best = NULL;
    unsigned best_score = 0;
    for (unsigned i = 0; i < sum.count; i++) {
        struct origin *term = sum.terms[i].origin;
        /* At the fault itself, a pointer is bad even if it leads somewhere, as to memory that cannot be written. */
        const bool is_used_as_is =
            walk->finding->count == 0 && !sum.is_stepped && whole->bits - term->bits + NEAR < 2 * NEAR;
        const bool is_mere_help = walk->depth != 0;
        if (sum.terms[i].factor == 1 && is_good_pointer(walk, term) && !is_used_as_is && !is_mere_help) {
            return leave_good_pointer(walk, &sum, term);
        }
        const unsigned score = sum.count == 1 && walk->finding->count == 0 ? 1 : pointer_score(walk, sum.terms[i]);
        best = score > best_score ? term : best;
        best_score = MAX(score, best_score);
    }
    if (best == NULL || best == whole) {
        best =
            machine_make(&(struct machine){.arena = &walk->inquiry->arena}, whole->site, FROM_COMPUTATION, whole, NULL);
    } else {
        walk_add_inputs(walk, whole, best, IS_USED_FOR);
    }
    walk->lead.origin = best;
    walk->lead.size = best->size;
    return GOES_ON;
}

const struct link *walk_far_end(const struct walk *walk, bool takes_locals)
{
    const struct link *links = walk->finding->links;
    const struct link *place = NULL;
    const struct link *local = NULL;
    for (const struct link *link = links + walk->first_link; link < links + walk->finding->count; link++) {
        place = !link->is_spill && !link->is_moved ? link : place;
        local = link->holder.kind == HOLDER_LOCAL && !link->holder.is_argument ? link : local;
    }
    return place != NULL || !takes_locals ? place : local;
}

static const char *place_of(const struct walk *walk, const struct code_site *site)
{
    GString *text = g_string_new(NULL);
    code_append_place(text, site);
    return arena_adopt(&walk->inquiry->arena, g_string_free(text, FALSE));
}

enum progress walk_end_at_maker(const struct walk *walk, const struct origin *origin)
{
    struct finding *finding = walk->finding;
    origin = walk->returned != NULL && walk->returned->site == origin->site ? walk->returned : origin;
    const char *place = origin->site != NULL ? place_of(walk, origin->site) : "code that is not known";
    const bool is_returned = origin->returned_seq != 0;
    const struct link *end = walk_far_end(walk, !is_returned);
    finding->suspects_heap = origin->kind == FROM_RESULT && walk->lead.is_pointer && origin->bits + 1 > NEAR;
    if (end != NULL) {
        const struct event write = inquiry_event(walk->inquiry, end->write_seq);
        const struct frame *frame = write.stack->depth != 0 ? write.stack->frames[0] : NULL;
        const struct code_site *site = frame != NULL ? code_site_of_frame(walk->inquiry->code, frame) : NULL;
        finding->count = (unsigned)(end - finding->links) + 1;
        if (origin->kind == FROM_RESULT) {
            walk_remark(walk, "The value came from the call in %s.", place);
        } else if (origin->kind == FROM_CONSTANT && origin->site != NULL && site != NULL &&
                   code_function_of(site) != code_function_of(origin->site)) {
            walk_remark(walk, "The value is a constant that %s %s.", place, is_returned ? "returned" : "passed on");
        }
        return walk_blame(walk, CAUSE_OVERWRITTEN, end->write_seq, false);
    }
    finding->count = walk->first_link;
    if (is_returned) {
        if (origin->kind == FROM_CONSTANT && origin->site != NULL && !origin->site->in_libc) {
            walk_remark(walk, "The value is a constant in %s.", place);
        }
        finding->returned_value = origin->bits;
        return walk_blame(walk, CAUSE_RETURNED, origin->returned_seq, false);
    }
    return walk_remark(walk, "The value was %s %s. It was only ever stored on the stack, so no write is to blame.",
                       origin->kind == FROM_CONSTANT ? "a constant in"
                       : origin->kind == FROM_RESULT ? "the result of a call in"
                                                     : "computed in",
                       place);
}
