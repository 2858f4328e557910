#include "runtime/unwind/cfi.h"

#include "runtime/arch/cpu.h"
#include "runtime/modules/eh_frame.h"

#include <dwarf.h>
#include <stdatomic.h>

enum { COLUMN_RBX = 3, COLUMN_RBP = 6, COLUMN_RIP = 16, REMEMBERED_MAX = 8, LONG_PROGRAM = 256 };

/* A lazy-binding PLT entry has pushed one word by the time it reaches this byte of its sixteen. */
#define PLT_ENTRY_PUSHED 11U

struct machine {
    const struct frame_entry *entry;
    uintptr_t pc;
    uintptr_t location;
    struct unwind_rule rule;
    struct unwind_rule initial;
    struct unwind_rule remembered[REMEMBERED_MAX];
    unsigned depth;
    struct place unused;
};

/* Where the last long program stopped. A function with thousands of calls would otherwise be run from its start for
 * each of them. A thread that finds this busy does without. */
static struct {
    atomic_flag busy;
    _Atomic uintptr_t function; /* its start, or 0 */
    struct machine machine;
    struct reader rest;
} bookmark;

static uint8_t gpr_of(uint64_t column)
{
    static const uint8_t first[] = {RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP};
    if (column < sizeof first) {
        return first[column];
    }
    return column < GPR_COUNT ? (uint8_t)column : NO_GPR;
}

static struct place *place_in(struct machine *machine, struct unwind_rule *rule, uint64_t column)
{
    if (column == machine->entry->return_column) {
        return &rule->return_address;
    }
    if (column == COLUMN_RBP) {
        return &rule->rbp;
    }
    return column == COLUMN_RBX ? &rule->rbx : &machine->unused;
}

static void set_place(struct machine *machine, uint64_t column, enum place_kind kind, uint8_t reg, int64_t offset)
{
    *place_in(machine, &machine->rule, column) = (struct place){(uint8_t)kind, reg, (int32_t)offset};
}

static void restore_place(struct machine *machine, uint64_t column)
{
    *place_in(machine, &machine->rule, column) = *place_in(machine, &machine->initial, column);
}

/* Reads a block that starts with a register plus an offset, as all those that compilers write do. */
static struct reader read_expression(struct reader *program, struct place *place, enum place_kind kind)
{
    const uint64_t size = read_uleb(program);
    struct reader block = {.at = program->at, .end = program->at + size};
    program->at = block.end;
    const uint64_t operation = read_fixed(&block, 1);
    const bool known = operation >= DW_OP_breg0 && operation < DW_OP_breg0 + GPR_COUNT;
    *place = (struct place){(uint8_t)(known ? kind : PLACE_UNKNOWN), gpr_of(operation - DW_OP_breg0),
                            (int32_t)read_sleb(&block)};
    return block;
}

static void read_cfa_expression(struct machine *machine, struct reader *program)
{
    struct unwind_rule *rule = &machine->rule;
    struct reader block = read_expression(program, &rule->cfa, PLACE_IN_REGISTER);
    rule->cfa_addend = 0;
    while (block.at < block.end && rule->cfa.kind != PLACE_UNKNOWN) {
        const uint64_t operation = read_fixed(&block, 1);
        if (operation == DW_OP_deref && rule->cfa.kind == PLACE_IN_REGISTER) {
            rule->cfa.kind = PLACE_AT_REGISTER;
        } else if (operation == DW_OP_plus_uconst) {
            rule->cfa_addend += (int32_t)read_uleb(&block);
        } else if (operation == DW_OP_breg0 + COLUMN_RIP) {
            rule->cfa.offset += (machine->pc & 15U) >= PLT_ENTRY_PUSHED ? 8 : 0;
            return;
        } else {
            rule->cfa.kind = PLACE_UNKNOWN;
        }
    }
}

static void define_cfa(struct machine *machine, uint64_t column, int64_t offset)
{
    machine->rule.cfa = (struct place){PLACE_IN_REGISTER, gpr_of(column), (int32_t)offset};
    machine->rule.cfa_addend = 0;
}

/* The instructions whose first operand is a register. */
static void step_register(struct machine *machine, struct reader *program, uint8_t operation)
{
    const int64_t factor = machine->entry->data_factor;
    const uint64_t column = read_uleb(program);
    struct place *place = place_in(machine, &machine->rule, column);
    switch (operation) {
    case DW_CFA_offset_extended:
        return set_place(machine, column, PLACE_AT_CFA, 0, (int64_t)read_uleb(program) * factor);
    case DW_CFA_offset_extended_sf:
        return set_place(machine, column, PLACE_AT_CFA, 0, read_sleb(program) * factor);
    case DW_CFA_restore_extended:
        return restore_place(machine, column);
    case DW_CFA_undefined:
        return set_place(machine, column, PLACE_UNKNOWN, 0, 0);
    case DW_CFA_same_value:
        return set_place(machine, column, PLACE_SAME, 0, 0);
    case DW_CFA_register:
        return set_place(machine, column, PLACE_IN_REGISTER, gpr_of(read_uleb(program)), 0);
    case DW_CFA_def_cfa:
        return define_cfa(machine, column, (int64_t)read_uleb(program));
    case DW_CFA_def_cfa_sf:
        return define_cfa(machine, column, read_sleb(program) * factor);
    case DW_CFA_def_cfa_register:
        return define_cfa(machine, column, machine->rule.cfa.offset);
    case DW_CFA_expression:
    case DW_CFA_val_expression: {
        const struct reader rest =
            read_expression(program, place, operation == DW_CFA_expression ? PLACE_AT_REGISTER : PLACE_IN_REGISTER);
        place->kind = rest.at == rest.end ? place->kind : PLACE_UNKNOWN;
        return;
    }
    case DW_CFA_val_offset:
    case DW_CFA_val_offset_sf:
        read_uleb(program);
        return set_place(machine, column, PLACE_UNKNOWN, 0, 0);
    default:
        program->failed = true;
    }
}

static void step_extended(struct machine *machine, struct reader *program, uint8_t operation)
{
    switch (operation) {
    case DW_CFA_nop:
        break;
    case DW_CFA_set_loc:
        machine->location = read_encoded(program, machine->entry->encoding);
        break;
    case DW_CFA_advance_loc1:
    case DW_CFA_advance_loc2:
    case DW_CFA_advance_loc4:
        machine->location += read_fixed(program, 1U << (operation - DW_CFA_advance_loc1)) * machine->entry->code_factor;
        break;
    case DW_CFA_remember_state:
        program->failed |= machine->depth == REMEMBERED_MAX;
        machine->remembered[machine->depth++ % REMEMBERED_MAX] = machine->rule;
        break;
    case DW_CFA_restore_state:
        program->failed |= machine->depth == 0;
        machine->rule = machine->remembered[--machine->depth % REMEMBERED_MAX];
        break;
    case DW_CFA_def_cfa_offset:
        machine->rule.cfa.offset = (int32_t)read_uleb(program);
        break;
    case DW_CFA_def_cfa_offset_sf:
        machine->rule.cfa.offset = (int32_t)(read_sleb(program) * machine->entry->data_factor);
        break;
    case DW_CFA_def_cfa_expression:
        read_cfa_expression(machine, program);
        break;
    case DW_CFA_GNU_args_size:
        read_uleb(program);
        break;
    default:
        step_register(machine, program, operation);
    }
}

static bool run(struct machine *machine, struct reader *program)
{
    while (program->at < program->end && !program->failed && machine->location <= machine->pc) {
        const uint8_t operation = (uint8_t)read_fixed(program, 1);
        const uint8_t operand = operation & 0x3fU;
        switch (operation & 0xc0U) {
        case DW_CFA_advance_loc:
            machine->location += operand * machine->entry->code_factor;
            break;
        case DW_CFA_offset:
            set_place(machine, operand, PLACE_AT_CFA, 0, (int64_t)read_uleb(program) * machine->entry->data_factor);
            break;
        case DW_CFA_restore:
            restore_place(machine, operand);
            break;
        default:
            step_extended(machine, program, operation);
        }
    }
    return !program->failed;
}

static bool run_from_start(struct machine *machine, struct reader *program)
{
    struct reader common = machine->entry->common_program;
    machine->rule.cfa.kind = PLACE_UNKNOWN;
    machine->rule.return_address.kind = PLACE_UNKNOWN;
    const bool started = run(machine, &common);
    machine->initial = machine->rule;
    return started && run(machine, program);
}

bool cfi_find_rule(const struct frame_index *index, uintptr_t pc, struct unwind_rule *rule)
{
    struct frame_entry entry;
    if (!eh_frame_find(index, pc, &entry)) {
        return false;
    }
    struct machine machine = {.entry = &entry, .pc = pc, .location = entry.start};
    struct reader program = entry.program;
    const bool marks = program.end - program.at > LONG_PROGRAM && !atomic_flag_test_and_set(&bookmark.busy);
    bool found;
    if (marks && bookmark.function == entry.start && bookmark.machine.pc <= pc) {
        machine = bookmark.machine;
        machine.entry = &entry;
        machine.pc = pc;
        program = bookmark.rest;
        found = run(&machine, &program);
    } else {
        found = run_from_start(&machine, &program);
    }
    if (marks) {
        bookmark.function = found ? entry.start : 0;
        bookmark.machine = machine;
        bookmark.rest = program;
        atomic_flag_clear(&bookmark.busy);
    }
    if (found) {
        *rule = machine.rule;
        rule->is_signal_frame = entry.is_signal_frame;
    }
    return found;
}

void cfi_forget_code(void)
{
    bookmark.function = 0;
}
