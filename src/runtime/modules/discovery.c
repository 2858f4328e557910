#include "runtime/modules/discovery.h"

#include "runtime/arch/sys.h"
#include "runtime/base/maps.h"
#include "runtime/base/memory.h"
#include "runtime/base/runtime.h"
#include "runtime/base/text.h"
#include "runtime/guard/program_memory.h"
#include "runtime/modules/notes.h"
#include "runtime/modules/symbols.h"

#include <limits.h>
#include <link.h>

LARGE_STATIC struct injection modules_injection;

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
    module->frame_index.header = frames != NULL ? bias + frames->p_vaddr : 0;
    module->is_linker = PROGRAM_VALUE(_r_debug.r_ldbase) - module->start < module->end - module->start;
    module->is_ours = module->start == runtime_text_start() || text_contains(path, "/libZydis.") ||
                      text_contains(path, "/libZycore.");
    module->is_annotated = notes_are_annotated(module);
    module->is_go = notes_are_of_go(module);
    const Elf64_Phdr *stack = module_segment(module, PT_GNU_STACK);
    if (stack != NULL && (stack->p_flags & PF_X) != 0) {
        maps_note_code(0, USER_ADDRESS_END);
    }
    if (module->start == runtime_text_start() && runtime.library_path == NULL) {
        runtime.library_path = path;
    }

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

static struct module *add_program(uintptr_t bias, const Elf64_Phdr *segments, unsigned count, bool is_kernels,
                                  const Elf64_auxv_t *auxv)
{
    char path[PATH_MAX] = "";
    if (!is_kernels || SYS(readlink, "/proc/self/exe", path, sizeof path - 1) <= 0) {
        program_read_string(path, auxv_value(auxv, AT_EXECFN), sizeof path);
    }
    struct module *module = segments != NULL ? add(bias, segments, count, path) : NULL;
    if (module != NULL) {
        module->is_program = true;
    }
    return module;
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
        report(GAP_NO_PLAN, "The headers of %s could not be read, so nothing in it was watched.", path);
    }
}

/* Adds those of the list that are not known yet. */
static void add_list(const struct link_map *first, const Elf64_auxv_t *auxv)
{
    for (const struct link_map *place = first; place != NULL; place = PROGRAM_VALUE(place->l_next)) {
        const struct link_map entry = PROGRAM_VALUE(*place);
        if (entry.l_ld != NULL && module_at((uintptr_t)entry.l_ld) == NULL) {
            add_listed(&entry, auxv);
        }
    }
}

static void discover_by_glibc(const Elf64_auxv_t *auxv)
{
    const struct link_map *first = PROGRAM_VALUE(_r_debug.r_map);
    if (first == NULL) {
        return;
    }
    /* Run as `ld.so PROGRAM`, the kernel knows only the linker, which has put the program's headers and name in the
     * auxiliary vector. */
    const unsigned count = (unsigned)auxv_value(auxv, AT_PHNUM);
    add_program(PROGRAM_VALUE(first->l_addr), copy_segments(auxv_value(auxv, AT_PHDR), count), count,
                auxv_value(auxv, AT_BASE) != 0, auxv);
    add_list(PROGRAM_VALUE(first->l_next), auxv);
}

static void add_interpreter(const struct module *program, uintptr_t start)
{
    const Elf64_Phdr *name = module_segment(program, PT_INTERP);
    char path[PATH_MAX];
    struct module *linker =
        name != NULL ? module_add_library(start, program_read_string(path, program->bias + name->p_vaddr, sizeof path))
                     : NULL;
    if (linker != NULL) {
        linker->is_linker = true;
    }
}

/* A linker that has already run, as in a process that is attached, has left its list for debuggers. Where musl's is
 * itself the program, only its variable leads there. */
static void add_libraries_of(const struct module *program, const Elf64_auxv_t *auxv)
{
    uint64_t address = dynamic_number(program, DT_DEBUG);
    const uintptr_t variable = address == 0 ? symbol_in(program, MUSL_DEBUG_SYMBOL) : 0;
    if (variable != 0 && program_load(variable, &address) && module_at(address) != program) {
        return;
    }
    if (address != 0) {
        add_list(PROGRAM_VALUE(((const struct r_debug *)address)->r_map), auxv);
    }
}

static void discover_by_injection(const struct injection *injection, const Elf64_auxv_t *auxv)
{
    const struct module *program =
        add_program(injection->program_bias, injection->segments, (unsigned)injection->segment_count, true, auxv);
    const uintptr_t vdso = auxv_value(auxv, AT_SYSINFO_EHDR);
    if (program != NULL) {
        add_interpreter(program, auxv_value(auxv, AT_BASE));
    }
    if (vdso != 0) {
        module_add_library(vdso, "[vdso]");
    }
    if (program != NULL) {
        add_libraries_of(program, auxv);
    }
    module_add_library(runtime_text_start(), runtime.library_path);
    module_add_library(injection->decoder, injection->decoder_path);
}

void modules_discover(const Elf64_auxv_t *auxv)
{
    if (modules_injection.decoder != 0) {
        discover_by_injection(&modules_injection, auxv);
    } else {
        discover_by_glibc(auxv);
    }
}
