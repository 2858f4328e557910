#include "hunt/machine.h"

#include <string.h>

enum flag { CARRY = 1, ZERO = 2, SIGN = 4, OVERFLOW = 8, ALL_FLAGS = 15 };

#define SMALL_MASK 0x10000U

struct origin *machine_make(struct machine *machine, const struct code_site *site, enum origin_kind kind,
                            struct origin *left, struct origin *right)
{
    struct origin *origin = ARENA_NEW(machine->arena, struct origin, 1);
    *origin = (struct origin){
        .kind = (uint8_t)kind, .size = WORD_BYTES, .site = site, .seq = machine->seq, .left = left, .right = right};
    return origin;
}

static struct origin *with_bits(struct origin *origin, uint64_t bits, bool is_known)
{
    origin->bits = is_known ? bits : 0;
    origin->known = is_known ? WORD_BYTES : 0;
    return origin;
}

static struct origin *or_unknown(struct machine *machine, struct origin **holder)
{
    if (*holder == NULL) {
        *holder = machine_make(machine, NULL, FROM_UNKNOWN, NULL, NULL);
    }
    return *holder;
}

struct origin *machine_register(struct machine *machine, unsigned number)
{
    return or_unknown(machine, &machine->registers[number]);
}

struct origin *machine_choose(struct machine *machine, struct origin *first, struct origin *second)
{
    if (first == NULL || second == NULL || origin_equal(first, second)) {
        return second != NULL ? first : NULL;
    }
    return with_bits(machine_make(machine, first->site, FROM_CHOICE, first, second), first->bits,
                     origin_is_known(first) && origin_is_known(second) && first->bits == second->bits);
}

static struct origin *constant(struct machine *machine, const struct step *step, uint64_t bits)
{
    return with_bits(machine_make(machine, step->site, FROM_CONSTANT, NULL, NULL), bits, true);
}

static struct origin *operand_constant(struct machine *machine, const struct step *step, uint64_t bits)
{
    struct origin *origin = constant(machine, step, bits);
    origin->is_operand = true;
    return origin;
}

static struct origin *add(struct machine *machine, const struct step *step, struct origin *left, struct origin *right)
{
    if (left == NULL || right == NULL) {
        return left != NULL ? left : right;
    }
    return with_bits(machine_make(machine, step->site, FROM_SUM, left, right), left->bits + right->bits,
                     origin_is_known(left) && origin_is_known(right));
}

static struct origin *multiply(struct machine *machine, const struct step *step, struct origin *left, uint64_t factor)
{
    return factor == 1 ? left
                       : with_bits(machine_make(machine, step->site, FROM_PRODUCT, left,
                                                operand_constant(machine, step, factor)),
                                   left->bits * factor, origin_is_known(left));
}

static struct origin *part(struct machine *machine, const struct step *step, struct origin *whole, unsigned shift,
                           unsigned size, bool is_signed)
{
    if (size >= WORD_BYTES || (shift == 0 && !is_signed && whole->size <= size && origin_is_known(whole) &&
                               whole->bits <= bytes_mask(size))) {
        return whole;
    }
    struct origin *origin = machine_make(machine, step->site, FROM_PART, whole, NULL);
    const uint64_t bits = whole->bits >> 8 * shift & bytes_mask(size);
    origin->shift = (uint8_t)shift;
    origin->size = (uint8_t)size;
    return with_bits(origin, is_signed ? (uint64_t)bytes_signed(bits, size) : bits, whole->known >= shift + size);
}

/* What is made from the stack pointer starts a new history, so that it is as old as its frame and no older. */
static struct origin *read_register(struct machine *machine, const struct step *step, unsigned number)
{
    struct origin *value = machine_register(machine, number);
    return number != CODE_RSP ? value
                              : with_bits(machine_make(machine, step->site, FROM_FRAME, value, NULL), value->bits,
                                          origin_is_known(value));
}

static struct origin *offset_from(struct machine *machine, const struct step *step, unsigned number, int64_t offset)
{
    return add(machine, step, read_register(machine, step, number),
               offset != 0 ? operand_constant(machine, step, (uint64_t)offset) : NULL);
}

static struct origin *operand_address(struct machine *machine, const struct step *step)
{
    const struct operation_memory *memory = &step->site->operation.memory;
    const struct code_module *module = step->site->module;
    const uint64_t displacement = (uint64_t)memory->displacement;
    struct origin *address = memory->is_in_thread ? or_unknown(machine, &machine->thread_pointer) : NULL;
    if (memory->is_in_module) {
        address = with_bits(constant(machine, step, 0), module->bias + displacement, module->has_bias);
        address->is_address = true;
        return address;
    }
    /* A program at a fixed address has its variables' addresses in its instructions. */
    const bool is_absolute = !memory->is_in_thread && could_be_pointer(displacement);
    if (is_absolute) {
        address = constant(machine, step, displacement);
    }
    if (memory->base != OPERATION_NO_REGISTER) {
        address = add(machine, step, address, read_register(machine, step, memory->base));
    }
    if (memory->index != OPERATION_NO_REGISTER) {
        address = add(machine, step, address,
                      multiply(machine, step, machine_register(machine, memory->index), memory->scale));
    }
    if (address == NULL) {
        return constant(machine, step, displacement);
    }
    return add(machine, step, address,
               !is_absolute && displacement != 0 ? operand_constant(machine, step, displacement) : NULL);
}

void machine_prepare(struct machine *machine, const struct code_site *site, struct step *step)
{
    const struct operation *operation = &site->operation;
    *step = (struct step){.site = site};
    if (operation->read_size + operation->write_size == 0) {
        return;
    }
    struct origin *address = operation->has_memory ? operand_address(machine, step) : NULL;
    step->read_address = operation->read_size != 0 ? address : NULL;
    step->write_address = operation->write_size != 0 ? address : NULL;
    if (operation->kind == OPERATION_PUSH || operation->kind == OPERATION_CALL) {
        step->write_address = offset_from(machine, step, CODE_RSP, -(int64_t)WORD_BYTES);
    } else if (operation_uses_stack(operation)) {
        step->read_address = read_register(machine, step, operation->kind == OPERATION_LEAVE ? CODE_RBP : CODE_RSP);
    } else if (operation->kind == OPERATION_COPY_STRING) {
        step->read_address = machine_register(machine, CODE_RSI);
    }
}

static void load(struct machine *machine, struct step *step)
{
    const unsigned total = MIN(step->site->operation.read_size, sizeof step->bytes);
    for (unsigned lane = 0; lane * WORD_BYTES < total; lane++) {
        const unsigned size = MIN(total - lane * WORD_BYTES, WORD_BYTES);
        const uint64_t wanted = (UINT64_C(1) << size) - 1;
        uint64_t bits = 0;
        memcpy(&bits, step->bytes + (size_t)lane * WORD_BYTES, size);
        struct origin *origin = machine_make(machine, step->site, step->reads_constant ? FROM_CONSTANT : FROM_LOAD,
                                             step->read_address, NULL);
        origin->size = (uint8_t)size;
        origin->shift = (uint8_t)(lane * WORD_BYTES);
        origin->is_recorded = step->read_seqs[lane] != 0;
        origin->seq = origin->is_recorded ? step->read_seqs[lane] : origin->seq;
        step->loaded[lane] = with_bits(origin, bits, (step->known_bytes >> lane * WORD_BYTES & wanted) == wanted);
    }
}

static struct origin *read_lane(struct machine *machine, struct step *step, const struct operation_operand *operand,
                                unsigned lane)
{
    if (operand->kind == OPERAND_VECTOR) {
        return or_unknown(machine, &machine->vectors[operand->number][lane]);
    }
    if (operand->kind == OPERAND_REGISTER) {
        return part(machine, step, read_register(machine, step, operand->number), operand->is_high, operand->size,
                    false);
    }
    if (operand->kind == OPERAND_IMMEDIATE) {
        return constant(machine, step, (uint64_t)operand->immediate);
    }
    return operand->kind == OPERAND_MEMORY && step->loaded[lane] != NULL
               ? step->loaded[lane]
               : machine_make(machine, step->site, FROM_COMPUTATION, NULL, NULL);
}

static struct origin *read_operand(struct machine *machine, struct step *step, const struct operation_operand *operand)
{
    return read_lane(machine, step, operand, 0);
}

static void write_operand(struct machine *machine, struct step *step, const struct operation_operand *operand,
                          struct origin *value)
{
    if (operand->kind == OPERAND_MEMORY) {
        step->stored[0] = value;
    }
    if (operand->kind != OPERAND_REGISTER) {
        return;
    }
    if (operand->size >= sizeof(uint32_t)) {
        machine->registers[operand->number] = part(machine, step, value, 0, operand->size, false);
        return;
    }
    /* A narrower write keeps the rest of the register. */
    const struct origin *old = machine_register(machine, operand->number);
    const uint64_t mask = bytes_mask(operand->size) << 8 * operand->is_high;
    struct origin *merged =
        machine_make(machine, step->site, operand->is_high ? FROM_COMPUTATION : FROM_PART, value, NULL);
    merged->size = operand->size;
    merged->bits = (old->bits & ~mask) | (value->bits << 8 * operand->is_high & mask);
    merged->known = value->known < operand->size ? 0 : operand->is_high ? old->known : MAX(old->known, operand->size);
    machine->registers[operand->number] = merged;
}

static uint64_t calculate(enum operation_kind kind, uint64_t left, uint64_t right, unsigned size)
{
    const unsigned count = (unsigned)right & (size == WORD_BYTES ? 63U : 31U);
    switch (kind) {
    case OPERATION_ADD:
        return left + right;
    case OPERATION_SUBTRACT:
        return left - right;
    case OPERATION_MULTIPLY:
        return left * right;
    case OPERATION_AND:
        return left & right;
    case OPERATION_OR:
        return left | right;
    case OPERATION_XOR:
        return left ^ right;
    case OPERATION_SHIFT_LEFT:
        return left << count;
    case OPERATION_SHIFT_RIGHT:
        return left >> count;
    default:
        return (uint64_t)(bytes_signed(left, size) >> count);
    }
}

static void set_flags(struct machine *machine, const struct operation *operation, const struct origin *result,
                      uint64_t left, uint64_t right)
{
    const enum operation_kind kind = operation->kind;
    const unsigned size = operation->left.kind != OPERAND_IMMEDIATE ? operation->left.size : operation->right.size;
    const uint64_t mask = bytes_mask(size);
    const uint64_t top = mask ^ mask >> 1;
    const uint64_t bits = result->bits & mask;
    const bool adds = kind == OPERATION_ADD;
    const bool subtracts = kind == OPERATION_SUBTRACT;
    const bool carries = adds ? bits < (left & mask) : subtracts && (left & mask) < (right & mask);
    const bool overflows = (adds || subtracts) && ((adds ? ~(left ^ right) : left ^ right) & (left ^ bits) & top) != 0;
    const bool is_counted = kind < OPERATION_SHIFT_LEFT || (right & (size == WORD_BYTES ? 63U : 31U)) != 0;
    machine->flags = (uint8_t)((carries ? CARRY : 0) | (bits == 0 ? ZERO : 0) | ((bits & top) != 0 ? SIGN : 0) |
                               (overflows ? OVERFLOW : 0));
    machine->known_flags = result->known == 0 || kind == OPERATION_MULTIPLY || !is_counted ? 0
                           : kind >= OPERATION_SHIFT_LEFT                                  ? ZERO | SIGN
                           : operation->keeps_carry                                        ? ALL_FLAGS & ~CARRY
                                                                                           : ALL_FLAGS;
}

static bool is_constant(const struct origin *origin)
{
    return origin->kind == FROM_CONSTANT && origin_is_known(origin);
}

/* Says how the result depends on the operands, as far as pointers and indices go. */
static struct origin *relate(struct machine *machine, struct step *step, struct origin *left, struct origin *right)
{
    const struct operation *operation = &step->site->operation;
    const bool is_immediate = operation->right.kind == OPERAND_IMMEDIATE;
    enum origin_kind kind = FROM_COMPUTATION;
    switch (operation->kind) {
    case OPERATION_ADD:
    case OPERATION_SUBTRACT:
        right->is_operand |= is_immediate && !could_be_pointer(right->bits);
        kind = operation->kind == OPERATION_ADD ? FROM_SUM : FROM_DIFFERENCE;
        break;
    case OPERATION_MULTIPLY:
        kind = FROM_PRODUCT;
        break;
    case OPERATION_SHIFT_LEFT:
        right = is_immediate ? constant(machine, step, UINT64_C(1) << right->bits % 64) : right;
        kind = is_immediate ? FROM_PRODUCT : kind;
        break;
    case OPERATION_SHIFT_RIGHT:
    case OPERATION_SHIFT_SIGNED:
        if (is_immediate && right->bits == 8 * sizeof(uint32_t) && operation->left.size == WORD_BYTES) {
            return part(machine, step, left, sizeof(uint32_t), sizeof(uint32_t), false);
        }
        break;
    case OPERATION_AND:
    case OPERATION_OR:
        if (is_constant(right) && operation->left.size == WORD_BYTES &&
            (right->bits >= SMALL_MASK) == (operation->kind == OPERATION_AND)) {
            kind = FROM_ROUNDING;
        }
        break;
    default:
        break;
    }
    return machine_make(machine, step->site, kind, left, right);
}

static void run_arithmetic(struct machine *machine, struct step *step)
{
    const struct operation *operation = &step->site->operation;
    const enum operation_kind kind = operation->kind;
    const unsigned size = operation->result.kind != OPERAND_NONE ? operation->result.size : operation->left.size;
    struct origin *left = read_operand(machine, step, &operation->left);
    struct origin *right = read_operand(machine, step, &operation->right);
    const bool clears = (kind == OPERATION_XOR || kind == OPERATION_SUBTRACT) &&
                        operation->left.kind == OPERAND_REGISTER && operation->right.kind == OPERAND_REGISTER &&
                        operation->left.number == operation->right.number &&
                        operation->left.is_high == operation->right.is_high;
    const uint64_t left_bits = clears ? 0 : left->bits;
    const uint64_t right_bits = clears ? 0 : right->bits;
    const bool is_known = clears || (left->known >= size && right->known >= MIN(size, operation->right.size));
    struct origin *result = clears ? constant(machine, step, 0) : relate(machine, step, left, right);
    result->size = (uint8_t)MIN(result->size, size);
    with_bits(result, calculate(kind, left_bits & bytes_mask(size), right_bits, size) & bytes_mask(size), is_known);
    if (operation->changes_flags) {
        set_flags(machine, operation, result, left_bits, right_bits);
        machine->tested = result;
        origin_past_copies(left)->is_tested |=
            operation->result.kind == OPERAND_NONE &&
            (kind == OPERATION_AND ? left == right : is_constant(right) && right->bits == 0);
    }
    write_operand(machine, step, &operation->result, result);
}

enum truth machine_test(const struct machine *machine, uint8_t condition)
{
    enum { PARITY = 0xff, LESS = 6 };
    static const uint8_t used[] = {
        OVERFLOW, CARRY, ZERO, CARRY | ZERO, SIGN, PARITY, SIGN | OVERFLOW, SIGN | OVERFLOW | ZERO};
    if (condition == OPERATION_NO_CONDITION || (used[condition / 2] & ~machine->known_flags) != 0) {
        return IS_UNKNOWN;
    }
    const unsigned set = machine->flags & used[condition / 2];
    const bool holds =
        condition / 2 < LESS ? set != 0 : (set & ZERO) != 0 || ((set & SIGN) != 0) != ((set & OVERFLOW) != 0);
    return holds != (condition % 2 != 0) ? IS_TRUE : IS_FALSE;
}

static void run_conditional(struct machine *machine, struct step *step)
{
    const struct operation *operation = &step->site->operation;
    const enum truth truth = machine_test(machine, operation->condition);
    struct origin *value = NULL;
    if (operation->kind == OPERATION_SET) {
        value = with_bits(machine_make(machine, step->site, FROM_COMPUTATION, machine->tested, NULL), truth,
                          truth != IS_UNKNOWN);
    } else {
        struct origin *kept = read_operand(machine, step, &operation->left);
        struct origin *moved = read_operand(machine, step, &operation->right);
        value = truth == IS_UNKNOWN ? machine_choose(machine, kept, moved) : truth == IS_TRUE ? moved : kept;
    }
    write_operand(machine, step, &operation->result, value);
}

static void run_exchange(struct machine *machine, struct step *step)
{
    const struct operation *operation = &step->site->operation;
    struct origin *old = read_operand(machine, step, &operation->left);
    struct origin *new = read_operand(machine, step, &operation->right);
    if (operation->kind == OPERATION_EXCHANGE) {
        write_operand(machine, step, &operation->right, old);
        write_operand(machine, step, &operation->left, new);
        return;
    }
    const struct operation_operand accumulator = {.kind = OPERAND_REGISTER, .size = operation->left.size};
    const struct origin *expected = read_operand(machine, step, &accumulator);
    const bool is_known = origin_is_known(old) && origin_is_known(expected);
    const bool succeeds = old->bits == expected->bits;
    machine->flags = succeeds ? ZERO : 0;
    machine->known_flags = is_known ? ZERO : 0;
    if (!is_known || !succeeds) {
        write_operand(machine, step, &accumulator, old);
    }
    write_operand(machine, step, &operation->left,
                  !is_known  ? machine_choose(machine, old, new)
                  : succeeds ? new
                             : old);
}

static void run_shuffle(struct machine *machine, struct step *step)
{
    const struct operation *operation = &step->site->operation;
    const struct operation_operand *result = &operation->result;
    const unsigned count = result->kind == OPERAND_VECTOR ? OPERATION_LANES : MAX(result->size / WORD_BYTES, 1U);
    const unsigned width = MIN(operation->right.size, WORD_BYTES);
    struct origin *lanes[OPERATION_LANES] = {0};
    struct origin *zero = NULL;
    for (unsigned i = 0; i < count; i++) {
        const unsigned source = operation->lanes[i];
        if (source == LANE_ZERO) {
            lanes[i] = zero = zero != NULL ? zero : constant(machine, step, 0);
        } else if (source >= LANE_RIGHT) {
            lanes[i] =
                part(machine, step, read_lane(machine, step, &operation->right, source - LANE_RIGHT), 0, width, false);
        } else if (operation->left.kind == OPERAND_VECTOR) {
            lanes[i] = machine->vectors[operation->left.number][source];
        }
    }
    if (result->kind == OPERAND_REGISTER) {
        write_operand(machine, step, result, or_unknown(machine, lanes));
    } else {
        memcpy(result->kind == OPERAND_VECTOR ? machine->vectors[result->number] : step->stored, lanes, sizeof lanes);
    }
}

/* A search that has come to the null at the end of its list often returns that very register. The function has seen the
 * null and chosen to return it, so it counts as a constant. */
static void note_result(struct machine *machine, const struct step *step)
{
    struct origin *whole = machine->registers[CODE_RAX];
    struct origin *result = origin_past_copies(whole);
    if (result == NULL || result->seq < step->call_seq || result->returned_seq != 0) {
        return;
    }
    if (result->is_tested && origin_is_null_in_block(result)) {
        result = machine->registers[CODE_RAX] = constant(machine, step, 0);
        result->left = whole;
    }
    result->returned_seq = result->kind == FROM_CONSTANT ? step->read_seqs[0] : 0;
}

static void run_on_stack(struct machine *machine, struct step *step)
{
    const struct operation *operation = &step->site->operation;
    if (operation->kind == OPERATION_PUSH || operation->kind == OPERATION_CALL) {
        struct origin *value = operation->target == 0 ? read_operand(machine, step, &operation->right) : NULL;
        const bool calls = operation->kind == OPERATION_CALL;
        step->operand = calls ? value : NULL;
        step->stored[0] = calls ? with_bits(constant(machine, step, 0), 0, false) : value;
        machine->registers[CODE_RSP] = step->write_address;
        return;
    }
    const int64_t dropped = operation->kind == OPERATION_RETURN ? operation->right.immediate : 0;
    machine->registers[CODE_RSP] =
        add(machine, step, step->read_address, operand_constant(machine, step, WORD_BYTES + (uint64_t)dropped));
    if (operation->kind == OPERATION_POP) {
        write_operand(machine, step, &operation->result, step->loaded[0]);
    } else if (operation->kind == OPERATION_LEAVE) {
        machine->registers[CODE_RBP] = step->loaded[0];
    } else {
        step->operand = step->loaded[0];
        note_result(machine, step);
    }
}

static void run_string(struct machine *machine, struct step *step)
{
    const struct operation *operation = &step->site->operation;
    const bool copies = operation->kind == OPERATION_COPY_STRING;
    struct origin *count =
        operation->is_piecewise ? machine_register(machine, CODE_RCX) : operand_constant(machine, step, 1);
    struct origin *length = multiply(machine, step, count, operation->write_size);
    step->stored[0] = copies ? step->loaded[0] : machine_register(machine, CODE_RAX);
    machine->registers[CODE_RDI] = add(machine, step, step->write_address, length);
    if (copies) {
        machine->registers[CODE_RSI] = add(machine, step, step->read_address, length);
    }
    if (operation->is_piecewise) {
        machine->registers[CODE_RCX] = constant(machine, step, 0);
    }
}

static void run_other(struct machine *machine, struct step *step)
{
    const struct operation *operation = &step->site->operation;
    const enum origin_kind kind = operation->kind == OPERATION_SYSCALL ? FROM_RESULT : FROM_COMPUTATION;
    struct origin *left = operation->kind == OPERATION_DIVIDE ? machine_register(machine, CODE_RAX)
                                                              : read_operand(machine, step, &operation->left);
    struct origin *right = read_operand(machine, step, &operation->right);
    step->operand = operation->kind == OPERATION_DIVIDE ? right : NULL;
    for (unsigned i = 0; i < CODE_REGISTERS; i++) {
        if ((operation->changed >> i & 1) != 0) {
            machine->registers[i] = machine_make(machine, step->site, kind, left, right);
        }
    }
    for (unsigned lane = 0; lane < OPERATION_LANES; lane++) {
        for (uint32_t changed = operation->changed_vectors; changed != 0; changed &= changed - 1) {
            machine->vectors[__builtin_ctz(changed)][lane] = machine_make(machine, step->site, kind, left, right);
        }
        if (lane * WORD_BYTES < operation->write_size) {
            step->stored[lane] = machine_make(machine, step->site, kind, left, right);
        }
    }
    if (operation->changes_flags) {
        machine->known_flags = 0;
        machine->tested = machine_make(machine, step->site, kind, left, right);
    }
}

void machine_finish(struct machine *machine, struct step *step)
{
    const struct operation *operation = &step->site->operation;
    const struct operation_operand *right = &operation->right;
    load(machine, step);
    switch (operation->kind) {
    case OPERATION_NOP:
    case OPERATION_BRANCH:
    case OPERATION_STOP:
        break;
    case OPERATION_MOVE:
        write_operand(machine, step, &operation->result, read_operand(machine, step, right));
        break;
    case OPERATION_EXTEND:
        write_operand(machine, step, &operation->result,
                      part(machine, step, read_operand(machine, step, right), 0, right->size, true));
        break;
    case OPERATION_LEA:
        write_operand(machine, step, &operation->result, operand_address(machine, step));
        break;
    case OPERATION_ADD ... OPERATION_SHIFT_SIGNED:
        run_arithmetic(machine, step);
        break;
    case OPERATION_CHOOSE:
    case OPERATION_SET:
        run_conditional(machine, step);
        break;
    case OPERATION_EXCHANGE:
    case OPERATION_COMPARE_EXCHANGE:
        run_exchange(machine, step);
        break;
    case OPERATION_SHUFFLE:
        run_shuffle(machine, step);
        break;
    case OPERATION_PUSH ... OPERATION_LEAVE:
    case OPERATION_CALL:
    case OPERATION_RETURN:
        run_on_stack(machine, step);
        break;
    case OPERATION_COPY_STRING:
    case OPERATION_FILL_STRING:
        run_string(machine, step);
        break;
    case OPERATION_JUMP:
        step->operand = operation->target == 0 ? read_operand(machine, step, right) : NULL;
        break;
    default:
        run_other(machine, step);
    }
}

void machine_skip_call(struct machine *machine, const struct code_site *call)
{
    for (unsigned i = 0; i < CODE_REGISTERS; i++) {
        const bool is_result = i == CODE_RAX || i == CODE_RDX;
        if (!register_is_preserved(i)) {
            machine->registers[i] = is_result ? machine_make(machine, call, FROM_RESULT, NULL, NULL) : NULL;
        }
    }
    machine->registers[CODE_RAX]->returned_seq = machine->seq;
    machine->registers[CODE_RSP] = NULL;
    memset(machine->vectors, 0, sizeof machine->vectors);
    machine->known_flags = 0;
}
