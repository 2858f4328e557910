#include "runtime/modules/discovery.h"

#include "runtime/arch/sys.h"
#include "runtime/base/maps.h"
#include "runtime/base/memory.h"
#include "runtime/base/runtime.h"
#include "runtime/base/text.h"
#include "runtime/guard/program_memory.h"
#include "runtime/modules/cancellation.h"
#include "runtime/modules/notes.h"

#include <limits.h>
#include <link.h>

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
    module->is_linker = PROGRAM_VALUE(_r_debug.r_ldbase) - module->start < module->end - module->start;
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

    module_append(module);
    return module;
}

/* Tools that edit ELF files may leave the table outside the first segment, and the program may guard it. */
static Elf64_Phdr *copy_segments(uintptr_t table, unsigned count)
{
    const size_t size = count * sizeof(Elf64_Phdr);
    Elf64_Phdr *segments = memory_take(size);
    return segments != NULL && program_read(segments, table, size) == size ? segments : NULL;
}

struct module *module_add_library(uintptr_t start, const char *path)
{
    Elf64_Ehdr header;
    if (program_read(&header, start, sizeof header) != sizeof header || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
        header.e_phentsize != sizeof(Elf64_Phdr)) {
        return NULL;
    }
    const Elf64_Phdr *segments = copy_segments(start + header.e_phoff, header.e_phnum);
    for (unsigned i = 0; segments != NULL && i < header.e_phnum; i++) {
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
    /* Run as `ld.so PROGRAM`, the kernel knows only the linker, which has put the program's name in the auxiliary
     * vector. */
    char path[PATH_MAX] = "";
    const bool named = auxv_value(auxv, AT_BASE) != 0 && SYS(readlink, "/proc/self/exe", path, sizeof path - 1) > 0;
    if (!named) {
        program_read_string(path, auxv_value(auxv, AT_EXECFN), sizeof path);
    }
    const unsigned count = (unsigned)auxv_value(auxv, AT_PHNUM);
    const Elf64_Phdr *segments = copy_segments(auxv_value(auxv, AT_PHDR), count);
    struct module *module = segments != NULL ? add(entry->l_addr, segments, count, path) : NULL;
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
    char path[PATH_MAX];
    program_read_string(path, (uintptr_t)entry->l_name, sizeof path);
    if (module_add_library(entry->l_addr, path) != NULL) {
        return;
    }
    /* Linked for an address other than 0: find the mapping of its file's first page. */
    struct mapping mapping = {.start = (uintptr_t)entry->l_ld + 1};
    while (maps_find(mapping.start - 1, &mapping) && mapping.file_offset != 0) {
    }
    if (module_add_library(mapping.start, path) == NULL) {
        report(GAP_NO_PLAN, "The headers of %s could not be read, so nothing there was armed.", path);
    }
}

void modules_discover(const Elf64_auxv_t *auxv)
{
    const struct link_map *first = PROGRAM_VALUE(_r_debug.r_map);
    for (const struct link_map *place = first; place != NULL; place = PROGRAM_VALUE(place->l_next)) {
        const struct link_map entry = PROGRAM_VALUE(*place);
        if (module_at((uintptr_t)entry.l_ld) != NULL) {
            continue;
        }
        if (place == first) {
            add_program(&entry, auxv);
        } else {
            add_listed(&entry, auxv);
        }
    }
}
