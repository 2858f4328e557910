#include "hunt/lifetime.h"

#include "hunt/ask.h"

uint64_t block_resized_from(const struct inquiry *inquiry, const struct object *block)
{
    enum { MOST_EVENTS = 1000000 };
    const struct thread *thread = inquiry_event(inquiry, block->watch_seq).thread;
    bool has_returned = false;
    for (uint64_t seq = block->watch_seq - 1; seq != 0 && block->watch_seq - seq < MOST_EVENTS; seq--) {
        const struct event *event = history_event(inquiry->history, seq);
        if (event == NULL || event->thread != thread) {
            continue;
        }
        if (event->kind == EVENT_CALL) {
            /* Where realloc is diverted, its block is watched before it returns. */
            return event->detail->arg_count != 0 ? event->detail->args[0] : 0;
        }
        const bool is_other_return = event->kind == EVENT_RETURN && (uint64_t)event->detail->result != block->address;
        if (!has_returned &&
            (is_other_return || (event->kind == EVENT_WATCH && event->object->class->origin == ORIGIN_ALLOC))) {
            return 0;
        }
        has_returned |= event->kind == EVENT_RETURN;
    }
    return 0;
}

bool block_has_ancestors_watched(struct inquiry *inquiry, const struct object *block, uint64_t old)
{
    enum { MOST_ANCESTORS = 40 };
    if (inquiry->coverage < COVERS_CHOSEN || inquiry_has_watch(inquiry, old, 1)) {
        return true;
    }
    const struct thread *awaited = NULL;
    for (uint64_t seq = block->watch_seq - 1, count = 0; seq != 0 && old != 0 && count < MOST_ANCESTORS; seq--) {
        const struct event *event = history_event(inquiry->history, seq);
        if (event != NULL && event->kind == EVENT_RETURN && awaited == NULL && (uint64_t)event->detail->result == old) {
            awaited = event->thread;
        } else if (event != NULL && event->kind == EVENT_CALL && event->thread == awaited) {
            const uint64_t older = event->detail->args[0];
            count += older != old && older != 0 && !inquiry_has_watch(inquiry, older, 1);
            old = older;
            awaited = NULL;
        }
    }
    return false;
}

/* A block that realloc has left where it was counts as the same. */
static uint64_t birth_of(const struct inquiry *inquiry, struct moment moment, const struct object *block)
{
    enum { MOST_RESIZINGS = 64 };
    for (unsigned i = 0; block != NULL && i < MOST_RESIZINGS; i++) {
        if (block_resized_from(inquiry, block) != block->address) {
            return block->watch_seq;
        }
        block = history_object_at(inquiry->history, (struct moment){moment.space, block->watch_seq}, block->address);
    }
    return 0;
}

static struct origin *pointer_in(struct origin *origin)
{
    struct sum sum;
    origin_to_sum(origin, SPILLS_ARE_PASSED, &sum);
    return sum_pointer(&sum);
}

/* Follows the pointer back through its copies, to an event before `birth`. 0 if it is younger, or may be. */
static uint64_t find_older_copy(struct inquiry *inquiry, struct moment moment, struct origin *pointer,
                                const struct activation *birth)
{
    const unsigned most_copies = inquiry->coverage == COVERS_ALL ? 8 : 2;
    for (unsigned copies = 0; pointer != NULL; copies++) {
        if (pointer->seq != 0 && pointer->kind != FROM_CONSTANT && (birth->caller == NULL || pointer->is_recorded) &&
            activation_follows(inquiry, birth, pointer->seq)) {
            return pointer->seq;
        }
        const uint64_t address =
            pointer->kind == FROM_LOAD && origin_is_known(pointer->left) ? pointer->left->bits + pointer->shift : 0;
        moment.seq = pointer->seq + !pointer->is_recorded;
        if (address == 0 ||
            (inquiry->coverage >= COVERS_CHOSEN &&
             (site_accesses_own_frame(pointer->site) || !inquiry_sees(inquiry, moment, address, WORD_BYTES)))) {
            return 0;
        }
        const struct event *write =
            history_event(inquiry->history, history_last_change(inquiry->history, moment, address, WORD_BYTES));
        uint64_t written = 0;
        if (write == NULL || !event_is_store(write) || !event_read_number(write, address, WORD_BYTES, true, &written) ||
            written != pointer->bits) {
            return 0;
        }
        const uint64_t seq = write->seq;
        moment.space = write->thread->space;
        const bool is_older = activation_follows(inquiry, birth, seq);
        if (is_older || copies + 1 == most_copies) {
            return is_older ? seq : 0;
        }
        struct origin *stored = ask(inquiry, (struct question){ASK_STORED, seq, address, WORD_BYTES, 0});
        pointer = origin_learn(stored, written, WORD_BYTES) ? pointer_in(stored) : NULL;
    }
    return 0;
}

bool address_is_stale(struct inquiry *inquiry, struct moment moment, struct origin *address,
                      const struct holder *holder, struct stale_pointer *stale)
{
    struct origin *pointer = pointer_in(address);
    *stale = (struct stale_pointer){0};
    if (pointer == NULL) {
        return false;
    }
    if (holder_is_on_stack(holder)) {
        struct activation birth = holder->activation;
        birth.call_seq = birth.reused_seq;
        stale->proof_seq =
            birth.call_seq != 0 || birth.caller != NULL ? find_older_copy(inquiry, moment, pointer, &birth) : 0;
        return stale->proof_seq != 0;
    }
    const uint64_t birth = holder->kind == HOLDER_BLOCK ? birth_of(inquiry, moment, holder->object) : 0;
    if (birth == 0 ||
        history_object_at(inquiry->history, (struct moment){moment.space, birth}, pointer->bits) == NULL) {
        return false;
    }
    stale->proof_seq = find_older_copy(inquiry, moment, pointer, &(struct activation){.call_seq = birth});
    stale->block =
        history_object_at(inquiry->history, (struct moment){moment.space, stale->proof_seq + 1}, pointer->bits);
    return stale->proof_seq != 0 && stale->block != NULL && stale->block->freed_by != NULL &&
           stale->block->unwatch_seq < birth && inquiry_has_resizings(inquiry);
}
