#include "runtime/arch/decoded.h"

#include "runtime/arch/span.h"
#include "runtime/arch/sys.h"

static uint8_t number_of(ZydisRegister reg)
{
    return (uint8_t)ZydisRegisterGetId(reg);
}

static unsigned bytes_in(ZydisRegister reg)
{
    return ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, reg) / 8U;
}

static bool is_vector(const ZydisDecodedOperand *operand)
{
    const ZydisRegisterClass class = operand->type == ZYDIS_OPERAND_TYPE_REGISTER
                                         ? ZydisRegisterGetClass(operand->reg.value)
                                         : ZYDIS_REGCLASS_INVALID;
    return class == ZYDIS_REGCLASS_XMM || class == ZYDIS_REGCLASS_YMM || class == ZYDIS_REGCLASS_ZMM;
}

static const ZydisDecodedOperand *first_vector(const struct decoded *decoded)
{
    for (unsigned i = 0; i < decoded->info.operand_count; i++) {
        if (is_vector(&decoded->operands[i])) {
            return &decoded->operands[i];
        }
    }
    return NULL;
}

static void decode_indexed(struct instruction *instruction, const struct decoded *decoded,
                           const ZydisDecodedOperand *memory)
{
    struct lanes *lanes = &instruction->lanes;
    const ZydisDecodedOperand *data = first_vector(decoded);
    if (data == NULL) {
        instruction->form = FORM_UNKNOWN;
        instruction->is_explicit = false;
        instruction->used_registers |=
            instruction->operands[0].base != NO_GPR ? 1U << instruction->operands[0].base : 0;
        return;
    }
    /* Odd opcodes take 64-bit indexes, and the W bit means 64-bit elements. */
    const bool wide = lanes->is_evex ? decoded->info.raw.evex.W : decoded->info.raw.vex.W;
    instruction->form = FORM_INDEXED;
    lanes->element_size = wide ? 8 : 4;
    lanes->index_size = (decoded->info.opcode & 1U) != 0 ? 8 : 4;
    lanes->index_register = number_of(memory->mem.index);
    lanes->count = (uint8_t)min_u64(bytes_in(memory->mem.index) / lanes->index_size,
                                    bytes_in(data->reg.value) / lanes->element_size);
    lanes->mask_kind = lanes->is_evex ? MASK_OPMASK : MASK_VECTOR_SIGNS;
    lanes->mask_register = number_of(lanes->is_evex ? decoded->info.avx.mask.reg : decoded->operands[2].reg.value);
}

static void decode_sign_mask(struct instruction *instruction, const struct decoded *decoded, uint8_t element_size)
{
    const ZydisRegister mask = decoded->operands[1].reg.value;
    struct lanes *lanes = &instruction->lanes;
    instruction->form = FORM_MASKED;
    lanes->mask_kind = ZydisRegisterGetClass(mask) == ZYDIS_REGCLASS_MMX ? MASK_MM_SIGNS : MASK_VECTOR_SIGNS;
    lanes->mask_register = number_of(mask);
    lanes->element_size = element_size;
    lanes->count = (uint8_t)(instruction->operands[0].size / element_size);
    if (element_size == 1) {
        instruction->operands[0].use = SPAN_WRITE;
    }
}

/* Shuffles and the like read their whole operand whatever the mask says. */
static bool ignores_mask_for_reading(const ZydisDecodedInstruction *info)
{
    const ZydisExceptionClass class = info->meta.exception_class;
    /* So do these, in which a lane depends on other elements than its own, though Zydis does not class them so. */
    if (info->mnemonic == ZYDIS_MNEMONIC_VDBPSADBW || info->mnemonic == ZYDIS_MNEMONIC_VGF2P8AFFINEQB ||
        info->mnemonic == ZYDIS_MNEMONIC_VGF2P8AFFINEINVQB) {
        return true;
    }
    return class == ZYDIS_EXCEPTION_CLASS_E1NF || class == ZYDIS_EXCEPTION_CLASS_E2NF ||
           class == ZYDIS_EXCEPTION_CLASS_E3NF || class == ZYDIS_EXCEPTION_CLASS_E4NF ||
           class == ZYDIS_EXCEPTION_CLASS_E5NF || class == ZYDIS_EXCEPTION_CLASS_E6NF ||
           class == ZYDIS_EXCEPTION_CLASS_E9NF || class == ZYDIS_EXCEPTION_CLASS_E10NF ||
           class == ZYDIS_EXCEPTION_CLASS_E11NF;
}

static void decode_opmask(struct instruction *instruction, const struct decoded *decoded,
                          const ZydisDecodedOperand *memory)
{
    const ZydisDecodedInstruction *info = &decoded->info;
    struct operand *operand = &instruction->operands[0];
    const bool stores = (operand->use & SPAN_WRITE) != 0;
    if (memory->element_size < 8 || (!stores && ignores_mask_for_reading(info))) {
        return;
    }
    struct lanes *lanes = &instruction->lanes;
    instruction->form = FORM_MASKED;
    operand->use = stores ? SPAN_WRITE : SPAN_READ;
    lanes->mask_kind = MASK_OPMASK;
    lanes->mask_register = number_of(info->avx.mask.reg);
    lanes->element_size = (uint8_t)(memory->element_size / 8U);
    lanes->count = (uint8_t)memory->element_count;
    lanes->packed = info->meta.category == ZYDIS_CATEGORY_COMPRESS || info->meta.category == ZYDIS_CATEGORY_EXPAND ||
                    info->mnemonic == ZYDIS_MNEMONIC_VPCOMPRESSB || info->mnemonic == ZYDIS_MNEMONIC_VPCOMPRESSW ||
                    info->mnemonic == ZYDIS_MNEMONIC_VPEXPANDB || info->mnemonic == ZYDIS_MNEMONIC_VPEXPANDW;

    /* The mask follows the destination's lanes, of which there may be more, or fewer and wider. */
    const ZydisDecodedOperand *target = &decoded->operands[0];
    if (info->avx.broadcast.mode != ZYDIS_BROADCAST_MODE_INVALID) {
        lanes->count = (uint8_t)(info->avx.broadcast.is_static ? target->element_count
                                                               : info->avx.vector_length / memory->element_size);
    } else if (!stores && is_vector(target) && target->element_count != 0 && target->element_count < lanes->count) {
        lanes->count = (uint8_t)target->element_count;
        lanes->element_size = (uint8_t)(operand->size / lanes->count);
    }
}

void decode_lanes(struct instruction *instruction, const struct decoded *decoded, const ZydisDecodedOperand *memory)
{
    instruction->lanes.is_evex = decoded->info.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX;
    if (memory->mem.type == ZYDIS_MEMOP_TYPE_VSIB) {
        decode_indexed(instruction, decoded, memory);
        return;
    }
    switch (decoded->info.mnemonic) {
    case ZYDIS_MNEMONIC_MASKMOVQ:
    case ZYDIS_MNEMONIC_MASKMOVDQU:
    case ZYDIS_MNEMONIC_VMASKMOVDQU:
        decode_sign_mask(instruction, decoded, 1);
        break;
    case ZYDIS_MNEMONIC_VMASKMOVPS:
    case ZYDIS_MNEMONIC_VPMASKMOVD:
        decode_sign_mask(instruction, decoded, 4);
        break;
    case ZYDIS_MNEMONIC_VMASKMOVPD:
    case ZYDIS_MNEMONIC_VPMASKMOVQ:
        decode_sign_mask(instruction, decoded, 8);
        break;
    default:
        if (instruction->lanes.is_evex && decoded->info.avx.mask.reg > ZYDIS_REGISTER_K0) {
            decode_opmask(instruction, decoded, memory);
        }
    }
}
