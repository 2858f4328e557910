#include "analysis/failure.h"

#include "kernel/processor.h"
#include "symbols/decoder.h"
#include "trace/query/deaths.h"
#include "trace/query/reader.h"

#include <signal.h>

#define WORD 8U
/* How far above the stack pointer a new frame may first be touched. */
#define LARGEST_FRAME (UINT64_C(64) << 20)

/* False unless the range is in the top of the stack, or is the instruction's operand. */
static bool read_memory(const struct failure *failure, uint64_t address, void *out, size_t size)
{
    const struct crash_state *state = failure->process->crash_state;
    if (state == NULL) {
        return false;
    }
    const uint64_t offset = address - state->stack_start;
    if (offset <= state->stack_size && size <= state->stack_size - offset) {
        memcpy(out, (const uint8_t *)(state + 1) + offset, size);
        return true;
    }
    const bool is_operand = (state->flags & CRASH_HAS_OPERAND) != 0 && address == state->operand_address &&
                            size <= (failure->holder == HELD_IN_MEMORY ? failure->size : 0U);
    if (is_operand) {
        memcpy(out, &state->operand, size);
    }
    return is_operand;
}

static uint64_t value_of(const struct failure *failure, uint8_t number)
{
    return number != FAILURE_NO_REGISTER ? failure->registers[number] : 0;
}

static uint64_t address_of(const struct failure *failure, const struct decoded_instruction *blamed,
                           const ZydisDecodedOperand *operand)
{
    const uint64_t base = operand->mem.base == ZYDIS_REGISTER_RIP
                              ? failure->instruction + blamed->info.length
                              : value_of(failure, general_register(operand->mem.base, FAILURE_NO_REGISTER));
    const uint64_t address =
        base + value_of(failure, general_register(operand->mem.index, FAILURE_NO_REGISTER)) * operand->mem.scale +
        (uint64_t)operand->mem.disp.value;
    return blamed->info.address_width == 32 ? (uint32_t)address : address;
}

static void blame_register(struct failure *failure, uint8_t number, uint8_t size)
{
    if (number != FAILURE_NO_REGISTER && failure->has_registers) {
        failure->holder = HELD_IN_REGISTER;
        failure->value_register = number;
        failure->size = size;
        failure->value = failure->registers[number] & UINT64_MAX >> (64U - 8U * size);
        failure->has_value = true;
    }
}

static void blame_memory(struct failure *failure, uint64_t address, uint8_t size)
{
    if (failure->has_registers) {
        failure->holder = HELD_IN_MEMORY;
        failure->value_address = address;
        failure->size = size;
        failure->has_value = read_memory(failure, address, &failure->value, size);
    }
}

static void blame_operand(struct failure *failure, const struct decoded_instruction *blamed)
{
    const ZydisDecodedOperand *operand = &blamed->operands[0];
    const uint8_t size = (uint8_t)CLAMP(operand->size / 8U, 1U, WORD);
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
        blame_register(failure, general_register(operand->reg.value, FAILURE_NO_REGISTER), size);
    } else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
        blame_memory(failure, failure->process->crash_state->operand_address, size);
    }
}

static void read_branch(struct failure *failure, const struct decoded_instruction *blamed)
{
    if (blamed->info.mnemonic == ZYDIS_MNEMONIC_RET) {
        failure->kind = FAILURE_RETURN;
        blame_memory(failure, failure->registers[CRASH_RSP], WORD);
    } else {
        failure->kind = blamed->info.mnemonic == ZYDIS_MNEMONIC_CALL ? FAILURE_CALL : FAILURE_JUMP;
        blame_operand(failure, blamed);
    }
    if (failure->has_value) {
        failure->has_address = true;
        failure->address = failure->value;
    }
}

/* The memory operand that faulted. The kernel gives no address for one that is not canonical, or not aligned. */
static const ZydisDecodedOperand *faulting_operand(const struct failure *failure,
                                                   const struct decoded_instruction *blamed)
{
    const ZydisDecodedOperand *explicit = NULL;
    for (unsigned i = 0; i < blamed->info.operand_count; i++) {
        const ZydisDecodedOperand *operand = &blamed->operands[i];
        if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN) {
            continue;
        }
        const uint64_t address = address_of(failure, blamed, operand);
        if (failure->has_address ? failure->address - (address - WORD) < WORD + operand->size / 8U
                                 : !address_is_canonical(address)) {
            return operand;
        }
        explicit = operand->visibility == ZYDIS_OPERAND_VISIBILITY_EXPLICIT ? operand : explicit;
    }
    return explicit;
}

static void read_access(struct failure *failure, const struct decoded_instruction *blamed,
                        const ZydisDecodedOperand *operand)
{
    failure->kind = (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0 ? FAILURE_STORE : FAILURE_LOAD;
    if (!failure->has_registers) {
        return;
    }
    if (!failure->has_address) {
        failure->has_address = true;
        failure->address = address_of(failure, blamed, operand);
    }
    const uint8_t base = general_register(operand->mem.base, FAILURE_NO_REGISTER);
    const uint8_t index = general_register(operand->mem.index, FAILURE_NO_REGISTER);
    /* A stack address is not the bad part of a sum. */
    const bool is_index_bad = index != FAILURE_NO_REGISTER && (base == FAILURE_NO_REGISTER || base == CRASH_RSP);
    blame_register(failure, is_index_bad ? index : base, WORD);
    failure->other_register = is_index_bad ? FAILURE_NO_REGISTER : index;
}

static bool is_stack_overflow(const struct failure *failure, const struct crash_state *state)
{
    const uint64_t rsp = failure->registers[CRASH_RSP];
    const uint64_t lowest = rsp - CRASH_RED_ZONE - WORD;
    const bool has_stack = state->stack_size != 0 && state->stack_start <= rsp;
    return failure->kind == FAILURE_STORE && failure->has_registers && state->code != SI_KERNEL &&
           rsp > FAILURE_NULL_PAGES && failure->address - lowest < (has_stack ? rsp - lowest : LARGEST_FRAME);
}

static void read_instruction(struct failure *failure, const struct crash_state *state)
{
    struct decoded_instruction blamed;
    if (!instruction_decode_bytes(state->instruction_bytes,
                                  MIN(state->instruction_size, sizeof state->instruction_bytes), failure->instruction,
                                  &blamed)) {
        return;
    }
    const ZydisMnemonic mnemonic = blamed.info.mnemonic;
    if (failure->signal == SIGFPE && (mnemonic == ZYDIS_MNEMONIC_DIV || mnemonic == ZYDIS_MNEMONIC_IDIV)) {
        blame_operand(failure, &blamed);
        failure->kind = failure->value == 0 ? FAILURE_DIVISION : FAILURE_OTHER;
    }
    if (failure->signal != SIGSEGV && failure->signal != SIGBUS) {
        return;
    }
    const ZydisDecodedOperand *operand = faulting_operand(failure, &blamed);
    const bool is_branch =
        mnemonic == ZYDIS_MNEMONIC_CALL || mnemonic == ZYDIS_MNEMONIC_JMP || mnemonic == ZYDIS_MNEMONIC_RET;
    const bool has_bad_target =
        !failure->has_address && (operand == NULL || address_is_canonical(address_of(failure, &blamed, operand)));
    if (is_branch && (state->arrival == ARRIVAL_CALL || has_bad_target)) {
        read_branch(failure, &blamed);
    } else if (operand != NULL) {
        read_access(failure, &blamed, operand);
    }
    if (is_stack_overflow(failure, state)) {
        failure->kind = FAILURE_STACK_OVERFLOW;
        failure->has_value = false;
        failure->holder = HELD_UNKNOWN;
    }
}

static void blame_frame(struct failure *failure, uint32_t depth)
{
    failure->depth = depth;
    failure->frame = depth < failure->stack->depth ? failure->stack->frames[depth] : NULL;
}

static void read_fault(struct failure *failure, const struct crash_state *state)
{
    if (state->arrival == ARRIVAL_NONE || state->arrival == ARRIVAL_CALL) {
        blame_frame(failure, 0);
        failure->instruction = state->instruction;
        failure->offset = failure->frame != NULL && state->instruction != 0 ? failure->frame->offset : 0;
        if (state->arrival == ARRIVAL_CALL) {
            failure->registers[CRASH_RSP] += WORD;
            failure->registers[CRASH_RIP] = state->instruction;
        }
        read_instruction(failure, state);
    } else if (state->arrival == ARRIVAL_RETURN) {
        failure->kind = FAILURE_RETURN;
        failure->registers[CRASH_RSP] -= WORD;
        blame_memory(failure, failure->registers[CRASH_RSP], WORD);
    } else {
        failure->kind = FAILURE_JUMP;
        failure->has_value = true;
        failure->value = failure->address;
        failure->size = WORD;
    }
}

static bool message_has(const struct failure *failure, const char *const *parts)
{
    for (; failure->message != NULL && *parts != NULL; parts++) {
        if (strstr(failure->message, *parts) != NULL) {
            return true;
        }
    }
    return false;
}

/* The name by which programs call this function of the allocator, or NULL if it is none. */
static const char *allocator_name(const struct frame *frame)
{
    static const char *const names[] = {"posix_memalign", "aligned_alloc", "memalign", "reallocarray", "realloc",
                                        "calloc",         "malloc",        "valloc",   "free"};
    for (size_t i = 0; frame->plain_name != NULL && i < G_N_ELEMENTS(names); i++) {
        if (g_str_has_suffix(frame->plain_name, names[i])) {
            return names[i];
        }
    }
    return NULL;
}

/* The block is the first argument of the thread's last call, if that has not returned. */
static void find_block(struct failure *failure, struct trace *trace)
{
    const struct event_filter filter = {.kinds = 1U << EVENT_CALL | 1U << EVENT_RETURN,
                                        .tids = (const uint32_t[]){failure->tid, 0}};
    struct event_reader *reader = event_reader_create(trace, &filter);
    for (const struct event *event = NULL; (event = event_reader_next(reader)) != NULL;) {
        if (g_str_has_suffix(event->detail->name, failure->allocator)) {
            failure->has_value = event->kind == EVENT_CALL && event->detail->arg_count != 0;
            failure->value = failure->has_value ? event->detail->args[0] : 0;
            failure->size = WORD;
        }
    }
    event_reader_destroy(reader);
}

static void read_abort(struct failure *failure, struct trace *trace)
{
    static const char *const heap_words[] = {"free", "alloc", "corrupt", "munmap_chunk", "tcache", "fastbin", NULL};
    bool protector = message_has(failure, (const char *const[]){"*** stack smashing", NULL});
    bool fortify = message_has(failure, (const char *const[]){"*** ", NULL});
    bool assertion = message_has(failure, (const char *const[]){": Assertion `", NULL});
    uint32_t depth = 0;
    for (; depth < failure->stack->depth && failure->stack->frames[depth]->in_libc; depth++) {
        const struct frame *frame = failure->stack->frames[depth];
        protector |= frame_is_function(frame, "*__stack_chk_fail*");
        fortify |= frame_is_function(frame, "*__chk_fail");
        assertion |= frame_is_function(frame, "*__assert_fail*");
        failure->allocator = allocator_name(frame) != NULL ? allocator_name(frame) : failure->allocator;
    }
    blame_frame(failure, depth);
    failure->kind = protector                                                        ? FAILURE_STACK_PROTECTOR
                    : fortify                                                        ? FAILURE_FORTIFY
                    : assertion && failure->allocator == NULL                        ? FAILURE_ASSERTION
                    : failure->allocator != NULL || message_has(failure, heap_words) ? FAILURE_HEAP
                                                                                     : FAILURE_ABORT;
    if (failure->allocator != NULL && strstr("free reallocarray", failure->allocator) != NULL) {
        find_block(failure, trace);
    }
}

static bool is_fault(int signal, int code)
{
    return code > 0 && (signal == SIGSEGV || signal == SIGBUS || signal == SIGFPE || signal == SIGILL);
}

/* musl runs a `hlt` where glibc would abort: for a damaged canary, and otherwise for a damaged heap. */
static bool is_halted_by_libc(const struct failure *failure, const struct crash_state *state)
{
    enum { OPCODE_HALT = 0xf4 };
    return failure->signal == SIGSEGV && state->instruction_size != 0 && state->instruction_bytes[0] == OPCODE_HALT &&
           failure->stack->depth != 0 && failure->stack->frames[0]->in_libc;
}

static int signal_of(const struct trace_process *process)
{
    return process->crash_state != NULL ? process->crash_state->signal : (int)process->signal;
}

/* A parent that dies after its child has mostly only passed that on, unless it has a fault of its own. */
static const struct trace_process *first_to_crash(const GPtrArray *processes)
{
    const struct trace_process *first = NULL;
    uint64_t first_time = UINT64_MAX;
    for (guint i = 0; i < processes->len; i++) {
        const struct trace_process *process = processes->pdata[i];
        const struct crash_state *state = process->crash_state;
        const uint64_t time = state != NULL ? state->time : UINT64_MAX;
        if (!death_is_crash(&(struct death){.signal = signal_of(process)})) {
            continue;
        }
        if (state != NULL && is_fault(state->signal, state->code) &&
            process->pid == ((const struct trace_process *)processes->pdata[0])->pid) {
            return process;
        }
        if (first == NULL || time < first_time) {
            first = process;
            first_time = time;
        }
    }
    return first;
}

struct failure *failure_find(struct trace *trace)
{
    static const struct stack no_stack;
    const GPtrArray *processes = trace_processes(trace);
    const struct trace_process *process = first_to_crash(processes);
    if (process == NULL) {
        return NULL;
    }
    const struct crash_state brief = {.address = process->crash.address,
                                      .stack = process->crash.stack,
                                      .tid = process->crash.tid,
                                      .code = process->crash.code};
    const struct crash_state *state = process->crash_state != NULL ? process->crash_state : &brief;
    const GPtrArray *stacks = trace_stacks(trace);
    struct failure *failure = g_new(struct failure, 1);
    *failure = (struct failure){
        .signal = signal_of(process),
        .process = process,
        .is_program = process->pid == ((const struct trace_process *)processes->pdata[0])->pid,
        .caught = (state->flags & CRASH_CAUGHT) != 0,
        .tid = state->tid,
        .stack = state->stack < stacks->len ? stacks->pdata[state->stack] : &no_stack,
        .message = state->message[0] != '\0' ? process->crash_state->message : NULL,
        .value_register = FAILURE_NO_REGISTER,
        .other_register = FAILURE_NO_REGISTER,
        .has_registers = (state->flags & CRASH_HAS_VALUES) != 0,
    };
    memcpy(failure->registers, state->registers, sizeof failure->registers);
    if (is_halted_by_libc(failure, state)) {
        read_abort(failure, trace);
        failure->kind = failure->kind == FAILURE_ABORT ? FAILURE_HEAP : failure->kind;
    } else if (is_fault(failure->signal, state->code)) {
        failure->has_address = (state->code != SI_KERNEL || state->arrival != ARRIVAL_NONE) &&
                               (failure->signal == SIGSEGV || failure->signal == SIGBUS);
        failure->address = failure->has_address ? state->address : 0;
        read_fault(failure, state);
    } else if (failure->signal == SIGABRT) {
        read_abort(failure, trace);
    } else {
        blame_frame(failure, stack_user_position(failure->stack));
    }
    return failure;
}

static bool same_place(const struct frame *left, const struct frame *right)
{
    return left == NULL || right == NULL
               ? left == right
               : g_strcmp0(left->module, right->module) == 0 && (left->module == NULL || left->offset == right->offset);
}

static bool is_access(const struct failure *failure)
{
    return failure->kind == FAILURE_LOAD || failure->kind == FAILURE_STORE;
}

static bool is_branch(const struct failure *failure)
{
    return failure->kind == FAILURE_RETURN || failure->kind == FAILURE_JUMP;
}

bool failure_same(const struct failure *left, const struct failure *right)
{
    if (strcmp(left->process->name, right->process->name) != 0) {
        return false;
    }
    /* Where libc's string functions fault depends on the address's alignment, so their caller counts. */
    if (is_access(left) && is_access(right)) {
        return same_place(stack_frame_outside_libc(left->stack), stack_frame_outside_libc(right->stack));
    }
    if (left->kind != right->kind || left->signal != right->signal) {
        return false;
    }
    /* A branch faults before or after it is taken, as its target is canonical or not. */
    return left->kind == FAILURE_STACK_OVERFLOW || (is_branch(left) && (left->frame == NULL || right->frame == NULL)) ||
           same_place(left->frame, right->frame);
}
