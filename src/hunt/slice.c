#include "hunt/slice.h"

#include "hunt/frames.h"
#include "hunt/jumps.h"

#include <string.h>

#define MOST_DEFINITIONS 48U
/* How many values one question may lead to. */
#define BUDGET 96U
#define ADDRESS_BUDGET 16U

/* One execution of an instruction. */
struct position {
    const struct code_site *site;
    const struct stack *stack;   /* of it, or of one near it in the same call */
    uint32_t callers;            /* where in that stack the frames of the function's callers start */
    uint64_t seq;                /* it ran no later than this event */
    bool has_event;              /* which is its own */
    const struct position *call; /* that entered its function, where no stack shows it; else NULL */
};

struct location {
    /* Memory is a slot of the frame, and none is the flags.  */
    enum operand_kind kind;
    uint8_t number;
    uint8_t lane;
    struct frame_slot slot;
    struct expectation expected;
};

struct slicer {
    struct inquiry *inquiry;
    const struct thread *thread;
    unsigned budget;
    bool has_failed;    /* the value is the failure's own, so even the inputs of a computation matter */
    bool wants_pointer; /* and not the index that is added to it */
    uint8_t flags;      /* after the instruction that was run last */
    uint8_t known_flags;
};

static struct origin *value_before(struct slicer *slicer, const struct position *position, struct location location);

static struct position position_of(struct inquiry *inquiry, const struct event *event)
{
    return (struct position){code_site_of_event(inquiry->code, event),
                             event->stack,
                             stack_past_function(event->stack, 0),
                             event->seq,
                             true,
                             NULL};
}

static bool defines(const struct frame_variables *function, const struct code_site *site, struct location location)
{
    const struct operation *operation = &site->operation;
    struct frame_slot slot;
    /* A compiler that keeps another register across a call knows that the callee leaves it alone. */
    if (operation->kind == OPERATION_CALL) {
        return location.kind == OPERAND_REGISTER && (location.number == CODE_RAX || location.number == CODE_RDX);
    }
    if (location.kind == OPERAND_NONE) {
        return operation->changes_flags;
    }
    if (location.kind != OPERAND_MEMORY) {
        return ((location.kind == OPERAND_REGISTER ? operation->changed : operation->changed_vectors) >>
                    location.number &
                1) != 0;
    }
    return operation->write_size != 0 && frame_variables_operand(function, operation->address, &slot) &&
           slot.base == location.slot.base && slot.offset == location.slot.offset;
}

/* Adds the instructions whose value for the location can last until one in `ends`. Says whether that which the
 * function was entered with can. */
static bool find_definitions(const struct frame_variables *function, struct code_module *module, bool *ends,
                             struct location location, GPtrArray *definitions)
{
    const struct function_code *code = function->frame.code;
    g_autofree bool *barred = function_code_new_set(code);
    for (uint32_t i = 0; i < code->count; i++) {
        const struct code_site *site = code_site_at(module, code->instructions[i].address);
        barred[i] = site != NULL && defines(function, site, location);
    }
    function_code_spread_backwards(code, ends, barred);
    for (uint32_t i = 0; i < code->count; i++) {
        const uint32_t next = code->instructions[i].successors[0];
        if (barred[i] && next != NO_INSTRUCTION && ends[next]) {
            g_ptr_array_add(definitions, (void *)code_site_at(module, code->instructions[i].address));
        }
    }
    return ends[code->entry];
}

static const struct code_site *entry_of(const struct frame_variables *function, struct code_module *module)
{
    return code_site_at(module, function->frame.code->instructions[function->frame.code->entry].address);
}

/* Whether a probe's hit is in the same call as the position or, with `is_in_callee`, in the call that is made there. */
static bool is_in_call(const struct event *hit, const struct position *position, bool is_in_callee)
{
    const struct stack *stack = hit->stack;
    uint32_t depth = stack_past_function(stack, 0);
    if (is_in_callee) {
        if (depth == stack->depth || stack->frames[depth]->offset != operation_end(&position->site->operation)) {
            return false;
        }
        depth = stack_past_function(stack, depth);
    }
    for (uint32_t own = position->callers; depth < stack->depth && own < position->stack->depth; depth++, own++) {
        if (stack->frames[depth] != position->stack->frames[own]) {
            return false;
        }
    }
    return true;
}

/* Only an instruction that copies a whole register or word, or that leaves it alone, has the value in its probe. */
static struct expectation expectation_at(const struct code_site *site, struct location location)
{
    const struct operation *operation = &site->operation;
    const bool copies =
        operation->kind == OPERATION_MOVE && operation->right.kind != OPERAND_IMMEDIATE &&
        (operation->right.size == WORD_BYTES || (operation->read_size != 0 && operation->result.size >= sizeof(int)));
    const bool is_result = operation->result.kind == location.kind &&
                           (location.kind == OPERAND_MEMORY || operation->result.number == location.number);
    const bool keeps = location.kind == OPERAND_REGISTER && (operation->changed >> location.number & 1) == 0 &&
                       operation->read_size == 0 && operation->kind != OPERATION_CALL;
    return (copies && is_result) || keeps ? location.expected : (struct expectation){0};
}

/* The last of the sites to have run before the position. False if that is not known, or not yet. */
static bool find_last_hit(const struct slicer *slicer, GPtrArray *sites, const struct position *position,
                          bool is_in_callee, struct location location, struct position *found)
{
    struct inquiry *inquiry = slicer->inquiry;
    bool has_all = sites->len != 0 && sites->len <= MOST_DEFINITIONS;
    for (guint i = 0; sites->len <= MOST_DEFINITIONS && i < sites->len; i++) {
        has_all &= inquiry_has_probe(inquiry, sites->pdata[i], expectation_at(sites->pdata[i], location));
    }
    for (uint64_t seq = position->seq - 1; has_all && seq != 0; seq--) {
        const struct event *event = history_event(inquiry->history, seq);
        if (event != NULL && event->kind == EVENT_PROBE && event->thread == slicer->thread &&
            g_ptr_array_find(sites, code_site_of_event(inquiry->code, event), NULL) &&
            (position->stack == NULL || is_in_call(event, position, is_in_callee))) {
            *found = position_of(inquiry, event);
            return true;
        }
    }
    return false;
}

static void fill_register(struct slicer *slicer, const struct position *position, struct machine *machine,
                          uint8_t number, struct expectation expected)
{
    if (number < CODE_REGISTERS && number != CODE_RSP && machine->registers[number] == NULL) {
        machine->registers[number] = value_before(
            slicer, position, (struct location){.kind = OPERAND_REGISTER, .number = number, .expected = expected});
    }
}

static struct expectation less(struct expectation expected, int64_t amount, bool holds)
{
    return (struct expectation){expected.is_known && holds, expected.value - (uint64_t)amount};
}

/* Finds the origins of the registers that the lane of the result is made of. */
static void fill_operands(struct slicer *slicer, const struct position *position, struct machine *machine,
                          unsigned lane, struct expectation result)
{
    const struct operation *operation = &position->site->operation;
    const enum operation_kind kind = operation->kind;
    const struct operation_operand *left = &operation->left;
    const struct operation_operand *right = &operation->right;
    const unsigned source = operation->lanes[lane % OPERATION_LANES];
    const struct operation_operand *shuffled = source >= LANE_RIGHT ? right : left;
    const bool clears = kind == OPERATION_XOR && left->kind == right->kind && left->number == right->number;
    if (kind == OPERATION_CHOOSE) {
        machine->tested = value_before(slicer, position, (struct location){.kind = OPERAND_NONE});
        machine->flags = slicer->flags;
        machine->known_flags = machine->tested != NULL ? slicer->known_flags : 0;
    }
    if (kind == OPERATION_LEA) {
        const bool is_offset = operation->memory.index == OPERATION_NO_REGISTER && operation->result.size == WORD_BYTES;
        fill_register(slicer, position, machine, operation->memory.base,
                      less(result, operation->memory.displacement, is_offset));
        fill_register(slicer, position, machine, operation->memory.index, (struct expectation){0});
    } else if (kind == OPERATION_FILL_STRING) {
        fill_register(slicer, position, machine, CODE_RAX, (struct expectation){0});
    } else if (kind == OPERATION_SHUFFLE && source != LANE_ZERO && shuffled->kind == OPERAND_VECTOR) {
        machine->vectors[shuffled->number][source % OPERATION_LANES] = value_before(
            slicer, position, (struct location){OPERAND_VECTOR, shuffled->number, .lane = source % OPERATION_LANES});
    } else if ((kind != OPERATION_OTHER || slicer->has_failed) && kind != OPERATION_POP && kind != OPERATION_SET &&
               !clears) {
        const bool uses_left = kind == OPERATION_OTHER || (kind >= OPERATION_ADD && kind <= OPERATION_COMPARE_EXCHANGE);
        fill_register(slicer, position, machine,
                      right->kind == OPERAND_REGISTER ? right->number : OPERATION_NO_REGISTER,
                      less(result, 0, (kind == OPERATION_MOVE || kind >= OPERATION_PUSH) && right->size == WORD_BYTES));
        fill_register(slicer, position, machine,
                      uses_left && left->kind == OPERAND_REGISTER ? left->number : OPERATION_NO_REGISTER,
                      less(result, right->immediate,
                           kind == OPERATION_ADD && right->kind == OPERAND_IMMEDIATE && left->size == WORD_BYTES));
    }
}

/* Takes the operand's address and contents from the position's event. */
static void take_event(const struct slicer *slicer, const struct position *position, struct step *step)
{
    const struct event *event = position->has_event ? history_event(slicer->inquiry->history, position->seq) : NULL;
    const struct operation *operation = &position->site->operation;
    uint64_t bits = 0;
    if (event != NULL && event->kind == EVENT_PROBE && event->detail->arg_count > 3 && step->read_address != NULL) {
        origin_learn(step->read_address, event->detail->args[0], WORD_BYTES);
        bits = event->detail->args[1];
        step->known_bytes = event->detail->unreadable_args == 0 ? UINT8_MAX : 0;
        for (unsigned lane = 0; lane < OPERATION_LANES; lane++) {
            step->read_seqs[lane] = event->seq;
        }
    } else if (event != NULL && event_is_access(event)) {
        struct origin *address = event->kind == EVENT_READ ? step->read_address : step->write_address;
        if (address != NULL &&
            event->size == (event->kind == EVENT_READ ? operation->read_size : operation->write_size)) {
            origin_learn(address, event_address(event), WORD_BYTES);
        }
        if (event->kind != EVENT_WRITE && event_read_number(event, event_address(event), event->size, false, &bits)) {
            step->known_bytes = UINT8_MAX;
            step->read_seqs[0] = event->seq;
        }
    }
    memcpy(step->bytes, &bits, sizeof bits);
}

/* The slot's last direct store counts only if it stored what the load found, since a pointer may lead there too. */
static void tie_to_spill(struct slicer *slicer, const struct position *position, struct origin *load)
{
    const struct frame_variables *function = code_function_of(position->site);
    struct location slot = {.kind = OPERAND_MEMORY,
                            .expected = {load != NULL && load->size == WORD_BYTES, load != NULL ? load->bits : 0}};
    if (load != NULL && origin_is_known(load) && (!slicer->wants_pointer || could_be_pointer(load->bits)) &&
        function != NULL && frame_variables_operand(function, position->site->operation.address, &slot.slot)) {
        const unsigned refusals = slicer->inquiry->refusals;
        struct origin *spilled = value_before(slicer, position, slot);
        if (spilled != NULL && spilled->kind == FROM_RESULT && could_be_pointer(load->bits)) {
            origin_learn(spilled, load->bits, load->size);
        }
        load->awaits_spill = slicer->inquiry->refusals != refusals;
        const bool is_same =
            spilled != NULL && spilled->known >= load->size && origin_learn(spilled, load->bits, load->size);
        load->right = is_same ? spilled : NULL;
    }
}

static void run(struct slicer *slicer, const struct position *position, struct machine *machine, struct location result,
                struct step *step)
{
    fill_operands(slicer, position, machine, result.lane, result.expected);
    machine_prepare(machine, position->site, step);
    take_event(slicer, position, step);
    machine_finish(machine, step);
    if (!position->has_event && result.expected.is_known && step->loaded[0] != NULL &&
        position->site->operation.kind == OPERATION_MOVE) {
        origin_learn(step->loaded[0], result.expected.value, WORD_BYTES);
    }
    tie_to_spill(slicer, position, step->loaded[0]);
}

static struct machine new_machine(const struct slicer *slicer, const struct position *position)
{
    return (struct machine){.arena = &slicer->inquiry->arena, .seq = position->seq};
}

static struct origin *value_at_entry(struct slicer *slicer, const struct position *position, struct location location)
{
    if (position->call != NULL) {
        return location.kind != OPERAND_MEMORY ? value_before(slicer, position->call, location) : NULL;
    }
    const struct stack *stack = position->stack;
    const struct code_site *call = location.kind != OPERAND_MEMORY && position->callers < stack->depth
                                       ? code_call_of_frame(slicer->inquiry->code, stack->frames[position->callers])
                                       : NULL;
    if (call == NULL) {
        return NULL;
    }
    const struct position caller = {call,          stack, stack_past_function(stack, position->callers),
                                    position->seq, false, NULL};
    const struct code_site *entry = entry_of(code_function_of(position->site), position->site->module);
    g_autoptr(GPtrArray) jumps = g_ptr_array_new();
    if (call->module != entry->module || call->operation.target != entry->operation.address) {
        jumps_find(slicer->inquiry->code, entry, call, jumps);
    }
    if (jumps->len == 0) {
        return value_before(slicer, &caller, location);
    }
    /* The function that was called may have gone on to this one by a jump. */
    struct position called = {0};
    struct position jumped = {0};
    g_autoptr(GPtrArray) calls = g_ptr_array_new();
    g_ptr_array_add(calls, (void *)call);
    const unsigned refusals = slicer->inquiry->refusals;
    find_last_hit(slicer, jumps, position, false, location, &jumped);
    if (call->operation.target == 0) {
        find_last_hit(slicer, calls, &caller, false, (struct location){0}, &called);
    }
    return slicer->inquiry->refusals == refusals
               ? value_before(slicer, jumped.seq > called.seq ? &jumped : &caller, location)
               : NULL;
}

static struct origin *value_after(struct slicer *slicer, const struct position *position, struct location location);

/* Adds the definitions that can give a function's result, also in those that it ends by jumping to. False if some
 * cannot be found. */
static bool find_results(const struct code_site *entry, struct location location, GPtrArray *definitions,
                         unsigned depth)
{
    const struct frame_variables *function = entry != NULL && depth != 0 ? code_function_of(entry) : NULL;
    if (function == NULL) {
        return false;
    }
    const struct function_code *code = function->frame.code;
    g_autofree bool *ends = function_code_new_set(code);
    bool has_all = true;
    for (uint32_t i = 0; i < code->count; i++) {
        const struct code_instruction *instruction = &code->instructions[i];
        ends[i] = instruction->operation == CODE_RETURN;
        if (instruction->leaves && !ends[i] &&
            (instruction->target == 0 ||
             !find_results(code_site_at(entry->module, instruction->target), location, definitions, depth - 1))) {
            has_all = false;
        }
    }
    return !find_definitions(function, entry->module, ends, location, definitions) && has_all;
}

/* Whether a register is compared with zero soon after it has been loaded. */
static bool is_tested_next(const struct code_site *load)
{
    enum { LOOK_AHEAD = 4 };
    const struct code_site *site = load;
    for (unsigned i = 0; i < LOOK_AHEAD && (site = code_site_at(site->module, operation_end(&site->operation))) != NULL;
         i++) {
        const struct operation *test = &site->operation;
        if (test->kind == OPERATION_AND && test->result.kind == OPERAND_NONE && test->left.kind == OPERAND_REGISTER &&
            test->left.number == load->operation.result.number) {
            return true;
        }
    }
    return false;
}

static struct origin *value_from(struct slicer *slicer, const struct position *definition, uint64_t end,
                                 struct location location);

/* Goes on from each of a few definitions as if it were the one, so that the next run has the probes for several steps.
 */
static void look_ahead(struct slicer *slicer, const GPtrArray *definitions, struct position position,
                       struct location location)
{
    enum { FEW = 3 };
    position.has_event = false;
    for (guint i = 0; location.expected.is_known && definitions->len <= FEW && i < definitions->len; i++) {
        position.site = definitions->pdata[i];
        value_from(slicer, &position, position.seq, location);
    }
}

/* `end` is an event after the call's return. */
static struct origin *result_of(struct slicer *slicer, const struct position *call, uint64_t end,
                                struct location location)
{
    enum { MOST_JUMPS = 3 };
    const struct code_site *site = call->site;
    g_autoptr(GPtrArray) definitions = g_ptr_array_new();
    struct position ended = *call;
    struct position found;
    ended.seq = end;
    if (slicer->budget == 0) {
        return NULL;
    }
    slicer->budget--;
    if (site->operation.target == 0 ||
        !find_results(code_site_at(site->module, site->operation.target), location, definitions, MOST_JUMPS)) {
        struct machine machine = new_machine(slicer, &ended);
        g_ptr_array_set_size(definitions, 0);
        g_ptr_array_add(definitions, (void *)site);
        struct origin *result = machine_make(&machine, site, FROM_RESULT, NULL, NULL);
        result->returned_seq =
            find_last_hit(slicer, definitions, &ended, false, (struct location){0}, &found) ? found.seq : 0;
        return result->returned_seq != 0 ? result : NULL;
    }
    const unsigned refusals = slicer->inquiry->refusals;
    if (!find_last_hit(slicer, definitions, &ended, true, location, &found)) {
        if (slicer->inquiry->refusals != refusals) {
            ended.call = call;
            look_ahead(slicer, definitions, ended, location);
        }
        return NULL;
    }
    struct origin *result = value_from(slicer, &found, end, location);
    struct origin *made = origin_past_copies(result);
    if (made != NULL && origin_is_null_in_block(made) && code_function_of(made->site) == code_function_of(found.site) &&
        is_tested_next(made->site)) {
        struct machine machine = new_machine(slicer, &found);
        result = made = machine_make(&machine, made->site, FROM_CONSTANT, result, NULL);
        origin_learn(made, 0, WORD_BYTES);
    }
    if (made != NULL && made->kind == FROM_CONSTANT && made->returned_seq == 0 && made->site != NULL &&
        code_function_of(made->site) == code_function_of(found.site)) {
        made->returned_seq = found.seq;
    }
    return result;
}

static struct origin *value_after(struct slicer *slicer, const struct position *position, struct location location)
{
    struct machine machine = new_machine(slicer, position);
    struct step step;
    run(slicer, position, &machine, location, &step);
    slicer->flags = machine.flags;
    slicer->known_flags = machine.known_flags;
    return location.kind == OPERAND_NONE       ? machine.tested
           : location.kind == OPERAND_MEMORY   ? step.stored[0]
           : location.kind == OPERAND_REGISTER ? machine.registers[location.number]
                                               : machine.vectors[location.number][location.lane];
}

/* The definition may also be the entry of its function. */
static struct origin *value_from(struct slicer *slicer, const struct position *definition, uint64_t end,
                                 struct location location)
{
    if (!defines(code_function_of(definition->site), definition->site, location)) {
        return value_at_entry(slicer, definition, location);
    }
    return definition->site->operation.kind == OPERATION_CALL ? result_of(slicer, definition, end, location)
                                                              : value_after(slicer, definition, location);
}

static struct origin *value_before(struct slicer *slicer, const struct position *position, struct location location)
{
    const struct frame_variables *function = code_function_of(position->site);
    const struct code_instruction *instruction =
        function != NULL ? frame_variables_instruction(function, position->site->operation.address) : NULL;
    if (instruction == NULL || slicer->budget == 0) {
        return NULL;
    }
    slicer->budget--;
    g_autofree bool *ends = function_code_new_set(function->frame.code);
    g_autoptr(GPtrArray) definitions = g_ptr_array_new();
    ends[instruction - function->frame.code->instructions] = true;
    const bool may_be_passed = find_definitions(function, position->site->module, ends, location, definitions);
    if (definitions->len == 0) {
        return may_be_passed ? value_at_entry(slicer, position, location) : NULL;
    }
    struct position found = {definitions->pdata[0], position->stack, position->callers,
                             position->seq,         false,           position->call};
    if (may_be_passed) {
        g_ptr_array_add(definitions, (void *)entry_of(function, position->site->module));
    }
    const unsigned refusals = slicer->inquiry->refusals;
    if ((definitions->len == 1 && found.site->operation.read_size == 0) ||
        find_last_hit(slicer, definitions, position, false, location, &found)) {
        return value_from(slicer, &found, position->seq, location);
    }
    if (slicer->inquiry->refusals != refusals) {
        look_ahead(slicer, definitions, *position, location);
    }
    return NULL;
}

/* After a jump to a bad address, the stack starts with the call of the function that made it. */
static bool find_wild_jump(const struct slicer *slicer, struct position *position)
{
    const struct stack *stack = slicer->inquiry->failure->stack;
    const struct code_site *call =
        stack->depth != 0 ? code_site_of_frame(slicer->inquiry->code, stack->frames[0]) : NULL;
    const struct code_site *called = call != NULL ? code_site_at(call->module, call->operation.target) : NULL;
    const struct frame_variables *function = called != NULL ? code_function_of(called) : NULL;
    g_autoptr(GPtrArray) jumps = g_ptr_array_new();
    for (uint32_t i = 0; function != NULL && i < function->frame.code->count; i++) {
        const struct code_instruction *instruction = &function->frame.code->instructions[i];
        if (instruction->operation == CODE_JUMP && instruction->target == 0) {
            g_ptr_array_add(jumps, (void *)code_site_at(call->module, instruction->address));
        }
    }
    return find_last_hit(slicer, jumps, &(struct position){.seq = slicer->inquiry->failure_seq}, false,
                         (struct location){0}, position);
}

static bool find_position(struct slicer *slicer, const struct question *question, struct position *position)
{
    struct inquiry *inquiry = slicer->inquiry;
    const struct failure *failure = inquiry->failure;
    if (question->seq != inquiry->failure_seq) {
        const struct event event = inquiry_event(inquiry, question->seq);
        slicer->thread = event.thread;
        *position = position_of(inquiry, &event);
    } else if (failure->frame != NULL) {
        *position = (struct position){failure->instruction != 0 ? code_site_of_frame(inquiry->code, failure->frame)
                                                                : code_call_of_frame(inquiry->code, failure->frame),
                                      failure->stack,
                                      stack_past_function(failure->stack, failure->depth),
                                      question->seq,
                                      false,
                                      NULL};
    } else {
        return failure->kind == FAILURE_JUMP && find_wild_jump(slicer, position);
    }
    /* An instruction's probe comes before its access, and has the address that it reads. */
    const bool copies = position->site != NULL && question->kind == ASK_STORED &&
                        position->site->operation.read_size != 0 && position->site->operation.kind >= OPERATION_PUSH;
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    g_ptr_array_add(own, (void *)position->site);
    return position->site != NULL && (!copies || find_last_hit(slicer, own, &(struct position){.seq = position->seq},
                                                               false, (struct location){0}, position));
}

static struct origin *find_faulting_address(struct slicer *slicer, const struct position *position)
{
    const struct failure *failure = slicer->inquiry->failure;
    const struct operation *operation = &position->site->operation;
    const bool reads_string = operation->kind == OPERATION_COPY_STRING && failure->kind == FAILURE_LOAD;
    const uint8_t parts[] = {reads_string ? CODE_RSI : operation->memory.base, operation->memory.index};
    struct machine machine = new_machine(slicer, position);
    struct step step;
    for (size_t i = 0; operation->has_memory && i < sizeof parts; i++) {
        const struct expectation expected = {failure->has_registers, failure->registers[parts[i] % CODE_REGISTERS]};
        fill_register(slicer, position, &machine, parts[i], expected);
    }
    for (unsigned i = 0; failure->has_registers && i < CODE_REGISTERS; i++) {
        if (!origin_learn(machine_register(&machine, i), failure->registers[i], WORD_BYTES)) {
            return NULL;
        }
    }
    machine_prepare(&machine, position->site, &step);
    return step_faulting_address(&step, failure);
}

/* The value of the base register at an access, which takes a probe unless it follows from the address. */
static struct expectation find_base(const struct slicer *slicer, const struct position *position,
                                    const struct event *event)
{
    const struct operation *operation = &position->site->operation;
    const bool is_whole = event_is_access(event) && event->size == MAX(operation->read_size, operation->write_size);
    const struct expectation address = {is_whole, is_whole ? event_address(event) : 0};
    if (is_whole && operation->memory.index == OPERATION_NO_REGISTER) {
        return less(address, operation->memory.displacement, !operation->memory.is_in_thread);
    }
    const uint64_t seq = event->kind == EVENT_PROBE ? event->seq
                         : inquiry_has_probe(slicer->inquiry, position->site, address)
                             ? inquiry_probe_before(slicer->inquiry, event->seq)
                             : 0;
    const struct event *probe = history_event(slicer->inquiry->history, seq);
    return probe != NULL ? (struct expectation){true, probe->detail->args[probe->detail->arg_count - 2]}
                         : (struct expectation){0};
}

/* An address that is only checked needs its pointer, but not where its index came from. */
static struct origin *find_address(struct slicer *slicer, const struct position *position)
{
    const struct operation *operation = &position->site->operation;
    const struct event event = inquiry_event(slicer->inquiry, position->seq);
    struct machine machine = new_machine(slicer, position);
    struct step step;
    slicer->wants_pointer = true;
    slicer->budget = ADDRESS_BUDGET;
    if (operation->has_memory && operation->memory.base != OPERATION_NO_REGISTER) {
        const struct expectation base = find_base(slicer, position, &event);
        if (base.is_known) {
            const bool is_pointer = could_be_pointer(base.value);
            fill_register(slicer, position, &machine, is_pointer ? operation->memory.base : operation->memory.index,
                          less(base, 0, is_pointer));
        }
        if (base.is_known &&
            !origin_learn(machine_register(&machine, operation->memory.base), base.value, WORD_BYTES)) {
            return NULL;
        }
    }
    machine_prepare(&machine, position->site, &step);
    take_event(slicer, position, &step);
    return event.kind == EVENT_READ || event.kind == EVENT_PROBE ? step.read_address : step.write_address;
}

struct origin *slice(struct inquiry *inquiry, const struct question *question)
{
    struct slicer slicer = {inquiry, inquiry->thread, .budget = BUDGET,
                            .has_failed = question->seq == inquiry->failure_seq};
    struct position position;
    struct step step;
    if (!find_position(&slicer, question, &position)) {
        return NULL;
    }
    struct machine machine = new_machine(&slicer, &position);
    if (question->kind == ASK_ADDRESS) {
        return question->seq == inquiry->failure_seq ? find_faulting_address(&slicer, &position)
                                                     : find_address(&slicer, &position);
    }
    if (question->kind == ASK_ARGUMENT) {
        return value_before(&slicer, &position, (struct location){.kind = OPERAND_REGISTER, .number = CODE_RDI});
    }
    if (question->kind == ASK_CONDITION) {
        return value_before(&slicer, &position, (struct location){.kind = OPERAND_NONE});
    }
    if (question->kind == ASK_OPERAND) {
        run(&slicer, &position, &machine,
            (struct location){.expected = {inquiry->failure->has_value, inquiry->failure->value}}, &step);
        return step.operand;
    }
    /* Of a store that lies partly outside what is watched, the probe tells where it started. */
    const struct event event = inquiry_event(inquiry, question->seq);
    const struct operation *operation = &position.site->operation;
    uint64_t start = event_address(&event);
    if (operation->write_size == 0) {
        return NULL;
    }
    if (event.offset == 0 && (event.size < operation->write_size || operation->is_piecewise)) {
        const struct event *probe = inquiry_has_probe(inquiry, position.site, (struct expectation){0})
                                        ? history_event(inquiry->history, inquiry_probe_before(inquiry, question->seq))
                                        : NULL;
        if (probe == NULL) {
            return NULL;
        }
        start = probe->detail->arg_count > 2 ? probe->detail->args[probe->detail->arg_count - 3] : start;
    }
    struct location stored = {.lane = (uint8_t)((question->address - start) % operation->write_size / WORD_BYTES)};
    stored.expected.is_known =
        operation->write_size == WORD_BYTES && event_read_number(history_event(inquiry->history, question->seq), start,
                                                                 WORD_BYTES, true, &stored.expected.value);
    run(&slicer, &position, &machine, stored, &step);
    return step_stored_at(&machine, &step, start, question->address, question->size);
}
