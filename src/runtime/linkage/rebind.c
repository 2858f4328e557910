#include "runtime/linkage/rebind.h"

#include "runtime/core/maps.h"
#include "runtime/core/safe_memory.h"
#include "runtime/guard/pages.h"
#include "runtime/linkage/symbols.h"

#include <sys/mman.h>

struct job {
    const struct rebinding *list;
    size_t count;
    struct mapping unsealed; /* read-only, but for now */
    bool failed;
};

static void seal(struct job *job)
{
    if (job->unsealed.end != 0) {
        SYS(mprotect, job->unsealed.start, job->unsealed.end - job->unsealed.start, job->unsealed.protection);
        job->unsealed.start = job->unsealed.end = 0;
    }
}

static void store(struct job *job, uintptr_t address, uint64_t value)
{
    struct mapping mapping;
    /* A whole mapping at a time, which leaves it in one piece. A guarded page's protection is the guard's. */
    if ((address < job->unsealed.start || address >= job->unsealed.end) && !page_has(address, PAGE_KNOWN)) {
        seal(job);
        if (maps_find(address, &mapping) && (mapping.protection & PROT_WRITE) == 0 &&
            !(mapping.is_partial && module_has_code_in_page(mapping.start)) &&
            SYS(mprotect, mapping.start, mapping.end - mapping.start, mapping.protection | PROT_WRITE) == 0) {
            job->unsealed = mapping;
        }
    }
    job->failed |= !safe_store(address, &value, sizeof value);
}

static uintptr_t replacement(const struct job *job, uintptr_t function)
{
    for (size_t i = 0; function != 0 && i < job->count; i++) {
        if (job->list[i].from == function) {
            return job->list[i].to;
        }
    }
    return 0;
}

static void rebind_words(struct job *job, uintptr_t start, size_t size)
{
    for (uintptr_t at = start; at + sizeof(uint64_t) <= start + size; at += sizeof(uint64_t)) {
        uint64_t value = 0;
        const uintptr_t to = safe_load(at, &value) ? replacement(job, value) : 0;
        if (to != 0) {
            store(job, at, to);
        }
    }
}

static void rebind_relocations(struct job *job, const struct module *module, Elf64_Sxword table, Elf64_Sxword size)
{
    const Elf64_Sym *symbols = (const Elf64_Sym *)dynamic_address(module, DT_SYMTAB);
    const Elf64_Rela *relocations = (const Elf64_Rela *)dynamic_address(module, table);
    const size_t count = dynamic_number(module, size) / sizeof *relocations;
    /* The relative ones come first, are most, and name no symbol. */
    for (size_t i = table == DT_RELA ? dynamic_number(module, DT_RELACOUNT) : 0; i < count; i++) {
        const size_t symbol = ELF64_R_SYM(relocations[i].r_info);
        const bool is_copy = ELF64_R_TYPE(relocations[i].r_info) == R_X86_64_COPY;
        if (symbol != 0) {
            rebind_words(job, module->bias + relocations[i].r_offset,
                         is_copy ? symbols[symbol].st_size : sizeof(uint64_t));
        }
    }
}

/* By address, so that a function's other names go with it. */
static void rebind_definitions(struct job *job, const struct module *module)
{
    const Elf64_Sym *symbols = (const Elf64_Sym *)dynamic_address(module, DT_SYMTAB);
    for (size_t i = symbols_count(module); i-- > 0;) {
        const bool is_function = symbols[i].st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbols[i].st_info) == STT_FUNC;
        const uintptr_t to = is_function ? replacement(job, module->bias + symbols[i].st_value) : 0;
        if (to != 0) {
            store(job, (uintptr_t)&symbols[i].st_value, to - module->bias);
        }
    }
}

static bool defines_any(const struct job *job, const struct module *module)
{
    for (size_t i = 0; i < job->count; i++) {
        if (job->list[i].definer == module) {
            return true;
        }
    }
    return false;
}

bool rebind(const struct rebinding *list, size_t count)
{
    struct job job = {.list = list, .count = count};
    for (const struct module *module = modules_first(); module != NULL; module = module->next) {
        if (defines_any(&job, module)) {
            rebind_definitions(&job, module);
        }
    }
    for (const struct module *module = modules_first(); module != NULL; module = module->next) {
        rebind_relocations(&job, module, DT_RELA, DT_RELASZ);
        rebind_relocations(&job, module, DT_JMPREL, DT_PLTRELSZ);
        /* The linker looks its allocator up by hand. */
        const Elf64_Phdr *sealed = module->is_linker ? module_segment(module, PT_GNU_RELRO) : NULL;
        if (sealed != NULL) {
            rebind_words(&job, (module->bias + sealed->p_vaddr) & -sizeof(uint64_t), sealed->p_memsz);
        }
    }
    seal(&job);
    return !job.failed;
}
