#include "runtime/modules/rebind.h"

#include "runtime/base/assertions.h"
#include "runtime/base/lock.h"
#include "runtime/base/maps.h"
#include "runtime/guard/pages.h"
#include "runtime/guard/program_memory.h"
#include "runtime/modules/symbols.h"

#include <sys/mman.h>

struct job {
    const struct rebinding *list;
    struct import *imports; /* in place of `list` */
    size_t count;
    struct mapping writable; /* a read-only one that we have made writable for now */
    bool failed;
};

static void protect_again(struct job *job)
{
    if (job->writable.end != 0) {
        SYS(mprotect, job->writable.start, job->writable.end - job->writable.start, job->writable.protection);
        job->writable.start = job->writable.end = 0;
    }
}

static void store(struct job *job, uintptr_t address, uint64_t value)
{
    ASSERT(runtime_lock_is_held());
    struct mapping mapping;
    /* The whole mapping is made writable, so that it is not split. A guarded page's protection is left to the guard. */
    if ((address < job->writable.start || address >= job->writable.end) && !page_has(address, PAGE_KNOWN)) {
        protect_again(job);
        if (maps_find(address, &mapping) && (mapping.protection & PROT_WRITE) == 0 &&
            !(mapping.is_partial && module_has_code_in_page(mapping.start)) &&
            SYS(mprotect, mapping.start, mapping.end - mapping.start, mapping.protection | PROT_WRITE) == 0) {
            job->writable = mapping;
        }
    }
    job->failed |= !program_store(address, &value, sizeof value);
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
        const uintptr_t to = program_load(at, &value) ? replacement(job, value) : 0;
        if (to != 0) {
            store(job, at, to);
        }
    }
}

static void rebind_slot(struct job *job, uintptr_t slot, Elf64_Sym symbol, uintptr_t names)
{
    for (size_t i = 0; i < job->count; i++) {
        if (symbol_has_name(&symbol, names, job->imports[i].name) && program_load(slot, &job->imports[i].before)) {
            store(job, slot, job->imports[i].to);
        }
    }
}

static void rebind_relocations(struct job *job, const struct module *module, Elf64_Sxword table, Elf64_Sxword size)
{
    const Elf64_Sym *symbols = (const Elf64_Sym *)dynamic_address(module, DT_SYMTAB);
    const uintptr_t names = dynamic_address(module, DT_STRTAB);
    const Elf64_Rela *relocations = (const Elf64_Rela *)dynamic_address(module, table);
    const size_t count = dynamic_number(module, size) / sizeof *relocations;
    /* Skips the relative relocations, which come first, are the majority and name no symbol. */
    for (size_t i = table == DT_RELA ? dynamic_number(module, DT_RELACOUNT) : 0; i < count; i++) {
        const Elf64_Rela relocation = PROGRAM_VALUE(relocations[i]);
        const size_t number = ELF64_R_SYM(relocation.r_info);
        const uintptr_t slot = module->bias + relocation.r_offset;
        if (number != 0 && job->imports != NULL) {
            rebind_slot(job, slot, PROGRAM_VALUE(symbols[number]), names);
        } else if (number != 0 && job->list != NULL) {
            const bool is_copy = ELF64_R_TYPE(relocation.r_info) == R_X86_64_COPY;
            rebind_words(job, slot, is_copy ? PROGRAM_VALUE(symbols[number].st_size) : sizeof(uint64_t));
        }
    }
}

/* Symbols are matched by address, so that a function's aliases are rebound too. */
static void rebind_definitions(struct job *job, const struct module *module)
{
    const Elf64_Sym *symbols = (const Elf64_Sym *)dynamic_address(module, DT_SYMTAB);
    for (size_t i = symbols_count(module); i-- > 0;) {
        const Elf64_Sym symbol = PROGRAM_VALUE(symbols[i]);
        const bool is_function = symbol.st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol.st_info) == STT_FUNC;
        const uintptr_t to = is_function ? replacement(job, module->bias + symbol.st_value) : 0;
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
        /* The dynamic linker keeps pointers to malloc and free that no relocation describes, so its data is
         * searched. */
        const Elf64_Phdr *read_only = module->is_linker ? module_segment(module, PT_GNU_RELRO) : NULL;
        if (read_only != NULL) {
            rebind_words(&job, (module->bias + read_only->p_vaddr) & -sizeof(uint64_t), read_only->p_memsz);
        }
    }
    protect_again(&job);
    return !job.failed;
}

bool rebind_imports(const struct module *module, struct import *imports, size_t count)
{
    struct job job = {.imports = imports, .count = count};
    rebind_relocations(&job, module, DT_JMPREL, DT_PLTRELSZ);
    protect_again(&job);
    return !job.failed;
}
