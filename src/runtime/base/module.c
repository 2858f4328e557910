#include "runtime/base/module.h"

#include "format/meta.h"
#include "runtime/base/assertions.h"
#include "runtime/base/lock.h"

static struct module *_Atomic modules;

struct module *modules_first(void)
{
    return modules;
}

struct module *module_at(uintptr_t address)
{
    struct module *module = modules;
    while (module != NULL && (address < module->start || address >= module->end)) {
        module = module->next;
    }
    return module;
}

uint64_t module_frame(uintptr_t address)
{
    const struct module *module = module_at(address);
    if (module == NULL || module->meta == NULL || module->meta->id > UINT16_MAX) {
        return FRAME_MAKE(0, address);
    }
    return FRAME_MAKE(module->meta->id, address - module->bias);
}

const Elf64_Phdr *module_segment(const struct module *module, uint32_t type)
{
    for (unsigned i = 0; i < module->segment_count; i++) {
        if (module->segments[i].p_type == type) {
            return &module->segments[i];
        }
    }
    return NULL;
}

bool module_is_static(const struct module *module)
{
    return module->is_program && module_segment(module, PT_INTERP) == NULL;
}

bool module_is_libc_code(uintptr_t address)
{
    const struct module *module = module_at(address);
    return module != NULL && range_holds(module->libc_code, address);
}

bool module_has_code_in_page(uintptr_t page)
{
    const struct module *module = module_at(page);
    bool found = false;
    for (unsigned i = 0; module != NULL && i < module->segment_count; i++) {
        const Elf64_Phdr *segment = &module->segments[i];
        const uintptr_t start = module->bias + segment->p_vaddr;
        /* Where two segments share a page, the later one is mapped over the earlier. */
        if (segment->p_type == PT_LOAD && page >= page_floor(start) && page < start + segment->p_memsz) {
            found = (segment->p_flags & PF_X) != 0;
        }
    }
    return found;
}

void module_append(struct module *module)
{
    ASSERT(runtime_lock_is_held());
    struct module *_Atomic *last = &modules;
    while (*last != NULL) {
        last = &(*last)->next;
    }
    *last = module;
}

void module_remove(struct module *module)
{
    struct module *_Atomic *link = &modules;
    while (*link != module) {
        link = &(*link)->next;
    }
    *link = module->next;
}
