/*
 * The program may use the library that the runtime decodes with, on watched memory.
 *
 * compile: -Wl,--no-as-needed -lZydis
 * record: -w decoded
 * varies: values
 * dynamic: Debian has only a shared Zydis
 * glibc: Zydis is built for it
 */
#include "expect.h"

#include <Zydis/Zydis.h>

ZydisDecodedInstruction decoded;

int main(void)
{
    ZydisDecoder decoder;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    static const uint8_t samples[][8] = {"\x90", "\x48\x8b\x44\x24\x08", "\xf0\xff\x07", "\xc5\xf8\x77", "\xf3\xa4"};
    for (size_t i = 0; i < ROUNDS * LENGTH(samples); i++)
        CHECK(ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, samples[i / ROUNDS], sizeof *samples, &decoded, operands)));
    EXPECT_SOME("access decoded");
    return 0;
}
