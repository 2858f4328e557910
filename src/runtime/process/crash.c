#include "runtime/process/crash.h"

#include "format/writer.h"
#include "kernel/processor.h"
#include "runtime/arch/sys.h"
#include "runtime/base/lock.h"
#include "runtime/base/runtime.h"
#include "runtime/code/site.h"
#include "runtime/guard/program_memory.h"
#include "runtime/log/hold.h"
#include "runtime/log/log.h"
#include "runtime/modules/symbols.h"
#include "runtime/unwind/stacks.h"

#include <string.h>

#define WORD sizeof(uint64_t)
#define SHORTEST_CALL 2U
#define LONGEST_CALL 9U
#define DEEPEST_HANDLER ((uintptr_t)8 << 20)

static void copy_registers(const struct thread *thread, uint64_t *registers)
{
    memcpy(registers, thread->regs.gpr, sizeof thread->regs.gpr);
    registers[CRASH_RIP] = thread->regs.rip;
    registers[CRASH_FLAGS] = thread->regs.flags;
}

static bool is_crash(const struct thread *thread, const siginfo_t *info)
{
    if (info->si_signo == SIGABRT) {
        return (uint32_t)info->si_pid == thread->process->pid;
    }
    return signal_is_fault(info) && info->si_signo != SIGTRAP && info->si_signo != SIGSYS;
}

/* False if it is no call, jump or return. */
static bool find_target(const struct instruction *branch, const struct registers *regs, uint64_t *target)
{
    if (branch->form != FORM_CALL && branch->form != FORM_JUMP && branch->form != FORM_RETURN) {
        return false;
    }
    const bool is_direct = branch->motion == MOVE_CALL || branch->motion == MOVE_JUMP;
    *target = branch->extra_register != NO_GPR ? regs->gpr[branch->extra_register] : branch->immediate;
    return is_direct || branch->extra_register != NO_GPR ||
           program_load(operand_address(&branch->operands[0], regs), target);
}

/* The address that the instruction was refused for, or 0 if it was refused for something else. */
static uint64_t find_noncanonical(const struct instruction *instruction, const struct registers *regs)
{
    uint64_t address = 0;
    for (unsigned i = 0; i < instruction->operand_count; i++) {
        address = operand_address(&instruction->operands[i], regs);
        if (!address_is_canonical(address)) {
            return address;
        }
    }
    return find_target(instruction, regs, &address) && !address_is_canonical(address) ? address : 0;
}

/* Works out how the thread came to regs->rip. After a call or a tail call, it puts the registers back to the call. */
static enum crash_arrival undo_arrival(struct registers *regs)
{
    struct registers before = *regs;
    before.gpr[RSP] += WORD;
    uint64_t top = 0;
    uintptr_t other_call = 0;
    program_load(regs->gpr[RSP], &top);
    for (unsigned length = SHORTEST_CALL; length <= LONGEST_CALL && top > PAGE_BYTES; length++) {
        struct instruction call;
        before.rip = top - length;
        if (module_at(before.rip) == NULL || !site_decode(&call, before.rip) || call.form != FORM_CALL ||
            call.length != length) {
            continue;
        }
        uint64_t target = 0;
        if (find_target(&call, &before, &target) && target == regs->rip) {
            *regs = before;
            return ARRIVAL_CALL;
        }
        other_call = before.rip;
    }
    /* The stack is aligned to 16 bytes after a return, and is not at a function's entry. */
    const bool is_at_entry = other_call != 0 && regs->gpr[RSP] % (2 * WORD) != 0;
    uint64_t popped = 0;
    if (!is_at_entry) {
        return program_load(regs->gpr[RSP] - WORD, &popped) && popped == regs->rip ? ARRIVAL_RETURN : ARRIVAL_UNKNOWN;
    }
    *regs = before;
    regs->rip = other_call;
    return ARRIVAL_JUMP;
}

static void keep_instruction(struct crash_state *state, const struct registers *regs)
{
    struct instruction instruction;
    if (!site_decode(&instruction, regs->rip)) {
        return;
    }
    state->instruction = regs->rip;
    state->instruction_size = instruction.length;
    memcpy(state->instruction_bytes, instruction.bytes, instruction.length);
    if ((state->flags & CRASH_HAS_VALUES) != 0 && state->code == SI_KERNEL) {
        state->address = find_noncanonical(&instruction, regs);
    }
    if ((state->flags & CRASH_HAS_VALUES) != 0 && instruction.operand_count != 0) {
        const size_t size = min_u64(instruction.operands[0].size, WORD);
        state->operand_address = operand_address(&instruction.operands[0], regs);
        state->flags |= program_read(&state->operand, state->operand_address, size) == size ? CRASH_HAS_OPERAND : 0;
    }
}

/* glibc keeps its last words for core dumps, behind their size. */
static void keep_abort_message(struct crash_state *state)
{
    const struct module *libc = symbol_definer(modules_first(), "__abort_msg");
    uint64_t message = 0;
    if (libc != NULL && program_load(symbol_in(libc, "__abort_msg"), &message) && message != 0) {
        program_read_string(state->message, message + sizeof(uint32_t), sizeof state->message);
    }
}

static void keep_stack(struct crash_meta *meta)
{
    struct crash_state *state = &meta->state;
    const size_t room = RECORD_SIZE(meta->head) - sizeof *meta;
    const uintptr_t rsp = state->registers[CRASH_RSP];
    for (unsigned below = CRASH_RED_ZONE + WORD; room != 0 && below != 0 && state->stack_size == 0;) {
        below -= WORD;
        state->stack_start = rsp - below;
        state->stack_size = (uint32_t)program_read(meta + 1, state->stack_start, room);
    }
}

static void describe(struct thread *thread, const siginfo_t *info, struct crash_state *state)
{
    const struct registers regs = thread->regs;
    const bool is_fault = signal_is_fault(info);
    *state = (struct crash_state){.time = cpu_ticks(),
                                  .address = is_fault ? (uintptr_t)info->si_addr : 0,
                                  .tid = thread->tid,
                                  .signal = info->si_signo,
                                  .code = info->si_code};
    if (!runtime_has(OPTION_NO_VALUES)) {
        state->flags = CRASH_HAS_VALUES;
        copy_registers(thread, state->registers);
        if (info->si_signo == SIGABRT) {
            keep_abort_message(state);
        }
    }
    /* A branch that the runtime makes for the program gets as far as a target that is not canonical. */
    if (is_fault && info->si_signo == SIGSEGV &&
        (info->si_code == SI_KERNEL ? !address_is_canonical(regs.rip) : state->address == regs.rip)) {
        state->address = regs.rip;
        state->arrival = undo_arrival(&thread->regs);
    }
    if (is_fault && (state->arrival == ARRIVAL_NONE || state->arrival == ARRIVAL_CALL)) {
        keep_instruction(state, &thread->regs);
    }
    state->stack = stack_capture_deep(thread, thread->regs.rip)->id;
    thread->regs = regs;
}

static struct crash_meta *begin_record(const struct thread *thread, bool wants_stack)
{
    struct trace_header *trace = runtime.trace;
    const size_t room = wants_stack && !runtime_has(OPTION_NO_VALUES) ? CRASH_RED_ZONE + CRASH_STACK : 0;
    struct crash_meta *meta = trace_begin_meta(trace, sizeof *meta + room);
    if (meta != NULL) {
        meta->pid = thread->process->pid;
        meta->space = runtime.space;
    }
    return meta;
}

static struct crash_meta *caught_record(const struct thread *thread)
{
    const struct process_meta *process = runtime.trace != NULL ? thread->process->meta : NULL;
    return process != NULL && process->caught_crash != 0 ? trace_at(runtime.trace, process->caught_crash) : NULL;
}

/* A handler that was left by longjmp never returns, but its frame lies below the stack pointer or is overwritten. One
 * that only reports a crash is not left so, and may overwrite its frame itself. */
static bool is_in_handler(const struct thread *thread, const struct crash_meta *caught, uintptr_t rsp)
{
    const uintptr_t saved_rip = caught->handler_frame + WORD + offsetof(struct kernel_context, rip);
    uint64_t rip = 0;
    return (caught->state.flags & CRASH_SURVIVED) == 0 && caught->state.tid == thread->tid &&
           caught->handler_frame - rsp < DEEPEST_HANDLER &&
           (caught->only_reports || (program_load(saved_rip, &rip) && rip == caught->state.registers[CRASH_RIP]));
}

static void log_signal(struct thread *thread, struct crash_state *state, uint32_t stack, uint64_t flags)
{
    /* The sealer puts this record after all that the other threads log before they die. */
    if (!thread->process->shares_parents_memory && (flags & SIGNAL_FOLLOWED) == 0) {
        hold_begin(thread);
    }
    struct signal_record *record = log_begin(thread, RECORD_SIGNAL, crash_record_size(state), stack, log_now(thread));
    if (record != NULL) {
        crash_fill_record(record, state, flags);
        log_end(thread, record);
    } else {
        state->flags |= CRASH_UNLOGGED;
    }
}

/* Only the process's end shows that a caught fault was fatal. A hunt has logged it at once, to have it in its place. */
static void log_caught(struct thread *thread, struct crash_meta *caught, uint64_t flags)
{
    if (!runtime_has(OPTION_HUNTED)) {
        log_signal(thread, &caught->state, caught->state.stack, SIGNAL_CAUGHT | flags);
    }
}

/* Whether the fatal signal follows from the caught one. */
static bool follows_from(const struct thread *thread, const siginfo_t *info, const struct crash_meta *caught)
{
    /* A signal that the handler raised again may come as it returns, or in another thread. */
    return is_in_handler(thread, caught, thread->regs.gpr[RSP]) ||
           (!signal_is_fault(info) && info->si_signo == caught->state.signal &&
            (caught->state.tid != thread->tid ? (caught->state.flags & CRASH_SURVIVED) == 0
                                              : thread->regs.rip == caught->state.registers[CRASH_RIP]));
}

void crash_note_fatal(struct thread *thread, const siginfo_t *info)
{
    if (runtime.trace == NULL) {
        return;
    }
    runtime_lock();
    struct crash_meta *caught = caught_record(thread);
    bool is_raised_again = false;
    if (caught != NULL && follows_from(thread, info, caught)) {
        is_raised_again = info->si_signo == caught->state.signal;
        caught->state.flags &= ~CRASH_SURVIVED;
        log_caught(thread, caught, is_raised_again ? 0 : SIGNAL_FOLLOWED);
    } else if (caught != NULL) {
        caught->state.flags |= CRASH_SURVIVED;
    }
    if (!is_raised_again) {
        struct crash_state state;
        describe(thread, info, &state);
        log_signal(thread, &state,
                   state.arrival == ARRIVAL_NONE ? stack_capture(thread, thread->regs.rip)->id : state.stack, 0);
        struct crash_meta *meta = begin_record(thread, is_crash(thread, info));
        if (meta != NULL) {
            meta->state = state;
            keep_stack(meta);
            trace_publish_meta(meta, META_CRASH);
        }
    }
    runtime_unlock();
}

void crash_note_caught(struct thread *thread, const siginfo_t *info, const struct registers *interrupted,
                       uintptr_t frame, uint64_t action_flags)
{
    if (runtime.trace == NULL || thread->process->meta == NULL || !is_crash(thread, info)) {
        return;
    }
    runtime_lock();
    struct crash_meta *meta = caught_record(thread);
    if (meta == NULL || !is_in_handler(thread, meta, interrupted->gpr[RSP])) {
        meta = meta != NULL ? meta : begin_record(thread, true);
        if (meta != NULL) {
            thread->regs = *interrupted;
            describe(thread, info, &meta->state);
            keep_stack(meta);
            meta->state.flags |= CRASH_CAUGHT;
            meta->handler_frame = frame;
            /* SA_RESETHAND alone may only be System V's signal(). */
            meta->only_reports = (action_flags & SA_RESETHAND) != 0 && (action_flags & SA_SIGINFO) != 0;
            trace_publish_meta(meta, META_CRASH);
            thread->process->meta->caught_crash = trace_offset_of(runtime.trace, meta);
            if (runtime_has(OPTION_HUNTED)) {
                log_signal(thread, &meta->state, meta->state.stack, SIGNAL_CAUGHT | SIGNAL_FOLLOWED);
            }
        }
    }
    runtime_unlock();
}

void crash_note_return(const struct thread *thread, uintptr_t frame)
{
    struct crash_meta *caught = caught_record(thread);
    if (caught != NULL && caught->handler_frame == frame) {
        caught->state.flags |= CRASH_SURVIVED;
    }
}

void crash_note_exit(struct thread *thread, uint8_t status)
{
    struct crash_meta *caught = caught_record(thread);
    if (caught == NULL || (caught->state.flags & CRASH_SURVIVED) != 0) {
        return;
    }
    /* A test harness leaves its handler by longjmp, and reports the crash by its status. */
    if (status != 0 || is_in_handler(thread, caught, thread->regs.gpr[RSP])) {
        log_caught(thread, caught, 0);
    } else {
        caught->state.flags |= CRASH_SURVIVED;
    }
}
