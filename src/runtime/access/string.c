/* rep strings run natively, a stretch at a time, and each stretch is logged as ranges. */
#include "runtime/access/access.h"

#include "format/records.h"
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

/* How many of the elements lie on this side of an edge of the guarded pages, but at least one. */
static uint64_t before_edge(const struct operand *operand, uintptr_t first, uint64_t elements, bool downwards)
{
    const uintptr_t in_page =
        downwards ? (first + operand->size - 1) % PAGE_BYTES + 1 : PAGE_BYTES - first % PAGE_BYTES;
    const struct span whole = span_of(operand, first, elements, downwards);
    if (likely(!guard_divides(whole.start, whole.size))) {
        return elements;
    }
    /* The first page is on one side, and all of them are not. */
    size_t pages = 0;
    for (size_t too_many = page_ceil(whole.size - in_page) / PAGE_BYTES; too_many - pages > 1;) {
        const size_t middle = (pages + too_many) / 2;
        const size_t size = in_page + middle * PAGE_BYTES;
        *(guard_divides(downwards ? first + operand->size - size : first, size) ? &too_many : &pages) = middle;
    }
    return max_u64((in_page + pages * PAGE_BYTES) / operand->size, 1);
}

/* The spans of the elements that come after the first `done` and have one view for each operand. Returns how many. */
static uint64_t next_part(const struct instruction *instruction, const uintptr_t firsts[2], uint64_t done,
                          uint64_t elements, bool downwards, struct span spans[2])
{
    const uintptr_t step = done * instruction->operands[0].size;
    uint64_t count = elements - done;
    for (unsigned i = 0; i < instruction->operand_count; i++) {
        count = before_edge(&instruction->operands[i], firsts[i] + (downwards ? -step : step), count, downwards);
    }
    for (unsigned i = 0; i < instruction->operand_count; i++) {
        spans[i] = span_of(&instruction->operands[i], firsts[i] + (downwards ? -step : step), count, downwards);
    }
    return count;
}

static bool has_stopped(const struct instruction *instruction, const struct registers *regs)
{
    return compares(instruction) && ((regs->flags & FLAG_ZERO) != 0) != instruction->repeats_while_equal;
}

/* Runs a part at a time, and counts the elements that are done. False if one faulted, or has lost its view. */
static bool run_parts(struct thread *thread, const struct site *site, const uintptr_t firsts[2], uint64_t elements,
                      uint64_t *done)
{
    const struct instruction *instruction = &site->instruction;
    struct registers *regs = &thread->regs;
    bool unharmed = true;
    do {
        struct span spans[2] = {0};
        struct operand_views views = {0};
        const uint64_t count = next_part(instruction, firsts, *done, elements, regs->flags & FLAG_DIRECTION, spans);
        if (!instruction->is_anchored && (!guard_find_view(spans[0].start, spans[0].size, &views.of[0]) ||
                                          !guard_find_view(spans[1].start, spans[1].size, &views.of[1]))) {
            return false;
        }
        /* After a fault the handler stores the registers, so the work done until then is logged too. */
        regs->gpr[RCX] = count;
        unharmed = access_run_viewed(thread, site, 0, views);
        *done += count - regs->gpr[RCX];
    } while (unharmed && *done != elements && !has_stopped(instruction, regs));
    return unharmed;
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
    uintptr_t firsts[2] = {0};
    for (unsigned i = instruction->operand_count; i-- > 0;) {
        firsts[i] = operand_address(&instruction->operands[i], regs);
        const struct span span = span_of(&instruction->operands[i], firsts[i], elements, downwards);
        touch_add(thread, span.start, span.size, span.use);
    }
    for (uint64_t acquired = 0; acquired < elements;) {
        struct span spans[2] = {0};
        acquired += next_part(instruction, firsts, acquired, elements, downwards, spans);
        access_acquire(thread, instruction, spans);
    }
    const struct stack *stack = access_begin(thread, site);

    uint64_t done = 0;
    const bool unharmed = run_parts(thread, site, firsts, elements, &done);
    regs->gpr[RCX] = left - done;
    const bool finished = unharmed && (left == done || has_stopped(instruction, regs));
    if (finished) {
        site_took_effect(thread, site);
    }

    for (unsigned i = instruction->operand_count; i-- > 0;) {
        const struct span span = span_of(&instruction->operands[i], firsts[i], done, downwards);
        log_operand(thread, instruction->operand_count - 1 - i, &span, stack);
    }
    access_end(thread, NULL, false);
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
