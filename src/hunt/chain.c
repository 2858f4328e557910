#include "hunt/chain.h"

#include "format/plan.h"
#include "hunt/ask.h"
#include "hunt/lifetime.h"
#include "hunt/walk.h"

#include <inttypes.h>

#define MOST_LEADS 32U
#define MOST_NARROW_LEADS 1U

static bool is_text(uint64_t value, uint32_t size)
{
    unsigned printable = 0;
    for (uint32_t i = 0; i < size; i++) {
        printable += g_ascii_isprint((char)(value >> 8 * i)) ? 1 : 0;
    }
    return printable > size - size / 4;
}

static struct origin *load_behind(struct origin *origin, uint64_t *offset)
{
    while (origin->kind == FROM_PART && *offset < origin->size) {
        *offset += origin->shift;
        origin = origin->left;
    }
    return origin->kind == FROM_LOAD && origin_is_known(origin->left) && *offset < origin->size ? origin : NULL;
}

/* Whether the bytes that a write copied were a value of their own, and not a piece of some text or other data. `lead`
 * is how far into the link the write starts. */
static bool copies_whole_value(const struct walk *walk, struct origin *stored, uint64_t lead, uint32_t size)
{
    const struct link *link = walk_last_link(walk);
    uint64_t offset = 0;
    struct origin *load = load_behind(stored, &offset);
    if (load == NULL || (site_accesses_own_frame(load->site) && size != link->size && load->size < link->size)) {
        return false;
    }
    const struct moment moment = {walk->space, load->seq + !load->is_recorded};
    const uint64_t address = load->left->bits + load->shift + offset - lead;
    if (walk->inquiry->coverage >= COVERS_CHOSEN && !site_accesses_own_frame(load->site) &&
        !inquiry_sees(walk->inquiry, moment, address, link->size)) {
        return true;
    }
    const struct holder holder = holder_of_load(walk->inquiry, moment, load, address);
    if (holder_scalar_at(&holder, address, link->size) != NULL ||
        (holder.kind == HOLDER_FRAME && site_accesses_own_frame(load->site) && load->size == link->size)) {
        return true;
    }
    const struct event write =
        inquiry_event(walk->inquiry, history_last_change(walk->inquiry->history, moment, address, link->size));
    return holder.type == NULL && !is_text(link->value, link->size) && write.kind != EVENT_WATCH &&
           write.size >= link->size;
}

static enum progress check_lifetime(const struct walk *walk, const struct suspect_access *access,
                                    struct origin *address)
{
    struct stale_pointer stale = {access->holder->is_freed ? access->holder->object : NULL, 0};
    if (stale.block == NULL && !address_is_stale(walk->inquiry, access->moment, address, access->holder, &stale)) {
        return GOES_ON;
    }
    walk->finding->block = stale.block;
    if (stale.proof_seq != 0) {
        walk_remark(walk,
                    "The memory had been reused by then. The pointer to it is stale, because it already existed at "
                    "event %" PRIu64 ".",
                    stale.proof_seq);
    }
    return walk_blame(walk, stale.block != NULL ? CAUSE_USE_AFTER_FREE : CAUSE_USE_AFTER_RETURN, access->moment.seq,
                      true);
}

static enum progress check_write(const struct walk *walk, const struct event *write,
                                 const struct suspect_access *access)
{
    struct inquiry *inquiry = walk->inquiry;
    struct link *link = walk_last_link(walk);
    const struct write_run run = write_run_of(inquiry, write);
    struct origin *address =
        access->site != NULL ? ask(inquiry, (struct question){ASK_ADDRESS, .seq = write->seq}) : NULL;
    struct overstep overstep;
    link->run_seq = run.first_seq;
    link->is_flooded = link->holder.type == NULL && run.start < link->address && !access->may_copy_struct;
    if ((address != NULL && overstep_by_address(inquiry, access, address, &overstep)) ||
        overstep_by_run(inquiry, access, &run, &overstep)) {
        return walk_blame_overstep(walk, overstep.block != NULL ? CAUSE_OVERRUN : CAUSE_OVERWRITTEN, write->seq,
                                   &overstep, access->address);
    }
    if (address != NULL && check_lifetime(walk, access, address) == HAS_ENDED) {
        return HAS_ENDED;
    }
    const enum operation_kind reader = walk->load->site != NULL ? walk->load->site->operation.kind : OPERATION_OTHER;
    if (link->holder.kind >= HOLDER_RETURN_ADDRESS || reader == OPERATION_POP || reader == OPERATION_LEAVE) {
        return walk_blame(walk, CAUSE_OVERWRITTEN, write->seq, true);
    }
    return GOES_ON;
}

/* After a wild return the frame is gone, so a trace with no calls can only find it from the write. */
static struct frame_hint find_frame(const struct walk *walk, const struct event *write)
{
    struct inquiry *inquiry = walk->inquiry;
    struct link *link = walk_last_link(walk);
    const struct code_site *site = code_site_of_event(inquiry->code, write);
    if (walk->load->site != NULL || link->holder.kind != HOLDER_UNNAMED || site == NULL ||
        !inquiry_has_probe(inquiry, site, (struct expectation){0})) {
        return hint_of_load(inquiry, walk->load);
    }
    const struct frame_hint hint = {.seq = inquiry_probe_before(inquiry, write->seq)};
    link->holder = holder_at(inquiry, moment_of(write), link->address, hint);
    link->name = holder_name_part(inquiry, &link->holder, link->address, link->size);
    return hint;
}

/* `write` is the last to the newest link's bytes. */
static enum progress pass_write(struct walk *walk, const struct event *write)
{
    struct inquiry *inquiry = walk->inquiry;
    struct link *link = walk_last_link(walk);
    const uint64_t start = MAX(link->address, event_address(write));
    const uint32_t size = (uint32_t)(MIN(link->address + link->size, event_address(write) + write->size) - start);
    const struct code_site *site = write->via == ACCESS_VIA_CPU ? code_site_of_event(inquiry->code, write) : NULL;
    const struct event *values = history_event(inquiry->history, write->seq);
    uint64_t before = 0;
    uint64_t written = 0;
    event_read_number(values, start, size, false, &before);
    const bool has_value = event_read_number(values, start, size, true, &written);
    link->had_pointer = could_be_pointer(before);
    link->write_seq = write->seq;
    link->run_seq = write->seq;
    walk->space = write->thread->space;
    struct origin *stored =
        site != NULL ? ask(inquiry, (struct question){ASK_STORED, write->seq, start, (uint8_t)size, 0}) : NULL;
    if (stored != NULL && has_value && !origin_learn(stored, written, size)) {
        stored = machine_make(&(struct machine){.arena = &inquiry->arena}, NULL, FROM_UNKNOWN, NULL, NULL);
    }
    const bool is_own = site_accesses_own_frame(site) && size == link->size && write->size <= WORD_BYTES;
    const bool is_aggregate =
        link->holder.type != NULL && link->holder.type->kind >= TYPE_ARRAY && link->holder.size > WORD_BYTES;
    link->is_spill = (is_own && site_accesses_own_frame(walk->load->site) && !is_aggregate) ||
                     (site != NULL && site->in_libc && holder_is_on_stack(&link->holder) && walk->load->site != NULL &&
                      walk->load->site->in_libc);
    const bool is_whole = stored != NULL && copies_whole_value(walk, stored, start - link->address, size);
    const struct frame_hint hint = find_frame(walk, write);
    const struct suspect_access access = {moment_of(write), start, write->size, site, &link->holder, hint, is_whole};
    if (!link->is_spill && check_write(walk, write, &access) == HAS_ENDED) {
        return HAS_ENDED;
    }
    if (stored == NULL || (size != link->size && !is_whole && stored->kind != FROM_UNKNOWN)) {
        link->is_spill = false;
        return walk_blame(walk, CAUSE_OVERWRITTEN, write->seq, false);
    }
    walk->lead.origin = stored;
    walk->lead.relation = IS_COPIED;
    walk->offset = (uint32_t)(link->address - start);
    return GOES_ON;
}

static enum progress never_written(const struct walk *walk, uint64_t seq)
{
    /* A pointer that is a leftover leads to someone else's memory, whose writer is then not to blame. */
    struct link *link = walk_last_link(walk);
    const bool is_leftover = link->holder.kind >= HOLDER_BLOCK && link->value != 0 && walk->lead.is_pointer;
    link->is_spill = false;
    return walk_blame(walk, CAUSE_NEVER_WRITTEN, seq, walk->depth != 0 && is_leftover);
}

/* The bytes were there when their object began. If realloc brought them, the newest link moves to the old block. */
static enum progress pass_start(const struct walk *walk, const struct event *watch, struct moment *moment)
{
    struct inquiry *inquiry = walk->inquiry;
    struct link *link = walk_last_link(walk);
    const struct object *object = watch->object;
    if (link->holder.object != object && object->class->origin == ORIGIN_ADDRESS) {
        moment->seq = watch->seq;
        return GOES_ON;
    }
    if (link->holder.kind == HOLDER_BLOCK && !inquiry_has_resizings(inquiry)) {
        return walk_remark(
            walk,
            "The value has not been written since its block was allocated, but realloc may have copied it there.");
    }
    const uint64_t old = link->holder.kind == HOLDER_BLOCK ? block_resized_from(inquiry, object) : 0;
    if (old == 0) {
        if (strcmp(object->name, REGION_STACK) == 0) {
            walk_remark(walk,
                        "The value is part of the arguments or the environment that the program was started with.");
        }
        return link->holder.kind == HOLDER_UNNAMED && inquiry->coverage >= COVERS_CHOSEN
                   ? walk_remark(
                         walk,
                         "No write of the value was recorded, but it may have been written before the watch started.")
                   : never_written(walk, watch->seq);
    }
    const uint64_t address = old + (link->address - object->address);
    if (!block_has_ancestors_watched(inquiry, object, old)) {
        return walk_remark(walk, "The value was moved there by realloc, from a block that was not watched.");
    }
    const struct object *earlier = history_object_at(inquiry->history, moment_of(watch), old);
    if (earlier == NULL || address - earlier->address >= earlier->size) {
        return earlier != NULL
                   ? never_written(walk, watch->seq)
                   : walk_remark(walk, "The value was moved there by realloc, from a block that was not watched.");
    }
    /* One link stands for all the moves of a block. */
    if (walk->finding->count == walk->first_link + 1 || !link[-1].is_moved) {
        link->write_seq = watch->seq;
        link->is_moved = true;
        link[1] = (struct link){link->holder, link->name, .size = link->size, .value = link->value};
        link = &walk->finding->links[walk->finding->count++];
    }
    link->holder.start += old - object->address;
    link->holder.object = earlier;
    link->address = address;
    moment->seq = earlier->unwatch_seq;
    return GOES_ON;
}

/* False if a store left other bytes than the load found. Where those are not known, the link takes the store's. */
static bool agrees_with_load(const struct walk *walk, const struct event *change)
{
    struct link *link = walk_last_link(walk);
    const uint64_t lead = MAX(link->address, event_address(change)) - link->address;
    const uint32_t size = (uint32_t)MIN(link->size - lead, event_address(change) + change->size - link->address - lead);
    uint64_t written = 0;
    if (!event_read_number(change, link->address + lead, size, true, &written)) {
        return true;
    }
    if (walk->load->known == 0) {
        link->value = size == link->size ? written : link->value;
        return true;
    }
    return change->kind == EVENT_WATCH || written == (link->value >> 8 * lead & bytes_mask(size));
}

/* If a local's last write is older than its frame, the event to blame; else 0. */
static uint64_t find_unset_local(const struct walk *walk, uint64_t write_seq)
{
    const struct link *link = walk_last_link(walk);
    const struct holder *holder = &link->holder;
    if (!holder_is_on_stack(holder) || holder->is_argument || holder->kind >= HOLDER_RETURN_ADDRESS ||
        !activation_follows(walk->inquiry, &holder->activation, write_seq)) {
        return 0;
    }
    const uint64_t seq = holder->activation.call_seq != 0 ? holder->activation.call_seq : link->read_seq;
    return seq != 0 ? seq : walk->inquiry->failure_seq;
}

static enum progress find_write(struct walk *walk, struct moment moment)
{
    struct inquiry *inquiry = walk->inquiry;
    for (;;) {
        const struct link *link = walk_last_link(walk);
        const uint64_t last = history_last_change(inquiry->history, moment, link->address, link->size);
        const uint64_t seq = first_of_overlapping_stores(inquiry, last, link->address, link->size);
        const struct event *change = history_event(inquiry->history, seq);
        if (change == NULL || change->kind == EVENT_UNSEEN) {
            return walk_remark(walk, change == NULL
                                         ? "No write of the value was recorded."
                                         : "The value changed, but no write was recorded that explains the change.");
        }
        if (!agrees_with_load(walk, change)) {
            return walk_remark(
                walk, "The last recorded write to that memory, event %" PRIu64 ", left a different value there.", seq);
        }
        const struct event event = inquiry_event(inquiry, seq);
        const uint64_t unset_seq = find_unset_local(walk, seq);
        if (unset_seq != 0) {
            return never_written(walk, unset_seq);
        }
        if (seq == link->holder.activation.call_seq) {
            return walk_remark(walk, "That memory still holds the value that the call put there.");
        }
        if (event.kind != EVENT_WATCH) {
            return pass_write(walk, &event);
        }
        if (pass_start(walk, &event, &moment) == HAS_ENDED) {
            return HAS_ENDED;
        }
    }
}

/* The access itself, where a probe stands for it. */
static uint64_t read_event_of(const struct inquiry *inquiry, const struct origin *load, uint64_t address)
{
    enum { MOST_EVENTS = 256 };
    const struct event probe = inquiry_event(inquiry, load->seq);
    for (uint64_t seq = load->seq + 1; probe.kind == EVENT_PROBE && seq < load->seq + MOST_EVENTS; seq++) {
        const struct event event = inquiry_event(inquiry, seq);
        if (event.thread == probe.thread && event.stack != probe.stack) {
            break;
        }
        if (event.thread == probe.thread && event_is_access(&event) && event_overlaps(&event, address, 1)) {
            return seq;
        }
    }
    return load->is_recorded ? load->seq : 0;
}

static enum progress pass_load(struct walk *walk, struct origin *load)
{
    struct inquiry *inquiry = walk->inquiry;
    struct finding *finding = walk->finding;
    if (!origin_is_known(load->left) || finding->count + 2 > MOST_LINKS) {
        return walk_remark(walk, origin_is_known(load->left)
                                     ? "The value was copied too many times to be followed further."
                                     : "The address from which the value was read is not known.");
    }
    const uint64_t address = load->left->bits + load->shift + (uint64_t)(int32_t)walk->offset;
    const uint64_t read_seq = read_event_of(inquiry, load, address);
    const struct failure *failure = inquiry->failure;
    /* The instruction that failed has no event but the signal. */
    const bool has_failed =
        finding->count == 0 && failure->holder == HELD_IN_MEMORY && failure->value_address == address;
    const uint64_t seq = read_seq != 0 ? read_seq : has_failed ? inquiry->failure_seq : 0;
    const struct moment moment = {walk->space, seq != 0 ? seq : load->seq + 1};
    const bool is_exact = walk->offset + walk->lead.size <= load->size && walk->offset < load->size;
    struct link *link = &finding->links[finding->count++];
    *link =
        (struct link){.holder = holder_of_load(inquiry, moment, load, address),
                      .address = address,
                      .size = walk->lead.size,
                      .value = is_exact ? load->bits >> 8 * walk->offset & bytes_mask(walk->lead.size) : link[-1].value,
                      .read_seq = read_seq,
                      .relation = walk->lead.relation};
    link->name = holder_name_part(inquiry, &link->holder, address, link->size);
    walk->load = load;
    if (load->site != NULL && !site_accesses_own_frame(load->site)) {
        const struct suspect_access access = {
            moment, address, load->size, load->site, &link->holder, hint_of_load(inquiry, load), true};
        struct origin *derivation = ask_address(inquiry, load);
        struct overstep overstep;
        walk_add_side_lead(walk, (struct lead){load, .relation = IS_POINTER_TO, .is_address = true});
        if (seq != 0 && check_lifetime(walk, &access, derivation) == HAS_ENDED) {
            return HAS_ENDED;
        }
        if (overstep_by_address(inquiry, &access, derivation, &overstep) && seq != 0) {
            return walk_blame_overstep(walk, CAUSE_OVERREAD, seq, &overstep, address);
        }
    } else if (load->site != NULL && load->site->operation.memory.base == CODE_RBP) {
        walk_add_side_lead(walk, (struct lead){load, .relation = IS_POINTER_TO, .is_address = true});
    }
    if (!inquiry_sees(inquiry, moment, address, link->size)) {
        return walk_remark(walk, "That memory was not watched.");
    }
    return find_write(walk, moment);
}

static enum progress take_step(struct walk *walk)
{
    struct origin *origin = walk->lead.origin;
    const bool is_whole = walk->offset == 0 && walk->lead.size >= origin->size;
    /* A write that makes a pointer of a narrower number does more than copy. */
    const bool is_widened = walk->offset == 0 && origin->size < walk->lead.size && origin->kind != FROM_UNKNOWN;
    const bool is_converted = is_widened && walk->lead.is_pointer && origin->kind != FROM_CONSTANT &&
                              walk_far_end(walk, false) != NULL && origin_past_copies(origin)->kind != FROM_CONSTANT;
    walk->lead.size = is_widened ? origin->size : walk->lead.size;
    switch (is_converted ? FROM_COMPUTATION : origin->kind) {
    case FROM_PART:
        walk->offset += origin->shift;
        walk->lead.origin = origin->left;
        return GOES_ON;
    case FROM_LOAD:
        walk->returned = origin_past_copies(origin)->returned_seq != 0 ? origin_past_copies(origin) : walk->returned;
        /* Watching a busy stack is slow, so a spill is watched only if it may be the culprit. */
        if (origin->right != NULL && walk->inquiry->coverage != COVERS_ALL &&
            (origin_past_copies(origin)->kind != FROM_CONSTANT || walk->depth != 0 ||
             walk_far_end(walk, false) != NULL)) {
            walk->lead.origin = origin->right;
            return GOES_ON;
        }
        return origin->awaits_spill
                   ? walk_remark(walk, "The value passed through the stack, and was not followed further.")
                   : pass_load(walk, origin);
    case FROM_UNKNOWN:
    case FROM_CHOICE:
        return walk_remark(walk, "The code could not be followed back to where the value came from.");
    case FROM_SUM:
    case FROM_DIFFERENCE:
    case FROM_ROUNDING:
        if (walk->lead.is_pointer && is_whole) {
            return walk_pass_arithmetic(walk);
        }
        break;
    default:
        break;
    }
    const bool was_loaded = origin->kind == FROM_CONSTANT && origin->returned_seq != 0 && origin->left != NULL;
    walk_add_inputs(walk, was_loaded ? origin->left : origin, NULL, was_loaded ? IS_COPIED : IS_USED_FOR);
    return walk_end_at_maker(walk, origin);
}

/* With no types to go by, data that flowed over a pointer is not followed to its source. */
static void blame_flood(const struct walk *walk)
{
    struct finding *finding = walk->finding;
    const struct link *flooded = NULL;
    for (const struct link *link = finding->links + walk->first_link; link < finding->links + finding->count; link++) {
        flooded = link->is_flooded && (flooded == NULL || link->had_pointer) ? link : flooded;
    }
    if (flooded != NULL && !finding->is_misuse) {
        finding->count = (unsigned)(flooded - finding->links) + 1;
        finding->remark = NULL;
        finding->has_overstep = false;
        walk_blame(walk, CAUSE_OVERWRITTEN, flooded->write_seq, false);
    }
}

static void follow(struct walk *walk)
{
    struct inquiry *inquiry = walk->inquiry;
    const unsigned refusals = inquiry->refusals;
    if (walk->lead.is_address) {
        walk_add_inputs(walk, ask_address(inquiry, walk->lead.origin), NULL, IS_POINTER_TO);
        return;
    }
    while (take_step(walk) == GOES_ON && !runner_interrupted(inquiry->runner)) {
    }
    blame_flood(walk);
    struct finding *finding = walk->finding;
    unsigned writes = 0;
    for (unsigned i = 0; i < finding->count; i++) {
        writes += !finding->links[i].is_spill && finding->links[i].write_seq != 0;
    }
    finding->is_unchecked = inquiry->refusals != refusals && !finding->is_misuse;
    finding->is_provisional = finding->is_unchecked && (finding->cause != CAUSE_OVERWRITTEN || writes != 1);
}

static struct walk start_walk(struct inquiry *inquiry, struct lead lead, struct finding *finding, GArray *side_leads)
{
    const unsigned count = finding->count;
    const struct thread *thread = count != 0 ? inquiry_event(inquiry, finding->links[count - 1].read_seq).thread : NULL;
    thread = thread != NULL ? thread : inquiry->thread;
    return (struct walk){
        inquiry, finding, side_leads, .first_link = count, .lead = lead, .space = thread != NULL ? thread->space : 0};
}

void chain_follow(struct inquiry *inquiry, struct lead lead, struct finding *finding)
{
    g_autoptr(GArray) side_leads = g_array_new(FALSE, FALSE, sizeof(struct side_lead));
    struct finding *other = ARENA_NEW(&inquiry->arena, struct finding, 1);
    struct walk walk = start_walk(inquiry, lead, finding, side_leads);
    follow(&walk);
    const bool has_all = inquiry->coverage == COVERS_ALL;
    const guint watches = inquiry->wanted.watches->len;
    const unsigned most_leads = has_all                           ? MOST_LEADS
                                : finding->is_unchecked           ? 0
                                : finding->cause == CAUSE_UNKNOWN ? 3 * MOST_NARROW_LEADS
                                                                  : MOST_NARROW_LEADS;
    for (guint i = 0, taken = 0; i < side_leads->len && taken < most_leads && !finding->is_misuse; i++) {
        const struct side_lead side = g_array_index(side_leads, struct side_lead, i);
        *other = (struct finding){.count = side.count};
        memcpy(other->links, side.links, side.count * sizeof *side.links);
        walk = start_walk(inquiry, side.lead, other, side_leads);
        walk.depth = side.depth - side.lead.is_address;
        taken += !side.lead.is_address;
        follow(&walk);
        if (other->is_misuse) {
            *finding = *other;
        }
    }
    /* What such values came from outside all that is watched is not worth recording everything again. */
    if (has_all) {
        g_ptr_array_set_size(inquiry->wanted.watches, finding->is_misuse ? 0 : (gint)watches);
    }
}
