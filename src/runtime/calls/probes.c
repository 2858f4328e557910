#include "runtime/calls/probes.h"

#include "format/writer.h"
#include "runtime/arch/vectors.h"
#include "runtime/base/runtime.h"
#include "runtime/code/site.h"
#include "runtime/guard/program_memory.h"
#include "runtime/log/log.h"
#include "runtime/unwind/stacks.h"

struct probe {
    const struct module *module;
    const struct plan_item *item;
    uintptr_t semaphore; /* that we have raised, or 0 */
    bool has_faulted;
    struct probe *next;
    uint32_t count;
    struct probe_argument arguments[];
};

/* A semaphore counts the tracers that want the probe, so it is changed by one and never overwritten. */
static bool change_semaphore(uintptr_t semaphore, int change)
{
    uint64_t count = 0;
    if (program_read(&count, semaphore, sizeof(uint16_t)) != sizeof(uint16_t)) {
        return false;
    }
    count += count != 0 || change > 0 ? (uint64_t)change : 0;
    return program_store(semaphore, &count, sizeof(uint16_t));
}

void probe_arm(const struct module *module, const struct plan_item *item)
{
    const uintptr_t address = module->bias + item->address;
    const uint32_t count = (uint32_t)min_u64(item->count, PLAN_MAX_PROBE_ARGS);
    const struct site *site = site_get(address);
    const bool fits =
        site != NULL && (site->instruction.bytes[0] == OPCODE_NOP || (item->flags & PLAN_ANY_INSTRUCTION) != 0);
    struct point *point = fits ? point_set(address) : NULL;
    struct probe *probe = point != NULL ? memory_take(sizeof *probe + count * sizeof *probe->arguments) : NULL;
    if (probe == NULL) {
        report(GAP_POINT_NOT_SET,
               "The probe at 0x%lx in %s is missing: its code is writable, or another tracing tool is using it.",
               item->address, module->path);
        return;
    }
    *probe = (struct probe){.module = module, .item = item, .next = point->probes, .count = count};
    const struct probe_argument *arguments = plan_item_detail(item, DETAIL_PROBE_ARGUMENTS);
    for (uint32_t i = 0; i < count; i++) {
        probe->arguments[i] = arguments[i];
    }
    probe->count -= (item->flags & PLAN_IF_VALUE) != 0 && count != 0;
    point->probes = probe;
    if (item->probe.semaphore == 0) {
        return;
    }
    if (change_semaphore(module->bias + item->probe.semaphore, 1)) {
        probe->semaphore = module->bias + item->probe.semaphore;
    } else {
        report(GAP_POINT_NOT_SET, "The probe at 0x%lx in %s may be missing: its semaphore cannot be written.",
               item->address, module->path);
    }
}

void probes_withdraw(struct point *point)
{
    for (const struct probe *probe = point->probes; probe != NULL; probe = probe->next) {
        if (probe->semaphore != 0) {
            change_semaphore(probe->semaphore, -1);
        }
    }
    point->probes = NULL;
}

static uint64_t register_or_zero(const struct registers *regs, uint8_t reg)
{
    return reg < GPR_COUNT ? regs->gpr[reg] : 0;
}

static uintptr_t segment_base(const struct thread *thread, enum probe_segment segment)
{
    return segment == PROBE_SEGMENT_FS ? cpu_fs_base() : segment == PROBE_SEGMENT_GS ? thread->own_gs : 0;
}

static bool read_argument(const struct probe_argument *argument, const struct thread *thread, uintptr_t bias,
                          uint64_t *value)
{
    const struct registers *regs = &thread->regs;
    uint64_t bits = 0;
    if (argument->form == PROBE_ARG_CONSTANT || argument->form == PROBE_ARG_ADDRESS) {
        bits = (uint64_t)argument->value + (argument->form == PROBE_ARG_ADDRESS ? bias : 0);
    } else if (argument->form == PROBE_ARG_REGISTER) {
        bits = register_or_zero(regs, argument->base) >> argument->shift;
    } else if (argument->form == PROBE_ARG_VECTOR) {
        uint64_t halves[2];
        vector_read_xmm(argument->base % 16U, halves);
        bits = halves[0];
    } else {
        const uintptr_t address = (argument->form == PROBE_ARG_SYMBOL ? bias : 0) + (uint64_t)argument->value +
                                  segment_base(thread, argument->segment) + register_or_zero(regs, argument->base) +
                                  (register_or_zero(regs, argument->index) << argument->shift);
        if (argument->form != PROBE_ARG_UNKNOWN && argument->size == PROBE_SIZE_OF_ADDRESS) {
            *value = address;
            return true;
        }
        if (argument->form == PROBE_ARG_UNKNOWN || program_read(&bits, address, argument->size) != argument->size) {
            *value = 0;
            return false;
        }
    }
    const unsigned unused_bits = 64U - 8U * argument->size;
    bits <<= unused_bits;
    *value = argument->is_signed ? (uint64_t)((int64_t)bits >> unused_bits) : bits >> unused_bits;
    return true;
}

static void log_probe(struct thread *thread, struct probe *probe, uint32_t stack)
{
    const size_t size = sizeof(struct probe_record) + probe->count * sizeof(uint64_t);
    struct probe_record *record = log_begin(thread, RECORD_PROBE, size, stack, log_now(thread));
    if (record == NULL) {
        return;
    }
    record->point = probe->item->id;
    record->count = (uint16_t)probe->count;
    record->unreadable = 0;
    for (uint32_t i = 0; i < probe->count; i++) {
        if (likely(read_argument(&probe->arguments[i], thread, probe->module->bias, &record->args[i]))) {
            continue;
        }
        record->unreadable |= 1U << i;
        if (!probe->has_faulted && probe->arguments[i].form != PROBE_ARG_UNKNOWN) {
            probe->has_faulted = true;
            report(NOTICE_BAD_PROBE,
                   "Argument %u of the probe at 0x%lx in %s pointed at unmapped memory, and is logged "
                   "as unreadable.",
                   i + 1, probe->item->address, probe->module->path);
        }
    }
    log_commit(thread, size, true);
}

static bool meets_condition(const struct thread *thread, const struct probe *probe)
{
    if ((probe->item->flags & PLAN_IF_VALUE) == 0) {
        return true;
    }
    const uint64_t wanted = (uint64_t)probe->arguments[probe->count].value;
    bool reads = false;
    bool meets = false;
    for (uint32_t i = 0; i < probe->count && !meets; i++) {
        const struct probe_argument *argument = &probe->arguments[i];
        uint64_t value = 0;
        reads |= argument->form != PROBE_ARG_REGISTER && argument->size != PROBE_SIZE_OF_ADDRESS;
        meets = argument->form != PROBE_ARG_REGISTER && read_argument(argument, thread, probe->module->bias, &value) &&
                value == wanted;
    }
    for (unsigned i = 0; i < GPR_COUNT && !reads; i++) {
        meets |= thread->regs.gpr[i] == wanted;
    }
    return meets;
}

void probes_fire(struct thread *thread, const struct point *point)
{
    const struct stack *stack = NULL;
    for (struct probe *probe = point->probes; probe != NULL && runtime_is_recording(); probe = probe->next) {
        if (!meets_condition(thread, probe)) {
            continue;
        }
        stack = stack != NULL ? stack : stack_capture(thread, site_address(point->site));
        if (!stack->ignored) {
            log_probe(thread, probe, stack->id);
        }
    }
}
