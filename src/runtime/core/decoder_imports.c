#include "runtime/core/decoder_imports.h"

#include "runtime/core/runtime.h"
#include "runtime/core/text.h"
#include "runtime/unwind/modules.h"

#include <sys/mman.h>

/* glibc relocates the addresses in a dynamic section where it stands. */
static uintptr_t dynamic_value(const Elf64_Dyn *entry, Elf64_Sxword tag)
{
    while (entry->d_tag != DT_NULL && entry->d_tag != tag) {
        entry++;
    }
    return entry->d_un.d_val;
}

static uintptr_t replacement_for(const char *name)
{
    if (text_equal(name, "memcpy") || text_equal(name, "__memcpy_chk")) {
        return (uintptr_t)memcpy;
    }
    if (text_equal(name, "memset") || text_equal(name, "__memset_chk")) {
        return (uintptr_t)memset;
    }
    return text_equal(name, "strlen") ? (uintptr_t)strlen : 0;
}

static void redirect_in(const struct module *module)
{
    const Elf64_Dyn *dynamic = (const Elf64_Dyn *)(module->bias + module_segment(module, PT_DYNAMIC)->p_vaddr);
    const Elf64_Rela *imports = (const Elf64_Rela *)dynamic_value(dynamic, DT_JMPREL);
    const Elf64_Sym *symbols = (const Elf64_Sym *)dynamic_value(dynamic, DT_SYMTAB);
    const char *names = (const char *)dynamic_value(dynamic, DT_STRTAB);
    const Elf64_Phdr *sealed = module_segment(module, PT_GNU_RELRO);
    const uintptr_t sealed_start = sealed != NULL ? page_floor(module->bias + sealed->p_vaddr) : 0;
    const size_t sealed_size =
        sealed != NULL ? page_floor(module->bias + sealed->p_vaddr + sealed->p_memsz) - sealed_start : 0;

    if (SYS(mprotect, sealed_start, sealed_size, PROT_READ | PROT_WRITE) != 0) {
        return;
    }
    for (size_t i = 0; i < dynamic_value(dynamic, DT_PLTRELSZ) / sizeof *imports; i++) {
        const uintptr_t replacement = replacement_for(names + symbols[ELF64_R_SYM(imports[i].r_info)].st_name);
        if (replacement != 0) {
            *(uintptr_t *)(module->bias + imports[i].r_offset) = replacement;
        }
    }
    SYS(mprotect, sealed_start, sealed_size, PROT_READ);
}

void decoder_imports_redirect(void)
{
    static bool done;
    for (const struct module *module = modules_first(); !done && module != NULL; module = module->next) {
        if (module->is_ours && module->start != runtime_text_start()) {
            redirect_in(module);
        }
    }
    done = true;
}
