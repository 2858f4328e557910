#include "hunt/explain.h"

#include "hunt/ask.h"
#include "hunt/chain.h"

static bool is_allocator_function(const struct frame *frame)
{
    static const char *const names[] = {"*malloc", "*malloc_impl", "*calloc",       "*realloc",
                                        "*free",   "*memalign",    "*aligned_alloc"};
    bool is_one = false;
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        is_one |= frame_is_function(frame, names[i]);
    }
    return is_one && !frame_is_function(frame, "*regfree");
}

/* In a stripped musl, free jumps to a function that has no name. */
static bool calls_allocator(struct code *code, const struct frame *frame)
{
    const struct code_site *call = code_call_of_frame(code, frame);
    const char *symbol = call != NULL ? code_callee(call).symbol : "";
    return is_allocator_function(&(struct frame){.function = symbol, .plain_name = symbol});
}

bool failure_is_in_allocator(struct code *code, const struct failure *failure)
{
    const struct stack *stack = failure->stack;
    bool is_in = failure->kind == FAILURE_HEAP;
    uint32_t i = 0;
    for (; i < stack->depth && stack->frames[i]->in_libc; i++) {
        is_in |= is_allocator_function(stack->frames[i]);
    }
    return is_in || (i != 0 && i < stack->depth && stack->frames[i - 1]->function == NULL &&
                     calls_allocator(code, stack->frames[i]));
}

bool failure_has_lead(const struct failure *failure, const char **reason)
{
    static const char *const reasons[] = {
        [FAILURE_OTHER] = "No bad pointer or divisor caused this failure, so there is no value to follow.",
        [FAILURE_FORTIFY] =
            "The C library stopped that call before it wrote past its buffer, so no memory was damaged.",
        [FAILURE_STACK_OVERFLOW] =
            "The recursion is too deep, or a stack frame is too large. No bad value caused this failure.",
    };
    *reason = reasons[failure->kind];
    return *reason == NULL;
}

static struct origin *load_of(struct inquiry *inquiry, const struct code_site *site, uint64_t address, uint64_t seq)
{
    struct machine machine = {.arena = &inquiry->arena, .seq = seq};
    struct origin *load =
        machine_make(&machine, site, FROM_LOAD, machine_make(&machine, site, FROM_UNKNOWN, NULL, NULL), NULL);
    origin_learn(load->left, address, WORD_BYTES);
    return load;
}

/* The failing thread's last access, or hit of a probe, by one of the sites. 0 if there is none. */
static uint64_t last_event_at(const struct inquiry *inquiry, GPtrArray *sites)
{
    for (uint64_t seq = inquiry->failure_seq - 1; seq != 0; seq--) {
        const struct event *event = history_event(inquiry->history, seq);
        if (event != NULL && event->thread == inquiry->thread &&
            (event->kind <= EVENT_UPDATE || event->kind == EVENT_PROBE) &&
            g_ptr_array_find(sites, code_site_of_event(inquiry->code, event), NULL)) {
            return seq;
        }
    }
    return 0;
}

static struct origin *find_canary(struct inquiry *inquiry)
{
    const struct code_site *call =
        inquiry->failure->frame != NULL ? code_call_of_frame(inquiry->code, inquiry->failure->frame) : NULL;
    const struct frame_variables *function = call != NULL ? code_function_of(call) : NULL;
    g_autoptr(GPtrArray) checks = g_ptr_array_new();
    for (uint32_t i = 0; function != NULL && i < function->frame.code->count; i++) {
        const struct code_instruction *instruction = &function->frame.code->instructions[i];
        const struct code_site *site = code_site_at(call->module, instruction->address);
        struct frame_slot slot;
        if (site != NULL && site->operation.read_size == WORD_BYTES &&
            frame_variables_operand(function, instruction->address, &slot) &&
            frame_variables_is_canary(function, slot) &&
            (inquiry->coverage == COVERS_ALL || inquiry_has_probe(inquiry, site, (struct expectation){0}))) {
            g_ptr_array_add(checks, (void *)site);
        }
    }
    const struct event *check =
        checks->len != 0 ? history_event(inquiry->history, last_event_at(inquiry, checks)) : NULL;
    if (check == NULL) {
        return NULL;
    }
    struct origin *load =
        load_of(inquiry, code_site_of_event(inquiry->code, check),
                check->kind == EVENT_PROBE ? check->detail->args[0] : event_address(check), check->seq);
    load->is_recorded = true;
    return load;
}

static struct origin *find_operand(struct inquiry *inquiry)
{
    const struct failure *failure = inquiry->failure;
    const bool is_loaded = failure->holder == HELD_IN_MEMORY;
    /* No frame is left of a function that has returned. */
    struct origin *operand = is_loaded && failure->frame == NULL && inquiry->coverage != COVERS_ALL
                                 ? NULL
                                 : ask(inquiry, (struct question){ASK_OPERAND, .seq = inquiry->failure_seq});
    if (is_loaded && (operand == NULL || operand->kind != FROM_LOAD)) {
        const struct code_site *site =
            failure->frame != NULL ? code_site_of_frame(inquiry->code, failure->frame) : NULL;
        operand = load_of(inquiry, site, failure->value_address, inquiry->failure_seq - 1);
    }
    const bool fits = (!is_loaded || origin_learn(operand->left, failure->value_address, WORD_BYTES)) &&
                      (!failure->has_value || origin_learn(operand, failure->value, failure->size));
    return fits ? operand : NULL;
}

/* What the program tested last before it called abort, or a function of the library that did. */
static struct origin *find_condition(struct inquiry *inquiry)
{
    g_autoptr(GPtrArray) sites = g_ptr_array_new();
    const struct code_site *call =
        inquiry->failure->frame != NULL ? code_call_of_frame(inquiry->code, inquiry->failure->frame) : NULL;
    g_ptr_array_add(sites, (void *)call);
    const uint64_t seq = call == NULL                      ? 0
                         : inquiry->coverage == COVERS_ALL ? last_event_at(inquiry, sites)
                                                           : inquiry->failure_seq;
    return seq != 0 ? ask(inquiry, (struct question){ASK_CONDITION, .seq = seq}) : NULL;
}

/* A large block is unmapped when it is freed. */
static bool blame_unmapped_block(struct inquiry *inquiry, struct finding *finding)
{
    const struct failure *failure = inquiry->failure;
    const struct moment moment = {inquiry->thread->space, inquiry->failure_seq};
    const struct object *block =
        failure->has_address ? history_object_at(inquiry->history, moment, failure->address) : NULL;
    if (block != NULL && block->class->origin == ORIGIN_ALLOC && block->freed_by != NULL) {
        *finding = (struct finding){CAUSE_USE_AFTER_FREE, true, .culprit_seq = inquiry->failure_seq, .block = block};
    }
    return finding->cause != CAUSE_UNKNOWN;
}

static void drop_unless_misuse(struct finding *finding, const char *remark)
{
    if (!finding->is_misuse) {
        *finding = (struct finding){.remark = remark, .is_provisional = finding->is_provisional};
    }
}

static void explain_allocator(struct inquiry *inquiry, struct finding *finding)
{
    static const char unexplained[] = "The heap is damaged, but nothing that was recorded shows what damaged it.";
    struct origin *block = ask(inquiry, (struct question){ASK_ARGUMENT, .seq = inquiry->failure_seq});
    const struct moment moment = {inquiry->thread->space, inquiry->failure_seq};
    const struct object *object = history_object_at(inquiry->history, moment, block->bits);
    const struct frame *entry = stack_library_entry(inquiry->failure->stack);
    const char *allocator = inquiry->failure->allocator;
    const bool takes_block =
        entry != NULL && (frame_is_function(entry, "*free") || frame_is_function(entry, "*realloc") ||
                          frame_is_function(entry, "operator delete*"));
    if (!takes_block && (allocator == NULL || strstr("free reallocarray", allocator) == NULL)) {
        finding->remark = unexplained;
        return;
    }
    chain_follow(inquiry, (struct lead){block, WORD_BYTES, .is_pointer = true}, finding);
    if (!origin_is_known(block) ||
        (object != NULL && object->class->origin == ORIGIN_ALLOC && object->address == block->bits)) {
        drop_unless_misuse(finding, unexplained);
    }
}

void explain_by_values(struct inquiry *inquiry, struct finding *finding)
{
    const struct failure *failure = inquiry->failure;
    struct lead lead = {.size = WORD_BYTES, .is_pointer = true};
    *finding = (struct finding){0};
    if (inquiry->thread == NULL) {
        finding->remark = "The trace has no events from the thread that failed.";
        return;
    }
    if (failure_is_in_allocator(inquiry->code, failure)) {
        explain_allocator(inquiry, finding);
        return;
    }
    if (failure->kind == FAILURE_LOAD || failure->kind == FAILURE_STORE) {
        lead.origin = blame_unmapped_block(inquiry, finding)
                          ? NULL
                          : ask(inquiry, (struct question){ASK_ADDRESS, .seq = inquiry->failure_seq});
    } else if (failure->kind == FAILURE_STACK_PROTECTOR) {
        lead.origin = find_canary(inquiry);
    } else if (failure->kind == FAILURE_ASSERTION || failure->kind == FAILURE_ABORT) {
        lead = (struct lead){find_condition(inquiry), WORD_BYTES, .relation = IS_USED_FOR};
    } else {
        lead = (struct lead){find_operand(inquiry), MAX(failure->size, 1),
                             .is_pointer = failure->kind != FAILURE_DIVISION};
    }
    if (lead.origin != NULL) {
        chain_follow(inquiry, lead, finding);
    } else if (finding->cause == CAUSE_UNKNOWN) {
        finding->remark = "The code could not be followed back from the failure.";
    }
    if (lead.relation == IS_USED_FOR) {

        drop_unless_misuse(
            finding,
            "The program chose to abort, and the last value that it tested does not come from a misuse of memory.");
    }
}
