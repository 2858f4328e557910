#include "forms.h"
#include "machine.h"

#include <fnmatch.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { REX_W = 0x48, VEX = 0xc4, XOP = 0x8f, EVEX = 0x62, AVX512_COMPONENTS = 0xe0 };

struct sweep {
    void (*visit)(const struct instruction *form);
    void *seen;
};

bool instruction_decode(const void *bytes, struct instruction *instruction)
{
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MPX, ZYAN_FALSE);
    return ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, bytes, ZYDIS_MAX_INSTRUCTION_LENGTH, &instruction->decoded,
                                               instruction->operands));
}

bool instruction_is_named(const struct instruction *instruction, const char *pattern)
{
    return fnmatch(pattern, ZydisMnemonicGetString(instruction->decoded.mnemonic), FNM_EXTMATCH) == 0;
}

bool operand_is_memory(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->mem.type != ZYDIS_MEMOP_TYPE_AGEN;
}

int register_number(ZydisRegister name)
{
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
    return ZydisRegisterGetClass(whole) == ZYDIS_REGCLASS_GPR64 ? ZydisRegisterGetId(whole) : -1;
}

/* Leaves out privileged instructions, those that need a device, those that would change the segment registers, and
 * those whose result differs between cores. */
static bool is_testable(const struct instruction *form)
{
    bool touches_memory = false;
    for (size_t i = 0; i < form->decoded.operand_count; i++) {
        const ZydisDecodedOperand *operand = &form->operands[i];
        touches_memory |= operand_is_memory(operand);
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER && (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) &&
            ZydisRegisterGetClass(operand->reg.value) == ZYDIS_REGCLASS_SEGMENT)
            return false;
    }
    return touches_memory && !(form->decoded.attributes & ZYDIS_ATTRIB_IS_PRIVILEGED) &&
           form->decoded.meta.branch_type != ZYDIS_BRANCH_TYPE_FAR &&
           !(form->decoded.meta.branch_type != ZYDIS_BRANCH_TYPE_NONE && form->decoded.operand_width != 64) &&
           !instruction_is_named(
               form, "@(iret*|[ls][gil]dt|smsw|str|ins[bwd]|outs[bwd]|x@(store|crypt*|sha*)|montmul|enqcmd?(s))");
}

static int compare_keys(const void *a, const void *b)
{
    return strcmp(a, b);
}

static void consider(struct sweep *sweep, const uint8_t *bytes)
{
    struct instruction form;
    if (!instruction_decode(bytes, &form) || !is_testable(&form))
        return;
    char key[256];
    int length =
        sprintf(key, "%d %d %d", form.decoded.mnemonic, form.decoded.encoding, form.decoded.avx.broadcast.mode);
    for (size_t i = 0; i < form.decoded.operand_count; i++)
        length += sprintf(key + length, " %d:%d:%d", form.operands[i].type, form.operands[i].size,
                          form.operands[i].visibility);
    if (!tfind(key, &sweep->seen, compare_keys)) {
        tsearch(strdup(key), &sweep->seen, compare_keys);
        sweep->visit(&form);
    }
}

/* Tries each opcode and opcode extension after the prefix, on memory through a SIB byte and on a register. */
static void sweep_map(struct sweep *sweep, const uint8_t *prefix, size_t length)
{
    const uint8_t on_memory = 0x04;
    const uint8_t on_register = 0xc1;
    const uint8_t rbx_plus_rcx = 0x0b;
    uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH] = {0};
    memcpy(bytes, prefix, length);
    bytes[length + 2] = rbx_plus_rcx;
    for (unsigned code = 0; code < 256 * 8 * 2; code++) {
        bytes[length] = (uint8_t)(code >> 4);
        bytes[length + 1] = (uint8_t)((code & 1 ? on_register : on_memory) | (code >> 1 & 7) << 3);
        consider(sweep, bytes);
    }
}

static void sweep_legacy(struct sweep *sweep, unsigned selector, bool wide)
{
    const char *selectors[] = {"", "\x66", "\xf3", "\xf2", "\x66\xf3", "\x66\xf2"};
    const char *escapes[] = {"", "\x0f", "\x0f\x38", "\x0f\x3a"};
    for (size_t map = 0; map < 4; map++) {
        char prefix[8];
        int length = sprintf(prefix, "%s%.*s%s", selectors[selector], wide, (const char[]){REX_W}, escapes[map]);
        sweep_map(sweep, (const uint8_t *)prefix, (size_t)length);
    }
}

/* Register fields are inverted in these prefixes. Both values of the extra register field are tried, since gathers need
 * a register of their own there and others need it unused. */
static void sweep_vector(struct sweep *sweep, unsigned selector, bool wide)
{
    for (unsigned variant = 0; variant < 4; variant++) {
        uint8_t last = (uint8_t)(wide << 7 | (variant & 1 ? 0x78 : 0x38) | (variant & 2) << 1 | selector);
        for (uint8_t map = 1; map <= 3; map++) {
            sweep_map(sweep, (const uint8_t[]){VEX, 0xe0 | map, last}, 3);
            if (selector == 0)
                sweep_map(sweep, (const uint8_t[]){XOP, 0xe0 | (map + 7), last}, 3);
        }
    }
    if (!(machine_components & AVX512_COMPONENTS))
        return;
    for (unsigned variant = 0; variant < 3 * 2 * 2; variant++) {
        uint8_t last = (uint8_t)(variant / 4 << 5 | (variant & 2) << 3 | 0x08 | (variant & 1));
        for (uint8_t map = 1; map <= 6; map++)
            sweep_map(sweep, (const uint8_t[]){EVEX, 0xf0 | map, (uint8_t)(wide << 7 | 0x7c | selector), last}, 4);
    }
}

void forms_sweep(void (*visit)(const struct instruction *form))
{
    struct sweep sweep = {.visit = visit};
    for (unsigned variant = 0; variant < 6 * 2; variant++) {
        sweep_legacy(&sweep, variant / 2, variant % 2);
        if (variant / 2 < 4)
            sweep_vector(&sweep, variant / 2, variant % 2);
    }
    tdestroy(sweep.seen, free);
}
