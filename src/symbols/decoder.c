#include "symbols/decoder.h"

#include "symbols/elf_file.h"

bool instruction_decode_bytes(const uint8_t *bytes, size_t size, uint64_t address,
                              struct decoded_instruction *instruction)
{
    ZydisDecoder decoder;
    instruction->address = address;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return bytes != NULL &&
           ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, bytes, size, &instruction->info, instruction->operands));
}

bool instruction_decode_at(struct module_file *file, uint64_t address, struct decoded_instruction *instruction)
{
    size_t available = 0;
    const uint8_t *bytes = elf_file_bytes_at(module_file_elf(file), address, &available);
    return instruction_decode_bytes(bytes, available, address, instruction);
}

bool instruction_decode_jump(struct module_file *file, uint64_t address, struct decoded_instruction *jump)
{
    return instruction_decode_at(file, address, jump) &&
           (jump->info.mnemonic != ZYDIS_MNEMONIC_ENDBR64 ||
            instruction_decode_at(file, instruction_end(jump), jump)) &&
           jump->info.mnemonic == ZYDIS_MNEMONIC_JMP;
}
