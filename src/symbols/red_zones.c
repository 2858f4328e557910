#include "symbols/red_zones.h"

#include "symbols/elf_file.h"

#include <string.h>

#define PADDED_SIZE_MULTIPLE 32U

/* How the sanitizer's struct __asan_global starts. */
struct descriptor {
    uint64_t address;
    uint64_t size;
    uint64_t padded_size;
};

/* An instrumented module defines or imports the function that takes the descriptors. */
static bool is_instrumented(Elf *elf)
{
    static const char prefix[] = "__asan_register_";
    GElf_Shdr header = {0};
    const bool is_dynamic = elf_file_section_typed(elf, SHT_DYNSYM, &header) != NULL;
    const Elf_Data *names = is_dynamic ? elf_getdata(elf_getscn(elf, header.sh_link), NULL) : NULL;
    return names != NULL && names->d_buf != NULL &&
           memmem(names->d_buf, names->d_size, prefix, sizeof prefix - 1) != NULL;
}

/* Maps each word that the loader fills with an address in the module to that address. */
static GHashTable *read_relocations(Elf *elf)
{
    GHashTable *targets = g_hash_table_new(NULL, NULL);
    for (Elf_Scn *section = elf_nextscn(elf, NULL); section != NULL; section = elf_nextscn(elf, section)) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) == NULL || header.sh_type != SHT_RELA || !(header.sh_flags & SHF_ALLOC)) {
            continue;
        }
        Elf_Data *relocations = elf_getdata(section, NULL);
        Elf_Data *symbols = elf_getdata(elf_getscn(elf, header.sh_link), NULL);
        GElf_Rela relocation;
        for (int i = 0; gelf_getrela(relocations, i, &relocation) != NULL; i++) {
            GElf_Sym symbol = {0};
            gelf_getsym(symbols, (int)GELF_R_SYM(relocation.r_info), &symbol);
            g_hash_table_insert(targets, GSIZE_TO_POINTER(relocation.r_offset),
                                GSIZE_TO_POINTER(symbol.st_value + (uint64_t)relocation.r_addend));
        }
    }
    return targets;
}

/* Descriptors have no symbol or section that every release keeps, so any three words that look like one are collected.
 * One is used only if its address and padded size match a symbol. */
static void add_descriptors(Elf *elf, const GElf_Phdr *segment, GHashTable *relocations, GHashTable *by_address)
{
    size_t size = 0;
    const uint8_t *bytes = elf_file_bytes_at(elf, segment->p_vaddr, &size);
    struct descriptor found;
    for (size_t at = -segment->p_vaddr % sizeof(uint64_t); bytes != NULL && at + sizeof found <= size;
         at += sizeof(uint64_t)) {
        memcpy(&found, bytes + at, sizeof found);
        if (found.size == 0 || found.size >= found.padded_size || found.padded_size % PADDED_SIZE_MULTIPLE != 0) {
            continue;
        }
        const uint64_t target =
            GPOINTER_TO_SIZE(g_hash_table_lookup(relocations, GSIZE_TO_POINTER(segment->p_vaddr + at)));
        found.address = target != 0 ? target : found.address;
        g_hash_table_add(by_address, g_memdup2(&found, sizeof found));
    }
}

static gboolean describe_same_symbol(gconstpointer left, gconstpointer right)
{
    const struct descriptor *a = left;
    const struct descriptor *b = right;
    return a->address == b->address && a->padded_size == b->padded_size;
}

void red_zones_trim(Elf *elf, GArray *symbols)
{
    if (!is_instrumented(elf)) {
        return;
    }
    g_autoptr(GHashTable) relocations = read_relocations(elf);
    g_autoptr(GHashTable) descriptors = g_hash_table_new_full(g_int64_hash, describe_same_symbol, g_free, NULL);
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment) != NULL; i++) {
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_W) != 0) {
            add_descriptors(elf, &segment, relocations, descriptors);
        }
    }
    for (guint i = 0; i < symbols->len; i++) {
        struct module_symbol *symbol = &g_array_index(symbols, struct module_symbol, i);
        const struct descriptor *found =
            g_hash_table_lookup(descriptors, &(struct descriptor){symbol->address, 0, symbol->size});
        if (found != NULL && symbol->type == STT_OBJECT) {
            symbol->size = found->size;
        }
    }
}
