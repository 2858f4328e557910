#include "hunt/retrace.h"

#include <string.h>

#define MOST_FORKS 256U
#define MOST_FORKS_IN_PATH 8U
/* A loop that touches no memory is left after this many instructions, with what it changes unknown. */
#define LONGEST_SILENCE 2000U
#define SHORT_SILENCE 100U /* once there has been such a loop */
#define MOST_STEPS 1000000U
#define NEAR_STACK (UINT64_C(1) << 20)
#define RED_ZONE 128U

struct path {
    struct machine machine;
    const struct code_site *site;
    unsigned forks;
    unsigned doubts; /* accesses that it makes although no event has them */
};

enum outcome { HAS_ARRIVED, IS_IN_UNKNOWN_CODE, IS_DEAD_END };

struct open_call {
    uint64_t slot; /* of the return address */
    uint64_t seq;
    const struct code_site *site;
    struct origin *registers[CODE_REGISTERS];
};

struct retracer {
    struct inquiry *inquiry;
    const struct question *question;
    const struct thread *thread;
    struct path path;  /* its `site` is NULL while the place is lost */
    struct event next; /* the thread's next access; its `seq` is 0 when only the failure is left */
    const struct code_site *next_site;
    GArray *calls;
    GArray *forks;
    struct id_map spills; /* by address, the struct spill that the thread last stored on its stack */
    struct origin *answer;
    unsigned silence;
    uint64_t steps;
};

struct spill {
    struct origin *value;
    const struct code_site *site;
};

/* A signal's frame is put down to the instruction that was interrupted, but is larger than any operand. */
static bool is_instruction_of(const struct retracer *retracer, const struct event *event)
{
    if (event == NULL || event->thread != retracer->thread || event->kind > EVENT_UPDATE ||
        event->via != ACCESS_VIA_CPU) {
        return false;
    }
    const struct code_site *site =
        event->size > OPERATION_LANES * WORD_BYTES ? code_site_of_event(retracer->inquiry->code, event) : NULL;
    return site == NULL || site->operation.is_piecewise;
}

static bool asks_of_failure(const struct retracer *retracer)
{
    return retracer->question->seq == retracer->inquiry->failure_seq;
}

/* The pieces of the question's own instruction may come after it. */
static void seek(struct retracer *retracer, uint64_t seq)
{
    enum { MOST_PIECES = 64 };
    struct inquiry *inquiry = retracer->inquiry;
    const uint64_t end = MIN(retracer->question->seq + MOST_PIECES, inquiry->failure_seq);
    while (seq < end && !is_instruction_of(retracer, history_event(inquiry->history, seq))) {
        seq++;
    }
    retracer->next = seq < end ? inquiry_event(inquiry, seq) : (struct event){0};
    const struct frame *blamed = inquiry->failure->instruction != 0 ? inquiry->failure->frame : NULL;
    retracer->next_site = seq < end        ? code_site_of_event(inquiry->code, &retracer->next)
                          : blamed != NULL ? code_site_of_frame(inquiry->code, blamed)
                                           : NULL;
}

static void pass_event(struct retracer *retracer)
{
    retracer->path.machine.seq = retracer->next.seq;
    seek(retracer, retracer->next.seq + 1);
}

static bool is_wild_branch(const struct failure *failure)
{
    return failure->kind == FAILURE_CALL || failure->kind == FAILURE_JUMP || failure->kind == FAILURE_RETURN;
}

static bool is_indirect(const struct operation *operation)
{
    return operation->target == 0 && (operation->kind == OPERATION_CALL || operation->kind == OPERATION_JUMP ||
                                      operation->kind == OPERATION_RETURN);
}

static bool has_failing_registers(const struct failure *failure, const struct machine *machine)
{
    bool has = true;
    for (unsigned i = 0; failure->has_registers && i < CODE_REGISTERS; i++) {
        const struct origin *value = i != CODE_RSP ? machine->registers[i] : NULL;
        has &= value == NULL || ((value->bits ^ failure->registers[i]) & bytes_mask(value->known)) == 0;
    }
    return has;
}

/* Whether the step may be the one that made the next event, or that failed. */
static bool is_next(const struct retracer *retracer, const struct path *path, const struct step *step)
{
    const struct operation *operation = &step->site->operation;
    const struct event *event = &retracer->next;
    if (event->seq == 0) {
        const struct failure *failure = retracer->inquiry->failure;
        const bool is_there = retracer->next_site != NULL ? step->site == retracer->next_site
                                                          : is_wild_branch(failure) && is_indirect(operation);
        return is_there && has_failing_registers(failure, &path->machine);
    }
    const bool reads = event->kind == EVENT_READ;
    const struct origin *address = reads ? step->read_address : step->write_address;
    return step->site == retracer->next_site && address != NULL &&
           (!origin_is_known(address) || operation->is_piecewise ||
            event_overlaps(event, address->bits, reads ? operation->read_size : operation->write_size));
}

static void read_constant(const struct retracer *retracer, struct step *step)
{
    const size_t size = MIN(step->site->operation.read_size, sizeof step->bytes);
    step->reads_constant = step->read_address != NULL && step->known_bytes == 0 &&
                           origin_is_known(step->read_address) &&
                           code_read_constant(retracer->inquiry->code, step->read_address->bits, step->bytes, size);
    step->known_bytes = step->reads_constant ? UINT64_MAX : step->known_bytes;
}

/* Read-only data is not watched, nor is the allocator's. False if the step would have made an event. */
static bool pass_in_silence(const struct retracer *retracer, struct path *path, struct step *step)
{
    const struct operation *operation = &step->site->operation;
    const struct origin *address = step->read_address != NULL ? step->read_address : step->write_address;
    if (address == NULL) {
        return true;
    }
    if (operation_uses_stack(operation) || operation->memory.base == CODE_RSP) {
        return false;
    }
    read_constant(retracer, step);
    path->doubts += (origin_is_known(address) || step->write_address != NULL) && !step->reads_constant &&
                    !operation->memory.is_in_thread && !operation->is_piecewise;
    return true;
}

/* A switch whose index is not known may go to any case. */
static void fork_to_cases(const struct retracer *retracer, struct path *path, const struct code_site *jump)
{
    const struct frame_variables *function = code_function_of(jump);
    const struct code_instruction *instruction =
        function != NULL ? frame_variables_instruction(function, jump->operation.address) : NULL;
    if (instruction == NULL || !instruction->is_switch || ++path->forks > 2) {
        return;
    }
    for (uint32_t i = 0; i < function->frame.code->count && retracer->forks->len < MOST_FORKS; i++) {
        const struct code_instruction *target = &function->frame.code->instructions[i];
        path->site = target->is_case && !target->is_landing ? code_site_at(jump->module, target->address) : NULL;
        if (path->site != NULL) {
            g_array_append_val(retracer->forks, *path);
        }
    }
}

/* A call of an unknown address has most likely led to the function of the next event. */
static const struct code_site *entry_before(const struct code_site *site)
{
    const struct frame_variables *function = site != NULL ? code_function_of(site) : NULL;
    const struct function_code *code = function != NULL ? function->frame.code : NULL;
    return code != NULL ? code_site_at(site->module, code->instructions[code->entry].address) : NULL;
}

static enum outcome go_to_operand(const struct retracer *retracer, struct path *path, const struct step *step)
{
    if (origin_is_known(step->operand)) {
        path->site = code_site_in_process(retracer->inquiry->code, step->operand->bits);
        return path->site != NULL ? HAS_ARRIVED : IS_IN_UNKNOWN_CODE;
    }
    if (step->site->operation.kind == OPERATION_JUMP) {
        fork_to_cases(retracer, path, step->site);
    }
    path->site = step->site->operation.kind == OPERATION_CALL ? entry_before(retracer->next_site) : NULL;
    return path->site != NULL ? HAS_ARRIVED : IS_DEAD_END;
}

/* Moves the path past a step that has run. */
static enum outcome go_on(const struct retracer *retracer, struct path *path, const struct step *step)
{
    const struct operation *operation = &step->site->operation;
    struct code_module *module =
        step->site->module; /* NOLINT(clang-analyzer-core.NullDereference): a step has a site */
    if (is_indirect(operation)) {
        return go_to_operand(retracer, path, step);
    }
    const enum truth jumps = operation->kind == OPERATION_BRANCH ? machine_test(&path->machine, operation->condition)
                             : operation->target != 0            ? IS_TRUE
                                                                 : IS_FALSE;
    if (jumps == IS_UNKNOWN) {
        if (++path->forks > MOST_FORKS_IN_PATH) {
            return IS_DEAD_END;
        }
        path->site = code_site_at(module, operation->target);
        if (path->site != NULL && retracer->forks->len < MOST_FORKS) {
            g_array_append_val(retracer->forks, *path);
        }
    }
    path->site = code_site_at(module, jumps == IS_TRUE ? operation->target : operation_end(operation));
    return path->site != NULL && operation->kind != OPERATION_STOP ? HAS_ARRIVED : IS_DEAD_END;
}

static void leave_loop(struct path *path, unsigned changed)
{
    for (unsigned i = 0; i < CODE_REGISTERS; i++) {
        if ((changed >> i & 1) != 0) {
            path->machine.registers[i] = machine_make(&path->machine, path->site, FROM_COMPUTATION, NULL, NULL);
        }
    }
    path->machine.known_flags = 0;
}

static enum outcome walk(struct retracer *retracer, struct path *path)
{
    const unsigned silence = retracer->silence;
    const struct code_site *halfway = NULL;
    bool loops = false;
    unsigned changed = 0;
    for (unsigned count = 1; count < silence + LONGEST_SILENCE && ++retracer->steps < MOST_STEPS; count++) {
        struct step step;
        machine_prepare(&path->machine, path->site, &step);
        if (is_next(retracer, path, &step)) {
            return HAS_ARRIVED;
        }
        if (!pass_in_silence(retracer, path, &step)) {
            return IS_DEAD_END;
        }
        machine_finish(&path->machine, &step);
        loops |= step.site == halfway;
        halfway = count == silence / 2 ? step.site : halfway;
        changed |= halfway != NULL ? step.site->operation.changed : 0;
        const enum outcome outcome = go_on(retracer, path, &step);
        if (outcome != HAS_ARRIVED) {
            return outcome;
        }
        if (count >= silence && loops) {
            leave_loop(path, changed);
            retracer->silence = SHORT_SILENCE;
            loops = false;
            halfway = NULL;
        }
    }
    return IS_DEAD_END;
}

static void merge(struct machine *machine, const struct machine *other)
{
    for (unsigned i = 0; i < CODE_REGISTERS; i++) {
        machine->registers[i] = machine_choose(machine, machine->registers[i], other->registers[i]);
    }
    for (unsigned i = 0; i < OPERATION_VECTORS; i++) {
        for (unsigned lane = 0; lane < OPERATION_LANES; lane++) {
            machine->vectors[i][lane] = machine_choose(machine, machine->vectors[i][lane], other->vectors[i][lane]);
        }
    }
    machine->tested = machine_choose(machine, machine->tested, other->tested);
    machine->known_flags &= other->known_flags & ~(machine->flags ^ other->flags);
}

/* Takes the path to the next event by every way that there is. */
static enum outcome travel(struct retracer *retracer)
{
    struct path *best = &retracer->path;
    best->forks = best->doubts = 0;
    g_array_set_size(retracer->forks, 0);
    enum outcome outcome = walk(retracer, best);
    for (guint i = 0; i < retracer->forks->len; i++) {
        struct path other = g_array_index(retracer->forks, struct path, i);
        const enum outcome its_outcome = walk(retracer, &other);
        if (its_outcome < outcome || (its_outcome == outcome && other.doubts < best->doubts)) {
            *best = other;
            outcome = its_outcome;
        } else if (its_outcome == outcome && outcome != IS_DEAD_END && other.doubts == best->doubts) {
            merge(&best->machine, &other.machine);
        }
    }
    return outcome;
}

static void take_bytes(const struct retracer *retracer, struct step *step, uint64_t start)
{
    const struct event *event = history_event(retracer->inquiry->history, retracer->next.seq);
    const uint64_t offset = event_address(event) - start;
    for (uint64_t i = 0; offset < sizeof step->bytes && i < MIN(event->kept, sizeof step->bytes - offset); i++) {
        step->bytes[offset + i] = event->before[i];
        step->known_bytes |= UINT64_C(1) << (offset + i);
        step->read_seqs[(offset + i) / WORD_BYTES] = event->seq;
    }
}

/* Takes the events of one operand: one for each object that it touches, or any number if it is piecewise. */
static void take_operand(struct retracer *retracer, struct step *step, bool reads)
{
    const struct operation *operation = &step->site->operation;
    struct origin *address = reads ? step->read_address : step->write_address;
    const uint32_t size = reads ? operation->read_size : operation->write_size;
    const struct event *event = &retracer->next;
    const struct object *first = NULL;
    const struct object *last = NULL;
    uint64_t start = 0;
    while (address != NULL && retracer->next_site == step->site && event->seq != 0 &&
           (event->kind == EVENT_READ) == reads) {
        if (first == NULL) {
            const bool is_string = operation->kind == OPERATION_COPY_STRING || operation->kind == OPERATION_FILL_STRING;
            if (event->size == size || is_string) {
                origin_learn(address, event_address(event), WORD_BYTES);
            }
            start = origin_is_known(address) ? address->bits : event_address(event);
        } else if (!operation->is_piecewise &&
                   (event->object == first || event->object == last || !event_overlaps(event, start, size))) {
            break;
        }
        first = first != NULL ? first : event->object;
        last = event->object;
        if (event->kind != EVENT_WRITE && origin_is_known(address)) {
            take_bytes(retracer, step, start);
        }
        pass_event(retracer);
    }
}

/* A load from the stack is tied to the store before it. A saved register simply gets its value back. */
static void note_reload(struct retracer *retracer, const struct step *step)
{
    const struct operation *operation = &step->site->operation;
    struct origin *load = step->loaded[0];
    const struct spill *spill =
        load != NULL && load->is_recorded ? id_map_get(&retracer->spills, load->left->bits) : NULL;
    if (spill == NULL || load->size > spill->site->operation.write_size ||
        !origin_learn(spill->value, load->bits, load->size)) {
        return;
    }
    load->right = spill->value;
    if (spill->site->operation.kind == OPERATION_PUSH &&
        (operation->kind == OPERATION_POP || operation->kind == OPERATION_LEAVE)) {
        const unsigned number = operation->kind == OPERATION_POP ? operation->result.number : CODE_RBP;
        struct origin **holder = &retracer->path.machine.registers[number];
        *holder = *holder == load ? spill->value : *holder;
    }
}

static void note_store(struct retracer *retracer, const struct step *step, uint64_t seq)
{
    struct machine *machine = &retracer->path.machine;
    const struct origin *top = machine->registers[CODE_RSP];
    const unsigned size = MIN(step->site->operation.write_size, WORD_BYTES);
    const struct event *event = history_event(retracer->inquiry->history, seq);
    uint64_t bits = 0;
    if (step->stored[0] == NULL || !origin_is_known(step->write_address) || !event_is_store(event) ||
        !event_read_number(event, step->write_address->bits, size, true, &bits)) {
        return;
    }
    origin_learn(step->stored[0], bits, size);
    if (top != NULL && step->write_address->bits + RED_ZONE - top->bits < NEAR_STACK) {
        struct spill *spill = ARENA_NEW(machine->arena, struct spill, 1);
        *spill = (struct spill){step->stored[0], step->site};
        id_map_put(&retracer->spills, step->write_address->bits, spill);
    }
}

/* Drops the calls that have ended. Returns the one whose return address is at the slot, which is dropped too. */
static const struct open_call *close_calls(const struct retracer *retracer, uint64_t slot)
{
    GArray *calls = retracer->calls;
    while (calls->len != 0 && g_array_index(calls, struct open_call, calls->len - 1).slot <= slot) {
        const struct open_call *call = &g_array_index(calls, struct open_call, --calls->len);
        if (call->slot == slot) {
            return call;
        }
    }
    return NULL;
}

static void note_call(struct retracer *retracer, const struct step *step)
{
    struct origin **registers = retracer->path.machine.registers;
    if (step->site->operation.kind == OPERATION_CALL) {
        struct open_call call = {
            .slot = step->write_address->bits, .seq = retracer->path.machine.seq, .site = step->site};
        memcpy(call.registers, registers, sizeof call.registers);
        close_calls(retracer, call.slot);
        g_array_append_val(retracer->calls, call);
    } else if (step->site->operation.kind == OPERATION_RETURN) {
        const struct open_call *call = close_calls(retracer, step->read_address->bits);
        for (unsigned i = 0; call != NULL && i < CODE_REGISTERS; i++) {
            if (register_is_preserved(i) && i != CODE_RSP &&
                (registers[i] == NULL || (registers[i]->kind == FROM_UNKNOWN && !registers[i]->is_initial))) {
                registers[i] = call->registers[i];
            }
        }
    }
}

static struct origin *answer_of(const struct retracer *retracer, struct machine *before, const struct step *step)
{
    const struct question *question = retracer->question;
    const struct event event = inquiry_event(retracer->inquiry, question->seq);
    switch (question->kind) {
    case ASK_STORED:
        return step_stored_at(before, step,
                              origin_is_known(step->write_address) ? step->write_address->bits : event_address(&event),
                              question->address, question->size);
    case ASK_ADDRESS:
        return asks_of_failure(retracer)  ? step_faulting_address(step, retracer->inquiry->failure)
               : event.kind == EVENT_READ ? step->read_address
                                          : step->write_address;
    case ASK_REGISTER:
        return machine_register(before, question->number);
    case ASK_CONDITION:
        return before->tested;
    case ASK_OPERAND:
        return step->operand;
    default:
        return NULL;
    }
}

static void run_failing_step(struct retracer *retracer)
{
    const struct failure *failure = retracer->inquiry->failure;
    struct machine *machine = &retracer->path.machine;
    struct step step;
    for (unsigned i = 0; failure->has_registers && i < CODE_REGISTERS; i++) {
        if (i != CODE_RSP || !is_wild_branch(failure)) {
            origin_learn(machine_register(machine, i), failure->registers[i], WORD_BYTES);
        }
    }
    struct machine before = *machine;
    machine_prepare(machine, retracer->path.site, &step);
    machine_finish(machine, &step);
    retracer->answer = answer_of(retracer, &before, &step);
}

/* Runs the instruction that made the next event. */
static enum outcome run_step(struct retracer *retracer)
{
    struct path *path = &retracer->path;
    const struct operation *operation = &path->site->operation;
    const uint64_t first_seq = retracer->next.seq;
    struct step step;
    machine_prepare(&path->machine, path->site, &step);
    do {
        take_operand(retracer, &step, true);
        take_operand(retracer, &step, false);
    } while (operation->kind == OPERATION_COPY_STRING && operation->is_piecewise && retracer->next.seq != 0 &&
             retracer->next_site == path->site);
    read_constant(retracer, &step);
    const uint64_t last_seq = path->machine.seq;
    const GArray *calls = retracer->calls;
    step.call_seq = calls->len != 0 ? g_array_index(calls, struct open_call, calls->len - 1).seq : 0;
    if (retracer->question->seq - first_seq <= last_seq - first_seq) {
        struct machine before = path->machine;
        machine_finish(&path->machine, &step);
        retracer->answer = answer_of(retracer, &before, &step);
    } else {
        machine_finish(&path->machine, &step);
    }
    note_reload(retracer, &step);
    note_store(retracer, &step, last_seq);
    note_call(retracer, &step);
    const struct failure *failure = retracer->inquiry->failure;
    if (retracer->next.seq == 0 && retracer->question->kind == ASK_OPERAND && is_wild_branch(failure) &&
        is_indirect(operation) && (!origin_is_known(step.operand) || step.operand->bits == failure->value)) {
        retracer->answer = step.operand;
    }
    return go_on(retracer, path, &step);
}

/* The runtime's wrappers leave no frame, so the `ret` of one seems to be made by the instruction that it leads to. */
static bool is_return_from_wrapper(const struct retracer *retracer, const struct open_call *call)
{
    const struct event *event = history_event(retracer->inquiry->history, retracer->next.seq);
    const struct code_site *site = retracer->next_site;
    uint64_t target = 0;
    if (event->kind != EVENT_READ || !event_read_number(event, event_address(event), WORD_BYTES, false, &target)) {
        return false;
    }
    return call != NULL ? event_address(event) == call->slot
                        : site != NULL && target == site->module->bias + site->operation.address;
}

/* Passes over the allocator, or other code that has no file. The place is lost if that does not return. */
static void skip_unknown_code(struct retracer *retracer)
{
    struct path *path = &retracer->path;
    const GArray *calls = retracer->calls;
    const struct open_call *call = calls->len != 0 ? &g_array_index(calls, struct open_call, calls->len - 1) : NULL;
    const uint64_t first_seq = retracer->next.seq;
    while (retracer->next.seq != 0 && retracer->next.seq < retracer->question->seq &&
           !is_return_from_wrapper(retracer, call)) {
        pass_event(retracer);
    }
    if (retracer->next.seq == 0 || retracer->next.seq >= retracer->question->seq) {
        retracer->answer = retracer->question->kind == ASK_ARGUMENT && call != NULL
                               ? machine_register(&path->machine, CODE_RDI)
                               : NULL;
        seek(retracer, first_seq != 0 ? first_seq : retracer->question->seq);
        path->site = NULL;
        return;
    }
    const uint64_t slot = event_address(&retracer->next);
    path->site =
        call != NULL ? code_site_at(call->site->module, operation_end(&call->site->operation)) : retracer->next_site;
    pass_event(retracer);
    if (call != NULL) {
        machine_skip_call(&path->machine, call->site);
    } else {
        path->machine = (struct machine){.arena = path->machine.arena, .seq = path->machine.seq};
    }
    origin_learn(machine_register(&path->machine, CODE_RSP), slot + WORD_BYTES, WORD_BYTES);
    close_calls(retracer, slot);
}

/* Starts afresh at the next event whose instruction is known. False if there is none. */
static bool find_place(struct retracer *retracer, bool is_first)
{
    struct path *path = &retracer->path;
    for (;; pass_event(retracer)) {
        struct step step;
        *path = (struct path){.machine = {.arena = path->machine.arena, .seq = path->machine.seq},
                              .site = retracer->next_site};
        for (unsigned i = 0; is_first && retracer->next.seq != 0 && i < CODE_REGISTERS; i++) {
            struct origin *initial = machine_register(&path->machine, i);
            initial->is_initial = true;
            initial->shift = (uint8_t)i;
            initial->seq = retracer->next.seq;
        }
        if (path->site != NULL) {
            machine_prepare(&path->machine, path->site, &step);
            if (is_next(retracer, path, &step)) {
                return true;
            }
        }
        if (retracer->next.seq == 0 || retracer->next.seq >= retracer->question->seq) {
            return false;
        }
    }
}

static void follow(struct retracer *retracer)
{
    bool is_there = find_place(retracer, true);
    while (is_there && retracer->next.seq != 0 && retracer->next.seq <= retracer->question->seq) {
        enum outcome outcome = run_step(retracer);
        if (retracer->answer != NULL || retracer->path.machine.seq >= retracer->question->seq ||
            retracer->steps >= MOST_STEPS) {
            return;
        }
        outcome = outcome == HAS_ARRIVED ? travel(retracer) : outcome;
        while (outcome == IS_IN_UNKNOWN_CODE) {
            skip_unknown_code(retracer);
            outcome = retracer->path.site != NULL ? travel(retracer) : IS_DEAD_END;
        }
        is_there = retracer->answer == NULL && (outcome == HAS_ARRIVED || find_place(retracer, false));
    }
    if (is_there && asks_of_failure(retracer)) {
        run_failing_step(retracer);
    }
}

/* A call is the best place to start, since it cannot be a wrapper's instruction under another's name. */
static uint64_t find_start(const struct retracer *retracer, uint64_t length)
{
    struct inquiry *inquiry = retracer->inquiry;
    uint64_t seq = retracer->question->seq;
    for (uint64_t count = 0; seq > 1 && count < 2 * length;) {
        const struct event *event = history_event(inquiry->history, --seq);
        if (!is_instruction_of(retracer, event) || ++count < length) {
            continue;
        }
        const struct code_site *site = code_site_of_event(inquiry->code, event);
        uint64_t pushed = 0;
        if (site != NULL && !site->in_libc && site->operation.kind == OPERATION_CALL && !site->operation.has_memory &&
            event_read_number(event, event_address(event), WORD_BYTES, true, &pushed) &&
            pushed == site->module->bias + operation_end(&site->operation)) {
            break;
        }
    }
    return seq;
}

struct retracing retrace(struct inquiry *inquiry, const struct question *question, uint64_t length, struct arena *arena)
{
    g_autoptr(GArray) calls = g_array_new(FALSE, FALSE, sizeof(struct open_call));
    g_autoptr(GArray) forks = g_array_new(FALSE, FALSE, sizeof(struct path));
    struct retracer retracer = {.inquiry = inquiry,
                                .question = question,
                                .thread = question->seq == inquiry->failure_seq
                                              ? inquiry->thread
                                              : inquiry_event(inquiry, question->seq).thread,
                                .path.machine.arena = arena,
                                .calls = calls,
                                .forks = forks,
                                .silence = LONGEST_SILENCE};
    const uint64_t start = find_start(&retracer, length);

    seek(&retracer, start);
    follow(&retracer);
    id_map_deinit(&retracer.spills, NULL);
    return (struct retracing){retracer.answer, retracer.steps, start <= 1, retracer.steps >= MOST_STEPS};
}
