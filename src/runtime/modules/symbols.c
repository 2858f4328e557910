#include "runtime/modules/symbols.h"

#include "runtime/arch/sys.h"
#include "runtime/base/assertions.h"
#include "runtime/guard/program_memory.h"

#include <string.h>

#define VERSION_HIDDEN 0x8000U
/* The longest symbol name that the runtime looks for. */
#define LONGEST_NAME 64U

struct gnu_hash {
    uint32_t bucket_count;
    uint32_t first_symbol;
    uint32_t filter_words;
    uint32_t filter_shift;
    uint64_t filter[];
};

static uint64_t dynamic_entry(uintptr_t section, Elf64_Sxword tag)
{
    Elf64_Dyn entry;
    for (; section != 0 && program_read(&entry, section, sizeof entry) == sizeof entry && entry.d_tag != DT_NULL;
         section += sizeof entry) {
        if (entry.d_tag == tag) {
            return entry.d_un.d_val;
        }
    }
    return 0;
}

uint64_t dynamic_number(const struct module *module, Elf64_Sxword tag)
{
    const Elf64_Phdr *segment = module_segment(module, PT_DYNAMIC);
    return dynamic_entry(segment != NULL ? module->bias + segment->p_vaddr : 0, tag);
}

uintptr_t dynamic_address(const struct module *module, Elf64_Sxword tag)
{
    /* glibc relocates these where they stand, unless the section is read-only. */
    const uintptr_t value = dynamic_number(module, tag);
    return value != 0 && value < module->start ? value + module->bias : value;
}

static const uint32_t *buckets_of(const struct gnu_hash *table)
{
    return (const uint32_t *)&table->filter[PROGRAM_VALUE(table->filter_words)];
}

/* The index after the last symbol of the chain that starts at `index`. */
static size_t chain_end(const struct gnu_hash *table, size_t index)
{
    const uint32_t *hashes = buckets_of(table) + PROGRAM_VALUE(table->bucket_count);
    const uint32_t first_symbol = PROGRAM_VALUE(table->first_symbol);
    if (index < first_symbol || index == 0) {
        return index;
    }
    uint32_t hash = 0;
    while ((hash & 1U) == 0 && program_read(&hash, (uintptr_t)&hashes[index - first_symbol], sizeof hash) != 0) {
        index++;
    }
    return index;
}

size_t symbols_count(const struct module *module)
{
    const struct gnu_hash *table = (const struct gnu_hash *)dynamic_address(module, DT_GNU_HASH);
    if (table == NULL) {
        const uint32_t *old_table = (const uint32_t *)dynamic_address(module, DT_HASH);
        return old_table != NULL ? PROGRAM_VALUE(old_table[1]) : 0;
    }
    size_t last_chain = 0;
    const uint32_t *buckets = buckets_of(table);
    for (uint32_t i = PROGRAM_VALUE(table->bucket_count); i-- > 0;) {
        last_chain = max_u64(last_chain, PROGRAM_VALUE(buckets[i]));
    }
    return chain_end(table, last_chain);
}

static uint32_t name_hash(const char *name)
{
    uint32_t hash = 5381;
    for (; *name != '\0'; name++) {
        hash = hash * 33 + (uint8_t)*name;
    }
    return hash;
}

bool symbol_has_name(const Elf64_Sym *symbol, uintptr_t names, const char *name)
{
    char found[LONGEST_NAME];
    const size_t size = strlen(name) + 1;
    ASSERT(size <= sizeof found);
    return program_read(found, names + symbol->st_name, size) == size && memcmp(found, name, size) == 0;
}

static uintptr_t described_symbol(const struct module *module, const char *name)
{
    const struct described_symbol *symbols = description_list(module->description, module->description->symbols);
    const uint64_t key = description_key(name);
    for (uint32_t low = 0, high = module->description->symbols.count; low < high;) {
        const uint32_t middle = low + (high - low) / 2;
        if (symbols[middle].key == key) {
            return module->bias + symbols[middle].address;
        }
        if (symbols[middle].key < key) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return 0;
}

uintptr_t symbol_in(const struct module *module, const char *name)
{
    if (module->description != NULL && module->description->symbols.count != 0) {
        return described_symbol(module, name);
    }
    const Elf64_Sym *symbols = (const Elf64_Sym *)dynamic_address(module, DT_SYMTAB);
    const uintptr_t names = dynamic_address(module, DT_STRTAB);
    const Elf64_Half *versions = (const Elf64_Half *)dynamic_address(module, DT_VERSYM);
    const struct gnu_hash *table = (const struct gnu_hash *)dynamic_address(module, DT_GNU_HASH);
    const uint32_t bucket_count = table != NULL ? PROGRAM_VALUE(table->bucket_count) : 1;
    if (symbols == NULL || names == 0 || bucket_count == 0) {
        return 0;
    }
    const size_t first = table != NULL ? PROGRAM_VALUE(buckets_of(table)[name_hash(name) % bucket_count]) : 0;
    const size_t end = table != NULL ? chain_end(table, first) : symbols_count(module);
    for (size_t i = first; i < end; i++) {
        const Elf64_Sym symbol = PROGRAM_VALUE(symbols[i]);
        const unsigned type = ELF64_ST_TYPE(symbol.st_info);
        if (symbol.st_shndx != SHN_UNDEF && (type == STT_FUNC || type == STT_OBJECT) &&
            (versions == NULL || (PROGRAM_VALUE(versions[i]) & VERSION_HIDDEN) == 0) &&
            symbol_has_name(&symbol, names, name)) {
            return module->bias + symbol.st_value;
        }
    }
    return 0;
}

const struct module *symbol_definer(const struct module *first, const char *name)
{
    while (first != NULL && symbol_in(first, name) == 0) {
        first = first->next;
    }
    return first;
}
