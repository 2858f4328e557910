/* Opens an ELF file, and looks up its sections, segments and symbols. */
#ifndef ICHNAEA_SYMBOLS_ELF_FILE_H
#define ICHNAEA_SYMBOLS_ELF_FILE_H

#include "symbols/module_file.h"

/* The file is mapped and its descriptor closed. Release it with elf_end. */
Elf *elf_file_open(const char *path, GError **error);

Elf_Scn *elf_file_section_named(Elf *elf, const char *name, GElf_Shdr *header);
Elf_Scn *elf_file_section_typed(Elf *elf, uint32_t type, GElf_Shdr *header);
bool elf_file_segment(Elf *elf, uint32_t type, GElf_Phdr *header);

/* The loadable segment that holds the address. */
bool elf_file_segment_at(Elf *elf, uint64_t address, GElf_Phdr *header);

/* The file's bytes at an address, or NULL. `available` is how many follow in that segment. */
const uint8_t *elf_file_bytes_at(Elf *elf, uint64_t address, size_t *available);

bool elf_file_has_dwarf(Elf *elf);

/* No fewer than elf_file_read_symbols appends. */
size_t elf_file_count_symbols(Elf *elf, uint32_t table_type);

/* Appends a struct module_symbol for each definition in the table of that type. Shortened names go in `names`. */
void elf_file_read_symbols(Elf *elf, uint32_t table_type, GArray *symbols, GStringChunk *names);

#endif
