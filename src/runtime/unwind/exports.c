#include "runtime/unwind/exports.h"

#include "runtime/core/safe_memory.h"
#include "runtime/core/text.h"

#define LONGEST_NAME 64U

struct hash_header {
    uint32_t bucket_count;
    uint32_t first_symbol;
    uint32_t filter_words;
    uint32_t filter_shift;
};

static uintptr_t dynamic_address(const struct module *module, Elf64_Sxword tag)
{
    const Elf64_Phdr *segment = module_segment(module, PT_DYNAMIC);
    for (size_t offset = 0; segment != NULL && offset < segment->p_memsz; offset += sizeof(Elf64_Dyn)) {
        Elf64_Dyn entry;
        if (safe_read(&entry, module->bias + segment->p_vaddr + offset, sizeof entry) != sizeof entry ||
            entry.d_tag == DT_NULL) {
            break;
        }
        if (entry.d_tag == tag) {
            /* The linker adds the bias in place, sooner or later. */
            return entry.d_un.d_ptr + (entry.d_un.d_ptr < module->start ? module->bias : 0);
        }
    }
    return 0;
}

static uint32_t gnu_hash(const char *name)
{
    uint32_t hash = 5381;
    for (; *name != '\0'; name++) {
        hash = hash * 33 + (uint8_t)*name;
    }
    return hash;
}

static uint32_t word_at(uintptr_t array, uint32_t index, uint32_t otherwise)
{
    uint32_t word;
    return safe_read(&word, array + index * sizeof word, sizeof word) == sizeof word ? word : otherwise;
}

static uintptr_t function_if_named(const struct module *module, uint32_t index, const char *name)
{
    Elf64_Sym symbol;
    char found[LONGEST_NAME];
    const size_t size = strlen(name) + 1;
    const bool matches = safe_read(&symbol, dynamic_address(module, DT_SYMTAB) + index * sizeof symbol,
                                   sizeof symbol) == sizeof symbol &&
                         ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF &&
                         size <= sizeof found &&
                         safe_read(found, dynamic_address(module, DT_STRTAB) + symbol.st_name, size) == size &&
                         memcmp(found, name, size) == 0;
    return matches ? module->bias + symbol.st_value : 0;
}

uintptr_t module_exported_function(const struct module *module, const char *name)
{
    const uintptr_t table = dynamic_address(module, DT_GNU_HASH);
    struct hash_header header;
    if (table == 0 || safe_read(&header, table, sizeof header) != sizeof header || header.bucket_count == 0) {
        return 0;
    }
    const uint32_t hash = gnu_hash(name);
    const uintptr_t buckets = table + sizeof header + header.filter_words * sizeof(uint64_t);
    const uintptr_t chains = buckets + header.bucket_count * sizeof(uint32_t);
    uint32_t index = word_at(buckets, hash % header.bucket_count, 0);
    for (bool more = index != 0 && index >= header.first_symbol; more; index++) {
        const uint32_t link = word_at(chains, index - header.first_symbol, 1);
        const uintptr_t address = (link | 1U) == (hash | 1U) ? function_if_named(module, index, name) : 0;
        if (address != 0) {
            return address;
        }
        more = (link & 1U) == 0;
    }
    return 0;
}
