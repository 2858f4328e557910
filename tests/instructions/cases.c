/* Turns a form into a case, through Zydis's encoder. */
#include "forms.h"
#include "machine.h"
#include "trial.h"

#include <string.h>

enum { BRANCH_TARGET = 40 };

static ZydisRegister random_register(ZydisRegisterClass class, bool evex)
{
    unsigned count = 16;
    if (class == ZYDIS_REGCLASS_MMX || class == ZYDIS_REGCLASS_MASK)
        count = 8;
    else if (class == ZYDIS_REGCLASS_GPR8)
        count = 20;
    else if (evex && class >= ZYDIS_REGCLASS_XMM && class <= ZYDIS_REGCLASS_ZMM)
        count = 32;
    /* The first eight give the shortest encodings. */
    return ZydisRegisterEncode(class, (uint8_t)random_below(random_below(2) ? 8 : count));
}

static void randomise_address(ZydisEncoderRequest *request, ZydisEncoderOperand *operand, uintptr_t target, bool evex)
{
    enum { BASE, NEAR_BASE, BASE_AND_INDEX, SEGMENT, INDEX, ABSOLUTE, RELATIVE, WAYS };
    ZydisRegisterClass index_class = ZydisRegisterGetClass(operand->mem.index);
    bool vector_index = index_class >= ZYDIS_REGCLASS_XMM && index_class <= ZYDIS_REGCLASS_ZMM;
    unsigned way = vector_index ? BASE_AND_INDEX : (unsigned)random_below(WAYS);
    ZydisRegisterClass class = way == SEGMENT || random_below(8) ? ZYDIS_REGCLASS_GPR64 : ZYDIS_REGCLASS_GPR32;

    operand->mem.base = way <= SEGMENT ? random_register(class, false) : ZYDIS_REGISTER_NONE;
    operand->mem.index = ZYDIS_REGISTER_NONE;
    operand->mem.scale = 0;
    operand->mem.displacement = way == BASE ? 0 : (int64_t)random_below(256) - 128;
    if (way == BASE_AND_INDEX || way == INDEX) {
        operand->mem.index = random_register(vector_index ? index_class : class, evex);
        operand->mem.scale = (uint8_t)(1 << random_below(4));
        operand->mem.displacement *= random_below(2) ? 64 : 4096;
    }
    if (way == SEGMENT)
        request->prefixes |= ZYDIS_ATTRIB_HAS_SEGMENT_FS;
    if (way == RELATIVE)
        operand->mem.base = ZYDIS_REGISTER_RIP;
    if (way >= ABSOLUTE)
        operand->mem.displacement = (int64_t)target;
}

static void randomise_prefixes(ZydisEncoderRequest *request, const struct instruction *form)
{
    ZydisInstructionAttributes accepted = form->decoded.attributes;
    request->prefixes = 0;
    if (random_below(3) == 0)
        return;
    if (accepted & ZYDIS_ATTRIB_ACCEPTS_REP)
        request->prefixes = ZYDIS_ATTRIB_HAS_REP;
    else if (accepted & ZYDIS_ATTRIB_ACCEPTS_REPE)
        request->prefixes = random_below(2) ? ZYDIS_ATTRIB_HAS_REPE : ZYDIS_ATTRIB_HAS_REPNE;
    else if ((accepted & ZYDIS_ATTRIB_ACCEPTS_LOCK) && random_below(2))
        request->prefixes = ZYDIS_ATTRIB_HAS_LOCK;
}

static void randomise_request(ZydisEncoderRequest *request, const struct instruction *form, uintptr_t branch_target)
{
    bool evex = form->decoded.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX;
    randomise_prefixes(request, form);
    request->address_size_hint = ZYDIS_ADDRESS_SIZE_HINT_NONE;
    request->evex.zeroing_mask = evex && random_below(3) == 0;
    for (size_t i = 0; i < request->operand_count; i++) {
        ZydisEncoderOperand *operand = &request->operands[i];
        ZydisRegisterClass class = ZydisRegisterGetClass(operand->reg.value);
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
            randomise_address(request, operand, place_in_object(form), evex);
        else if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && form->operands[i].imm.is_relative)
            operand->imm.u = branch_target;
        else if (form->operands[i].visibility != ZYDIS_OPERAND_VISIBILITY_EXPLICIT)
            continue;
        else if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
            operand->imm.u = form->decoded.mnemonic == ZYDIS_MNEMONIC_ENTER && i == 1 ? 0 : random_below(128);
        else if (class != ZYDIS_REGCLASS_SEGMENT && class != ZYDIS_REGCLASS_X87)
            operand->reg.value = random_register(class, evex);
    }
}

static size_t encode(ZydisEncoderRequest request, uintptr_t address, uint8_t *to)
{
    ZyanUSize length = ZYDIS_MAX_INSTRUCTION_LENGTH;
    request.machine_mode = ZYDIS_MACHINE_MODE_LONG_64;
    return ZYAN_SUCCESS(ZydisEncoderEncodeInstructionAbsolute(&request, to, &length, address)) ? length : 0;
}

/* Encodes the rest of the slot, which ends in the jump out of the case. What follows a short instruction decides how it
 * can be patched, so the padding is random. */
static void encode_epilogue(uintptr_t address, uint8_t *slot, size_t length)
{
    ZydisEncoderRequest jump = {.mnemonic = ZYDIS_MNEMONIC_JMP, .operand_count = 1};
    jump.operands[0] =
        (ZydisEncoderOperand){.type = ZYDIS_OPERAND_TYPE_MEMORY, .mem = {.displacement = EXIT_POINTER, .size = 8}};

    size_t padding = random_below(5);
    ZydisEncoderNopFill(slot + length, padding);
    length += padding;
    length += encode((ZydisEncoderRequest){.mnemonic = ZYDIS_MNEMONIC_CMC}, address + length, slot + length);
    ZydisEncoderNopFill(slot + length, SLOT_SIZE - length);
    ZydisEncoderNopFill(slot + length, BRANCH_TARGET - length);
    encode(jump, address + BRANCH_TARGET, slot + BRANCH_TARGET);
}

uintptr_t case_branch_target(uintptr_t address)
{
    return address + BRANCH_TARGET;
}

bool case_encode(const struct instruction *form, uintptr_t address, uint8_t *slot)
{
    ZydisEncoderRequest request;
    struct instruction encoded;
    if (!ZYAN_SUCCESS(ZydisEncoderDecodedInstructionToEncoderRequest(&form->decoded, form->operands,
                                                                     form->decoded.operand_count_visible, &request)))
        return false;
    randomise_request(&request, form, case_branch_target(address));
    size_t length = encode(request, address, slot);
    if (length == 0 || !instruction_decode(slot, &encoded) || !trial_can_place_operands(&encoded))
        return false;
    encode_epilogue(address, slot, length);
    return true;
}
