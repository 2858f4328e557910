#include "runtime/linkage/symbols.h"

#include "runtime/core/text.h"

#define VERSION_HIDDEN 0x8000U

struct gnu_hash {
    uint32_t bucket_count;
    uint32_t first_symbol;
    uint32_t filter_words;
    uint32_t filter_shift;
    uint64_t filter[];
};

uint64_t dynamic_number(const struct module *module, Elf64_Sxword tag)
{
    const Elf64_Phdr *segment = module_segment(module, PT_DYNAMIC);
    const Elf64_Dyn *entry = segment != NULL ? (const Elf64_Dyn *)(module->bias + segment->p_vaddr) : NULL;
    for (; entry != NULL && entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == tag) {
            return entry->d_un.d_val;
        }
    }
    return 0;
}

uintptr_t dynamic_address(const struct module *module, Elf64_Sxword tag)
{
    /* glibc relocates these where they stand, unless the section is read-only. */
    const uintptr_t value = dynamic_number(module, tag);
    return value != 0 && value < module->start ? value + module->bias : value;
}

static const uint32_t *buckets_of(const struct gnu_hash *table)
{
    return (const uint32_t *)&table->filter[table->filter_words];
}

/* The index after the last symbol of the chain that starts at `index`. */
static size_t chain_end(const struct gnu_hash *table, size_t index)
{
    const uint32_t *hashes = buckets_of(table) + table->bucket_count;
    if (index < table->first_symbol || index == 0) {
        return index;
    }
    while ((hashes[index - table->first_symbol] & 1U) == 0) {
        index++;
    }
    return index + 1;
}

size_t symbols_count(const struct module *module)
{
    const struct gnu_hash *table = (const struct gnu_hash *)dynamic_address(module, DT_GNU_HASH);
    if (table == NULL) {
        const uint32_t *old_table = (const uint32_t *)dynamic_address(module, DT_HASH);
        return old_table != NULL ? old_table[1] : 0;
    }
    size_t last_chain = 0;
    for (uint32_t i = 0; i < table->bucket_count; i++) {
        last_chain = max_u64(last_chain, buckets_of(table)[i]);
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

uintptr_t symbol_in(const struct module *module, const char *name)
{
    const Elf64_Sym *symbols = (const Elf64_Sym *)dynamic_address(module, DT_SYMTAB);
    const char *names = (const char *)dynamic_address(module, DT_STRTAB);
    const Elf64_Half *versions = (const Elf64_Half *)dynamic_address(module, DT_VERSYM);
    const struct gnu_hash *table = (const struct gnu_hash *)dynamic_address(module, DT_GNU_HASH);
    if (symbols == NULL || names == NULL) {
        return 0;
    }
    const size_t first = table != NULL ? buckets_of(table)[name_hash(name) % table->bucket_count] : 0;
    const size_t end = table != NULL ? chain_end(table, first) : symbols_count(module);
    for (size_t i = first; i < end; i++) {
        const unsigned type = ELF64_ST_TYPE(symbols[i].st_info);
        if (symbols[i].st_shndx != SHN_UNDEF && (type == STT_FUNC || type == STT_OBJECT) &&
            (versions == NULL || (versions[i] & VERSION_HIDDEN) == 0) && text_equal(names + symbols[i].st_name, name)) {
            return module->bias + symbols[i].st_value;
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
