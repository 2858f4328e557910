/* Inflated images of debug info, made from small ELF files that are built here. */
#include "symbols/elf_file.h"
#include "symbols/inflated.h"

#include <libdeflate.h>
#include <setjmp.h>
#include <string.h>

#include <cmocka.h>

#define NAMES "\0.shstrtab\0.debug_str"
#define TEXT "the contents of a section"

struct sample {
    Elf64_Ehdr header;
    Elf64_Shdr sections[3];
    Elf64_Chdr packing;
    uint8_t stream[128];
    char names[sizeof NAMES];
};

static struct sample sample_of(const char *text)
{
    struct sample sample = {
        .header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                   .e_version = EV_CURRENT,
                   .e_shoff = offsetof(struct sample, sections),
                   .e_shentsize = sizeof(Elf64_Shdr),
                   .e_shnum = 3,
                   .e_shstrndx = 1},
        .sections = {{0},
                     {1, SHT_STRTAB, .sh_offset = offsetof(struct sample, names), .sh_size = sizeof NAMES},
                     {11, SHT_PROGBITS, SHF_COMPRESSED, .sh_offset = offsetof(struct sample, packing)}},
        .packing = {.ch_type = ELFCOMPRESS_ZLIB, .ch_size = strlen(text) + 1},
        .names = NAMES,
    };
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(1);
    sample.sections[2].sh_size = sizeof sample.packing + libdeflate_zlib_compress(compressor, text, strlen(text) + 1,
                                                                                  sample.stream, sizeof sample.stream);
    libdeflate_free_compressor(compressor);
    return sample;
}

static struct inflated *acquire(struct sample sample)
{
    Elf *elf = elf_memory((char *)&sample, sizeof sample);
    struct inflated *inflated = inflated_acquire(elf);
    elf_end(elf);
    return inflated;
}

static void check_and_release(struct inflated *inflated, const char *text)
{
    assert_non_null(inflated);
    Elf *elf = inflated_open(inflated);
    GElf_Shdr header;
    const Elf_Data *data = elf_getdata(elf_file_section_named(elf, ".debug_str", &header), NULL);
    assert_int_equal(header.sh_flags, 0);
    assert_int_equal(data->d_size, strlen(text) + 1);
    assert_string_equal(data->d_buf, text);
    elf_end(elf);
    inflated_release(inflated);
}

static void only_files_with_the_same_contents_share_an_image(void **state)
{
    (void)state;
    struct inflated *first = acquire(sample_of(TEXT));
    struct inflated *second = acquire(sample_of(TEXT));
    struct inflated *other = acquire(sample_of("the contents of b section"));
    assert_ptr_equal(first, second);
    check_and_release(first, TEXT);
    check_and_release(second, TEXT);
    check_and_release(other, "the contents of b section");
    check_and_release(acquire(sample_of(TEXT)), TEXT);
}

static void what_is_damaged_or_not_deflated_is_left_to_libdw(void **state)
{
    (void)state;
    struct sample samples[6];
    for (size_t i = 0; i < G_N_ELEMENTS(samples); i++) {
        samples[i] = sample_of(TEXT);
    }
    samples[0].stream[10] ^= 1U;
    samples[1].packing.ch_size++;
    samples[2].packing.ch_size = UINT64_MAX;
    samples[3].packing.ch_type++;
    samples[4].sections[2].sh_size = UINT32_MAX;
    samples[5].sections[2].sh_flags = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(samples); i++) {
        assert_null(acquire(samples[i]));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_files_with_the_same_contents_share_an_image),
        cmocka_unit_test(what_is_damaged_or_not_deflated_is_left_to_libdw),
    };
    elf_version(EV_CURRENT);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
