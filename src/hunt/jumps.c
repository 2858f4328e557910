#include "hunt/jumps.h"

#include "symbols/callees.h"
#include "symbols/elf_file.h"
#include "trace/model/system_code.h"

/* Those of the function around `inside` that lead to `target`, or with 0 all of them. */
static void add_exits(const struct code_site *inside, uint64_t target, GPtrArray *jumps)
{
    const struct frame_variables *function = inside != NULL ? code_function_of(inside) : NULL;
    for (uint32_t i = 0; function != NULL && i < function->frame.code->count; i++) {
        const struct code_instruction *instruction = &function->frame.code->instructions[i];
        const struct code_site *site = instruction->leaves ? code_site_at(inside->module, instruction->address) : NULL;
        if (site != NULL && instruction->operation != CODE_RETURN && (target == 0 || instruction->target == target) &&
            !g_ptr_array_find(jumps, site, NULL)) {
            g_ptr_array_add(jumps, (void *)site);
        }
    }
}

/* They are found by the bytes of their displacements. */
static void add_jumps_to(struct code_module *module, uint64_t target, GPtrArray *jumps)
{
    enum { SHORT_JUMP = 0xeb, LONG_JUMP = 0xe9 };
    Elf *elf = module_file_elf(module->file);
    GElf_Phdr segment;
    size_t size = 0;
    const uint8_t *bytes =
        elf_file_segment_at(elf, target, &segment) ? elf_file_bytes_at(elf, segment.p_vaddr, &size) : NULL;
    for (size_t at = 0; bytes != NULL && at + 1 + sizeof(int32_t) <= size; at++) {
        int32_t distance = (int8_t)bytes[at + 1] + 2;
        if (bytes[at] == LONG_JUMP) {
            memcpy(&distance, bytes + at + 1, sizeof distance);
            distance = (int32_t)((uint32_t)distance + 1 + sizeof distance);
        }
        if ((bytes[at] == SHORT_JUMP || bytes[at] == LONG_JUMP) &&
            segment.p_vaddr + at + (uint64_t)distance == target) {
            add_exits(code_site_at(module, segment.p_vaddr + at), target, jumps);
        }
    }
}

/* The C library has its own names for what others import, such as _IO_puts and __strcmp_evex. Without its symbols, the
 * function may be any string routine. */
static bool may_be_imported_as(const struct module_symbol *symbol, const char *import)
{
    return symbol != NULL ? strstr(symbol->name, import) != NULL
                          : g_str_has_prefix(import, "str") || g_str_has_prefix(import, "mem");
}

static void add_jumps_to_import(struct code_module *module, const struct module_symbol *symbol, GPtrArray *jumps)
{
    static const char *const sections[] = {".plt", ".plt.sec", ".plt.got"};
    enum { STUB_ALIGNMENT = 8 };
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
        GElf_Shdr header = {0};
        const bool exists = elf_file_section_named(module_file_elf(module->file), sections[i], &header) != NULL;
        for (uint64_t stub = header.sh_addr; exists && stub < header.sh_addr + header.sh_size; stub += STUB_ALIGNMENT) {
            struct decoded_instruction jump;
            const char *import = instruction_decode_jump(module->file, stub, &jump)
                                     ? callee_of(module->file, module->map, module->imports, &jump).symbol
                                     : "";
            if (import[0] != '\0' && may_be_imported_as(symbol, import)) {
                add_jumps_to(module, stub, jumps);
            }
        }
    }
}

void jumps_find(struct code *code, const struct code_site *entry, const struct code_site *call, GPtrArray *jumps)
{
    const struct code_site *called = code_site_at(call->module, call->operation.target);
    const struct frame_variables *function = called != NULL ? code_function_of(called) : NULL;
    if (function != NULL && function->function.locals != NULL) {
        add_exits(called, 0, jumps);
    }
    if (call->module == entry->module) {
        add_jumps_to(entry->module, entry->operation.address, jumps);
    }
    const GPtrArray *modules = code_modules(code);
    for (guint i = 0; call->operation.target == 0 && i < modules->len; i++) {
        struct code_module *module = modules->pdata[i];
        if (module != entry->module && !module->is_libc && !path_is_in_system_folder(module_file_path(module->file))) {
            add_jumps_to_import(module, code_map_symbol(entry->module->map, entry->operation.address), jumps);
        }
    }
}
