#include "symbols/size_form.h"

static struct size_form unknown(struct size_forms *forms)
{
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it takes a register without a place for a missing `forms`
    return (struct size_form){.factor = 1, .unknown = ++forms->unknowns};
}

static struct size_form constant(uint64_t number)
{
    return (struct size_form){.constant = number};
}

void size_forms_init(struct size_forms *forms)
{
    forms->unknowns = 0;
    for (unsigned i = 0; i < CODE_REGISTERS; i++) {
        forms->registers[i] = unknown(forms);
    }
}

struct size_form size_form_product(struct size_form left, struct size_form right)
{
    if (left.factor != 0 && right.factor != 0) {
        return SIZE_FORM_UNKNOWN;
    }
    const struct size_form varying = left.factor != 0 ? left : right;
    const uint64_t times = left.factor != 0 ? right.constant : left.constant;
    return (struct size_form){varying.factor * times, varying.constant * times, varying.unknown};
}

static uint64_t common_divisor(uint64_t left, uint64_t right)
{
    return right == 0 ? left : common_divisor(right, left % right);
}

static struct size_form sum(struct size_forms *forms, struct size_form left, struct size_form right)
{
    const uint64_t added = left.constant + right.constant;
    if (left.factor == 0 || right.factor == 0 || (left.unknown == right.unknown && left.unknown != 0)) {
        return (struct size_form){left.factor + right.factor, added, left.factor != 0 ? left.unknown : right.unknown};
    }
    return (struct size_form){common_divisor(MIN(left.factor, -left.factor), MIN(right.factor, -right.factor)), added,
                              ++forms->unknowns};
}

static struct size_form *place_of(struct size_forms *forms, ZydisRegister name)
{
    const uint8_t number = general_register(name, CODE_REGISTERS);
    return number < CODE_REGISTERS ? &forms->registers[number] : NULL;
}

static struct size_form read_register(struct size_forms *forms, ZydisRegister name)
{
    const struct size_form *place = place_of(forms, name);
    return place != NULL ? *place : name == ZYDIS_REGISTER_NONE ? constant(0) : unknown(forms);
}

static struct size_form read_operand(struct size_forms *forms, const ZydisDecodedOperand *operand)
{
    if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
        return constant(operand->imm.value.u);
    }
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->size >= 32
               ? read_register(forms, operand->reg.value)
               : unknown(forms);
}

static struct size_form compute(struct size_forms *forms, const struct decoded_instruction *instruction)
{
    const ZydisDecodedOperand *last = &instruction->operands[MAX(instruction->info.operand_count_visible, 1) - 1];
    const struct size_form right = read_operand(forms, last);
    const struct size_form left = last != instruction->operands ? read_operand(forms, last - 1) : unknown(forms);
    switch (instruction->info.mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_MOVSXD:
        return right;
    case ZYDIS_MNEMONIC_ADD:
        return sum(forms, left, right);
    case ZYDIS_MNEMONIC_SUB:
        return sum(forms, left, size_form_product(right, constant(UINT64_MAX)));
    case ZYDIS_MNEMONIC_IMUL:
        return right.factor == 0 ? size_form_product(left, right) : unknown(forms);
    case ZYDIS_MNEMONIC_SHL:
        return right.factor == 0 ? size_form_product(left, constant(UINT64_C(1) << (right.constant % 64)))
                                 : unknown(forms);
    case ZYDIS_MNEMONIC_LEA:
        return sum(forms, sum(forms, read_register(forms, last->mem.base), constant((uint64_t)last->mem.disp.value)),
                   size_form_product(read_register(forms, last->mem.index), constant(last->mem.scale)));
    default:
        return unknown(forms);
    }
}

void size_forms_step(struct size_forms *forms, const struct decoded_instruction *instruction)
{
    const struct size_form result = compute(forms, instruction);
    if (instruction->info.meta.category == ZYDIS_CATEGORY_CALL) {
        forms->registers[CODE_RAX] = unknown(forms);
    }
    for (unsigned i = 0; i < instruction->info.operand_count; i++) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];
        struct size_form *place =
            operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? place_of(forms, operand->reg.value) : NULL;
        if (place != NULL && (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0) {
            *place = i == 0 ? result : unknown(forms);
        }
    }
}

bool size_form_has_header(struct size_form form, uint64_t element_size)
{
    return form.factor != 0 && form.constant >= element_size && form.constant <= UINT32_MAX &&
           (form.factor % element_size != 0 || form.constant % element_size != 0);
}
