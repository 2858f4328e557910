#include "record/plan/finders.h"

#include "base/error.h"
#include "symbols/decoder.h"
#include "symbols/machine_code.h"

#include <inttypes.h>
#include <string.h>

bool request_is_instruction(const struct request *request)
{
    const char *plus = request->kind == REQUEST_PROBE ? strrchr(request->text, '+') : NULL;
    return plus != NULL && g_str_has_prefix(plus, "+0x");
}

static uint8_t probe_register(ZydisRegister name)
{
    return name >= ZYDIS_REGISTER_RAX && name <= ZYDIS_REGISTER_R15 ? (uint8_t)(name - ZYDIS_REGISTER_RAX)
                                                                    : PROBE_NO_REGISTER;
}

static struct probe_argument address_of(const struct decoded_instruction *instruction,
                                        const ZydisDecodedOperand *operand)
{
    const ZydisDecodedOperandMem *memory = &operand->mem;
    const bool is_relative = memory->base == ZYDIS_REGISTER_RIP;
    return (struct probe_argument){
        .form = is_relative ? PROBE_ARG_SYMBOL : PROBE_ARG_MEMORY,
        .value = memory->disp.value + (is_relative ? (int64_t)instruction_end(instruction) : 0),
        .size = PROBE_SIZE_OF_ADDRESS,
        .base = probe_register(memory->base),
        .index = probe_register(memory->index),
        .shift = memory->scale != 0 ? (uint8_t)__builtin_ctz(memory->scale) : 0,
        .segment = memory->segment == ZYDIS_REGISTER_FS   ? PROBE_SEGMENT_FS
                   : memory->segment == ZYDIS_REGISTER_GS ? PROBE_SEGMENT_GS
                                                          : PROBE_NO_SEGMENT,
    };
}

static struct probe_argument register_argument(ZydisRegister name)
{
    return (struct probe_argument){.form = PROBE_ARG_REGISTER, .base = probe_register(name), .size = sizeof(uint64_t)};
}

/* The first operand in memory that the instruction acts on in that way, or NULL. */
static const ZydisDecodedOperand *memory_operand(const struct decoded_instruction *instruction, unsigned actions)
{
    for (unsigned i = 0; i < instruction->info.operand_count; i++) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->mem.type == ZYDIS_MEMOP_TYPE_MEM &&
            (operand->actions & actions) != 0) {
            return operand;
        }
    }
    return NULL;
}

static void add_arguments(struct candidate *candidate, const struct decoded_instruction *instruction, uint64_t wanted)
{
    const ZydisDecodedOperand *read = memory_operand(instruction, ZYDIS_OPERAND_ACTION_MASK_READ);
    const ZydisDecodedOperand *written = memory_operand(instruction, ZYDIS_OPERAND_ACTION_MASK_WRITE);
    struct probe_argument arguments[6];
    uint32_t count = 0;
    if (read != NULL) {
        arguments[0] = arguments[1] = address_of(instruction, read);
        arguments[1].size = read->size >= 8 && read->size <= 32 ? (uint8_t)(read->size / 8) : sizeof(uint64_t);
        count = 2;
    }
    if (written != NULL &&
        (written->mem.base != ZYDIS_REGISTER_RSP || written->visibility != ZYDIS_OPERAND_VISIBILITY_HIDDEN)) {
        arguments[count++] = address_of(instruction, written);
    }
    const ZydisDecodedOperand *operand = read != NULL ? read : written;
    arguments[count++] = register_argument(operand != NULL ? operand->mem.base : ZYDIS_REGISTER_NONE);
    arguments[count++] = register_argument(ZYDIS_REGISTER_RSP);
    if ((candidate->item.flags & PLAN_IF_VALUE) != 0) {
        arguments[count++] =
            (struct probe_argument){.form = PROBE_ARG_CONSTANT, .value = (int64_t)wanted, .size = sizeof wanted};
    }
    candidate->item.count = count;
    candidate_add_detail(candidate, DETAIL_PROBE_ARGUMENTS, arguments, count * sizeof *arguments);
}

/* A point in the middle of an instruction would change the program, so the function is decoded from its start. */
static bool decode_whole(struct module_file *file, uint64_t address, struct decoded_instruction *instruction)
{
    struct code_range function;
    bool is_decoded =
        machine_code_function_at(file, address, &function) && instruction_decode_at(file, function.start, instruction);
    while (is_decoded && instruction->address < address) {
        is_decoded = instruction_decode_at(file, instruction_end(instruction), instruction);
    }
    return is_decoded && instruction->address == address;
}

static bool parse_number(const char *text, guint64 *number)
{
    const bool is_hex = g_str_has_prefix(text, "0x");
    return g_ascii_string_to_unsigned(is_hex ? text + strlen("0x") : text, is_hex ? 16 : 10, 0, UINT64_MAX, number,
                                      NULL);
}

bool find_instruction(const struct lookup *lookup, GError **error)
{
    const char *text = lookup->request->text;
    const char *plus = strrchr(text, '+');
    g_autofree char *module = g_strndup(text, (size_t)(plus - text));
    guint64 address = 0;
    guint64 wanted = 0;
    struct decoded_instruction instruction;
    g_auto(GStrv) numbers = g_strsplit(plus + 1, "=", 2);
    if (!parse_number(numbers[0], &address) || (numbers[1] != NULL && !parse_number(numbers[1], &wanted)) ||
        module[0] == '\0') {
        return fail_with(error, "expected MODULE+0xOFFSET or MODULE+0xOFFSET=VALUE, as in server+0x11a9");
    }
    if (!known_module_is_named(lookup->module, module)) {
        return true;
    }
    if (!decode_whole(lookup->module->file, address, &instruction)) {
        return fail_with(error, "no instruction starts at 0x%" PRIx64 " in %s; `objdump -d` lists their addresses",
                         address, lookup->module->name);
    }
    const struct plan_item item = {.kind = PLAN_PROBE,
                                   .flags = PLAN_ANY_INSTRUCTION | (numbers[1] != NULL ? PLAN_IF_VALUE : 0),
                                   .address = address,
                                   .size = 1};
    add_arguments(candidate_add(lookup->candidates, lookup->request, RANK_EXACT, item, label_create(text)),
                  &instruction, wanted);
    return true;
}
