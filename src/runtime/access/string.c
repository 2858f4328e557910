/* rep strings run natively, a stretch at a time, and each stretch is logged as ranges. */
#include "runtime/access/access.h"

#include "format/records.h"
#include "runtime/arch/thunk_run.h"
#include "runtime/objects/line_locks.h"
#include "runtime/objects/touch.h"

#define FLAG_ZERO 0x40U

/* A comparison may stop at once, so little is copied ahead for it. */
#define COMPARISON_STRETCH PAGE_BYTES

static struct span span_of(const struct operand *operand, uintptr_t first, uint64_t elements, bool downwards)
{
    const size_t size = elements * operand->size;
    return (struct span){downwards ? first + operand->size - size : first, size, operand->use};
}

static bool compares(const struct instruction *instruction)
{
    const bool loads_accumulator = (instruction->written_registers & 1U << RAX) != 0;
    return !loads_accumulator && ((instruction->operands[0].use | instruction->operands[1].use) & SPAN_WRITE) == 0;
}

static void log_operand(struct thread *thread, size_t span_number, const struct span *done, const struct stack *stack)
{
    const struct access how = {.via = ACCESS_VIA_CPU, .stack = stack};
    for (size_t i = 0; i < touch_piece_count(thread); i++) {
        const struct piece *piece = touch_piece(thread, i);
        if (piece->span == span_number) {
            touch_log_piece(thread, piece, done, &how);
        }
    }
}

static bool run_stretch(struct thread *thread, struct site *site)
{
    const struct instruction *instruction = &site->instruction;
    struct registers *regs = &thread->regs;
    const bool downwards = (regs->flags & FLAG_DIRECTION) != 0;
    const uint64_t left = instruction->operands[0].narrow ? (uint32_t)regs->gpr[RCX] : regs->gpr[RCX];
    const uint64_t stretch = compares(instruction) ? COMPARISON_STRETCH : TRACE_MAX_EVENT_BYTES;
    const uint64_t elements = min_u64(left, stretch / instruction->operands[0].size);

    /* A move's first operand is its destination, and the read is logged first. */
    uintptr_t firsts[2];
    size_t span_numbers[2];
    for (unsigned i = instruction->operand_count; i-- > 0;) {
        firsts[i] = operand_address(&instruction->operands[i], regs);
        const struct span span = span_of(&instruction->operands[i], firsts[i], elements, downwards);
        const size_t before = thread->touch.spans.size;
        touch_add(thread, span.start, span.size, span.use);
        span_numbers[i] = thread->touch.spans.size != before ? before / sizeof span : SIZE_MAX;
    }
    const struct stack *stack = access_begin(thread, site);

    /* After a fault the handler stores the registers, so the work done until then is logged too. */
    regs->gpr[RCX] = elements;
    const bool unharmed = thunk_run(0, site->thunk);
    const uint64_t done = elements - regs->gpr[RCX];
    regs->gpr[RCX] = left - done;
    const bool stopped = compares(instruction) && ((regs->flags & FLAG_ZERO) != 0) != instruction->repeats_while_equal;
    const bool finished = unharmed && (left == done || stopped);
    if (finished) {
        site_took_effect(thread, site);
    }

    for (unsigned i = instruction->operand_count; i-- > 0;) {
        const struct span span = span_of(&instruction->operands[i], firsts[i], done, downwards);
        log_operand(thread, span_numbers[i], &span, stack);
    }
    lines_unlock(thread);
    return finished;
}

bool string_run(struct thread *thread, struct site *site)
{
    /* The rest could begin outside the guard and run natively, but would only trap again. */
    bool finished = run_stretch(thread, site);
    while (!finished && thread->deferred == 0) {
        touch_begin(thread);
        finished = run_stretch(thread, site);
    }
    return finished;
}
