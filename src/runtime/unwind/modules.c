#include "runtime/unwind/modules.h"

#include "runtime/core/maps.h"
#include "runtime/core/runtime.h"
#include "runtime/core/safe_memory.h"
#include "runtime/core/text.h"
#include "runtime/unwind/notes.h"

#include <limits.h>
#include <link.h>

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

static const char *absolute_copy(const char *path)
{
    char directory[PATH_MAX] = "";
    const bool relative = path[0] != '/' && path[0] != '[' && SYS(getcwd, directory, sizeof directory) > 0;
    const size_t size = strlen(directory) + strlen(path) + 2;
    char *copy = memory_take(size);
    if (copy != NULL) {
        text_format(copy, size, "%s%s%s", directory, relative ? "/" : "", path);
    }
    return copy;
}

static struct module *add(uintptr_t bias, const Elf64_Phdr *segments, unsigned count, const char *path)
{
    struct module *module = memory_take(sizeof *module);
    path = absolute_copy(path);
    if (module == NULL || path == NULL) {
        return NULL;
    }
    *module =
        (struct module){.start = UINTPTR_MAX, .bias = bias, .segments = segments, .segment_count = count, .path = path};
    for (unsigned i = 0; i < count; i++) {
        if (segments[i].p_type == PT_LOAD) {
            module->start = min_u64(module->start, page_floor(bias + segments[i].p_vaddr));
            module->end = max_u64(module->end, page_ceil(bias + segments[i].p_vaddr + segments[i].p_memsz));
        }
    }
    const Elf64_Phdr *frames = module_segment(module, PT_GNU_EH_FRAME);
    module->frame_index = frames != NULL ? bias + frames->p_vaddr : 0;
    module->is_linker = _r_debug.r_ldbase >= module->start && _r_debug.r_ldbase < module->end;
    module->is_ours = module->start == runtime_text_start() || text_contains(path, "/libZydis.") ||
                      text_contains(path, "/libZycore.");
    module->is_annotated = notes_are_annotated(module);
    const Elf64_Phdr *stack = module_segment(module, PT_GNU_STACK);
    if (stack != NULL && (stack->p_flags & PF_X) != 0) {
        maps_note_code(0, USER_ADDRESS_END);
    }
    if (module->start == runtime_text_start()) {
        runtime.library_path = path;
    }
    cancel_helpers_find(module);

    struct module *_Atomic *last = &modules;
    while (*last != NULL) {
        last = &(*last)->next;
    }
    *last = module;
    return module;
}

struct module *module_add_library(uintptr_t start, const char *path)
{
    Elf64_Ehdr header;
    if (safe_read(&header, start, sizeof header) != sizeof header || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
        header.e_phentsize != sizeof(Elf64_Phdr)) {
        return NULL;
    }
    /* A copy, since tools that edit ELF files may leave the table outside the first segment. */
    const size_t size = header.e_phnum * sizeof(Elf64_Phdr);
    Elf64_Phdr *segments = memory_take(size);
    if (segments == NULL || safe_read(segments, start + header.e_phoff, size) != size) {
        return NULL;
    }
    for (unsigned i = 0; i < header.e_phnum; i++) {
        if (segments[i].p_type == PT_LOAD) {
            return add(start - page_floor(segments[i].p_vaddr), segments, header.e_phnum, path);
        }
    }
    return NULL;
}

uint64_t auxv_value(const Elf64_auxv_t *auxv, uint64_t type)
{
    while (auxv->a_type != AT_NULL && auxv->a_type != type) {
        auxv++;
    }
    return auxv->a_un.a_val;
}

static void add_program(const struct link_map *entry, const Elf64_auxv_t *auxv)
{
    /* Run as `ld.so PROGRAM`, the kernel knows only the linker, which has put the program's name in the vector. */
    char path[PATH_MAX] = "";
    const bool named = auxv_value(auxv, AT_BASE) != 0 && SYS(readlink, "/proc/self/exe", path, sizeof path - 1) > 0;
    struct module *module =
        add(entry->l_addr, (const Elf64_Phdr *)auxv_value(auxv, AT_PHDR), (unsigned)auxv_value(auxv, AT_PHNUM),
            named ? path : (const char *)auxv_value(auxv, AT_EXECFN) ?: "");
    if (module != NULL) {
        module->is_program = true;
    }
}

static void add_listed(const struct link_map *entry, const Elf64_auxv_t *auxv)
{
    const uintptr_t vdso = auxv_value(auxv, AT_SYSINFO_EHDR);
    if (vdso != 0 && entry->l_addr == vdso) {
        module_add_library(vdso, "[vdso]");
        return;
    }
    if (module_add_library(entry->l_addr, entry->l_name) != NULL) {
        return;
    }
    /* Linked for an address other than 0: find the mapping of its file's first page. */
    struct mapping mapping = {.start = (uintptr_t)entry->l_ld + 1};
    while (maps_find(mapping.start - 1, &mapping) && mapping.file_offset != 0) {
    }
    if (module_add_library(mapping.start, entry->l_name) == NULL) {
        report(GAP_NO_PLAN, "The headers of %s could not be read, so nothing there was armed.", entry->l_name);
    }
}

void modules_discover(const Elf64_auxv_t *auxv)
{
    for (const struct link_map *entry = _r_debug.r_map; entry != NULL; entry = entry->l_next) {
        if (module_at((uintptr_t)entry->l_ld) != NULL) {
            continue;
        }
        if (entry == _r_debug.r_map) {
            add_program(entry, auxv);
        } else {
            add_listed(entry, auxv);
        }
    }
}

void module_remove(struct module *module)
{
    struct module *_Atomic *link = &modules;
    while (*link != module) {
        link = &(*link)->next;
    }
    *link = module->next;
}
