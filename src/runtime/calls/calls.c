#include "runtime/calls/calls.h"

#include "runtime/base/lock.h"
#include "runtime/base/runtime.h"
#include "runtime/calls/escapes.h"
#include "runtime/calls/extra_words.h"
#include "runtime/calls/returns.h"
#include "runtime/code/decoder.h"
#include "runtime/code/site.h"
#include "runtime/guard/program_memory.h"
#include "runtime/log/log.h"
#include "runtime/unwind/stacks.h"

/* What activation.data holds. */
enum { CALL_POINT, CALL_TIME, CALL_STACK, CALL_STATE };

enum call_state { CALL_RUNNING, CALL_INTERRUPTED, CALL_UNHOOKED };

#define NEVER_LOGGED 0U

/* Calls up to this time are in a trace that has ended, or in none. */
static uint64_t forgotten_until = NEVER_LOGGED;

void call_arm(const struct module *module, const struct plan_item *item)
{
    struct point *point = point_set(module->bias + item->address);
    if (point == NULL) {
        report(GAP_POINT_NOT_SET,
               "Calls of the function at 0x%lx in %s are missing: its code is writable, or starts "
               "with an instruction that cannot be moved.",
               item->address, module->path);
    } else if (point->call == NULL) {
        point->site->is_target = true;
        point->call = item;
    }
}

static void log_return(struct thread *thread, const struct activation *activation, enum ending ending)
{
    const struct plan_item *call = ((const struct point *)activation->data[CALL_POINT])->call;
    if (!runtime_is_recording() || call == NULL || activation->data[CALL_TIME] <= forgotten_until) {
        return;
    }
    const size_t extra = ending == ENDING_SKIPPED ? 0 : extra_words_size(call->call.at_return);
    struct return_record *record = log_begin(thread, RECORD_RETURN, sizeof *record + extra,
                                             (uint32_t)activation->data[CALL_STACK], log_now(thread));
    if (record != NULL) {
        record->point = call->id;
        record->unwound = ending == ENDING_SKIPPED;
        record->result = ending == ENDING_SKIPPED ? 0 : thread->regs.gpr[RAX];
        record->called = activation->data[CALL_TIME];
        if (extra != 0) {
            extra_words_fill((struct extra_words *)(record + 1), call->call.at_return, &thread->regs, record->result);
        }
        log_commit(thread, sizeof *record + extra, true);
    }
}

static bool jumps_to(uintptr_t entry, size_t size)
{
    struct instruction instruction;
    for (uintptr_t at = entry; at < entry + size; at = instruction_end(&instruction)) {
        if (!site_decode(&instruction, at)) {
            return false;
        }
        if ((instruction.motion == MOVE_JUMP || instruction.motion == MOVE_BRANCH) && instruction.immediate == entry) {
            return true;
        }
    }
    return false;
}

static bool loops_to_entry(struct point *point, const struct plan_item *call)
{
    if (point->looping == LOOPING_UNKNOWN) {
        runtime_lock();
        const bool loops =
            point->site->instruction.form == FORM_STRING || jumps_to(site_address(point->site), call->size);
        point->looping = loops ? LOOPING_TO_ENTRY : LOOPING_NEVER;
        runtime_unlock();
    }
    return point->looping == LOOPING_TO_ENTRY;
}

/* An activation that has the same return address in the same slot is a tail caller, this very one, or one that
 * ended unnoticed. */
static bool is_new_call(struct thread *thread, struct point *point, const struct plan_item *call)
{
    const uintptr_t slot = thread->regs.gpr[RSP];
    struct activation *earlier = returns_find(thread, slot, log_return);
    if (likely(earlier == NULL)) {
        return true;
    }
    const bool is_same_function = earlier->data[CALL_POINT] == (uintptr_t)point;
    if (is_same_function && earlier->data[CALL_STATE] == CALL_INTERRUPTED) {
        earlier->data[CALL_STATE] = CALL_RUNNING;
        return false;
    }
    if (earlier->data[CALL_STATE] == CALL_UNHOOKED || (is_same_function && !loops_to_entry(point, call))) {
        returns_skip(thread, slot, slot + 1);
        return true;
    }
    return !is_same_function;
}

/* The decoder is there for the tracer's sake, so what its constructors and destructors call is not the program's. */
static bool is_called_by_decoder(uintptr_t slot)
{
    uint64_t caller;
    return program_load(slot, &caller) && decoder_owns(caller);
}

static uint64_t log_call(struct thread *thread, const struct plan_item *call, uint32_t stack)
{
    static const uint8_t argument_registers[] = {RDI, RSI, RDX, RCX, R8, R9};
    const uint64_t time = log_now(thread);
    const size_t extra = extra_words_size(call->call.at_entry);
    struct call_record *record = log_begin(thread, RECORD_CALL, sizeof *record + extra, stack, time);
    if (record == NULL) {
        return NEVER_LOGGED;
    }
    record->point = call->id;
    record->reserved = 0;
    for (size_t i = 0; i < COUNT_OF(argument_registers); i++) {
        record->args[i] = thread->regs.gpr[argument_registers[i]];
    }
    if (extra != 0) {
        extra_words_fill((struct extra_words *)(record + 1), call->call.at_entry, &thread->regs,
                         thread->regs.gpr[RSP] + sizeof(uintptr_t));
    }
    log_commit(thread, sizeof *record + extra, true);
    return time;
}

void call_enter(struct thread *thread, struct point *point)
{
    const struct plan_item *call = point->call;
    if (call == NULL || !runtime_is_recording() || !is_new_call(thread, point, call)) {
        return;
    }
    const struct stack *stack = stack_capture(thread, site_address(point->site));
    if (stack->ignored) {
        return;
    }
    const uintptr_t slot = thread->regs.gpr[RSP];
    enum call_state state = CALL_RUNNING;
    struct activation *activation = returns_hook(thread, slot, log_return);
    if (unlikely(activation == NULL)) {
        if (is_called_by_decoder(slot)) {
            return;
        }
        report(GAP_POINT_NOT_SET,
               "Some returns were missed, so they appear late and as if left by longjmp. Either the caller was "
               "generated or writable code, or millions of calls were in progress at once.");
        state = CALL_UNHOOKED;
        activation = returns_note(thread, slot, log_return);
    }
    const uint64_t time = log_call(thread, call, stack->id);
    if (activation != NULL) {
        activation->data[CALL_POINT] = (uintptr_t)point;
        activation->data[CALL_TIME] = time;
        activation->data[CALL_STACK] = stack->id;
        activation->data[CALL_STATE] = state;
    }
}

void calls_interrupted(struct thread *thread, uintptr_t rip, uintptr_t rsp)
{
    const struct buffer *activations = &thread->returns.activations;
    if (activations->size == 0) {
        return;
    }
    struct activation *newest = (struct activation *)(activations->bytes + activations->size) - 1;
    if (newest->ended == log_return && newest->slot == rsp &&
        site_address(((const struct point *)newest->data[CALL_POINT])->site) == rip) {
        newest->data[CALL_STATE] = CALL_INTERRUPTED;
    }
}

void calls_stop(void)
{
    points_undo_all();
    escapes_stop();
    forgotten_until = cpu_ticks();
}
