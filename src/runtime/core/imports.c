#include "runtime/core/imports.h"

#include "runtime/core/runtime.h"
#include "runtime/core/text.h"
#include "runtime/linkage/symbols.h"

#include <sys/mman.h>

typedef const char *options_function(void);

static options_function *programs_options;

/* The slot through which the module calls a function, or NULL. */
static uintptr_t *find_slot(const struct module *module, const char *name)
{
    const Elf64_Rela *imports = (const Elf64_Rela *)dynamic_address(module, DT_JMPREL);
    const Elf64_Sym *symbols = (const Elf64_Sym *)dynamic_address(module, DT_SYMTAB);
    const char *names = (const char *)dynamic_address(module, DT_STRTAB);
    for (size_t i = 0; i < dynamic_number(module, DT_PLTRELSZ) / sizeof *imports; i++) {
        if (text_equal(names + symbols[ELF64_R_SYM(imports[i].r_info)].st_name, name)) {
            return (uintptr_t *)(module->bias + imports[i].r_offset);
        }
    }
    return NULL;
}

/* Returns what the slot held, or 0. */
static uintptr_t rebind(const struct module *module, const char *name, uintptr_t replacement)
{
    uintptr_t *slot = find_slot(module, name);
    const Elf64_Phdr *relro = module_segment(module, PT_GNU_RELRO);
    const uintptr_t page = page_floor((uintptr_t)slot);
    const bool sealed = relro != NULL && page < page_floor(module->bias + relro->p_vaddr + relro->p_memsz);
    if (slot == NULL || (sealed && SYS(mprotect, page, PAGE_BYTES, PROT_READ | PROT_WRITE) != 0)) {
        return 0;
    }
    const uintptr_t before = *slot;
    *slot = replacement;
    if (sealed) {
        SYS(mprotect, page, PAGE_BYTES, PROT_READ);
    }
    return before;
}

void imports_redirect_decoder(void)
{
    static bool done;
    for (const struct module *module = modules_first(); !done && module != NULL; module = module->next) {
        if (module->is_ours && module->start != runtime_text_start()) {
            rebind(module, "memcpy", (uintptr_t)memcpy);
            rebind(module, "__memcpy_chk", (uintptr_t)memcpy);
            rebind(module, "memset", (uintptr_t)memset);
            rebind(module, "__memset_chk", (uintptr_t)memset);
            rebind(module, "strlen", (uintptr_t)strlen);
        }
    }
    done = true;
}

static const char *sanitizer_options(void)
{
    static char options[4096];
    text_format(options, sizeof options, "verify_asan_link_order=0:%s", programs_options() ?: "");
    return options;
}

void imports_appease_sanitizer(void)
{
    for (const struct module *module = modules_first(); module != NULL; module = module->next) {
        if (programs_options == NULL && text_contains(module->path, "/libasan.so")) {
            programs_options =
                (options_function *)rebind(module, "__asan_default_options", (uintptr_t)sanitizer_options);
        }
    }
}
