#include "symbols/callees.h"

#include "symbols/entries.h"
#include "symbols/linkage.h"
#include "symbols/names.h"

#include <libiberty/demangle.h>
#include <string.h>

/* The address that a branch goes to, or takes its target from. */
static uint64_t operand_address(const struct decoded_instruction *branch, ZydisOperandType type)
{
    ZyanU64 address = 0;
    return branch->operands[0].type == type &&
                   ZYAN_SUCCESS(ZydisCalcAbsoluteAddress(&branch->info, branch->operands, branch->address, &address))
               ? address
               : 0;
}

const char *import_at(const GArray *imports, uint64_t slot)
{
    for (guint i = 0; slot != 0 && i < imports->len; i++) {
        if (g_array_index(imports, struct import, i).address == slot) {
            return g_array_index(imports, struct import, i).name;
        }
    }
    return NULL;
}

struct callee callee_of(struct module_file *file, struct code_map *code, const GArray *imports,
                        const struct decoded_instruction *branch)
{
    const uint64_t target = operand_address(branch, ZYDIS_OPERAND_TYPE_IMMEDIATE);
    uint64_t slot = operand_address(branch, ZYDIS_OPERAND_TYPE_MEMORY);
    struct decoded_instruction stub;
    if (target != 0 && instruction_decode_jump(file, target, &stub)) {
        slot = operand_address(&stub, ZYDIS_OPERAND_TYPE_MEMORY);
    }
    const char *imported = import_at(imports, slot);
    if (imported != NULL) {
        return (struct callee){imported, 0};
    }
    const struct module_symbol *symbol = target != 0 ? code_map_symbol(code, target) : NULL;
    return (struct callee){symbol != NULL && symbol->address == target ? symbol->name : "", target};
}

bool callee_returns_first_argument(struct callee callee)
{
    static const char *const names[] = {
        "memset",       "memcpy",        "memmove",       "strcpy",       "strncpy", "__memset_chk",
        "__memcpy_chk", "__memmove_chk", "__strncpy_chk", "__strcpy_chk", NULL};
    return g_strv_contains(names, callee.symbol);
}

bool callee_never_returns(struct code_map *code, struct callee callee)
{
    static const char *const names[] = {"abort",          "exit",        "_exit",         "err",
                                        "errx",           "longjmp",     "_longjmp",      "__longjmp_chk",
                                        "__assert_fail",  "__cxa_throw", "__cxa_rethrow", "__stack_chk_fail",
                                        "_Unwind_Resume", NULL};
    Dwarf_Die function;
    return g_strv_contains(names, callee.symbol) || strstr(callee.symbol, "__throw_") != NULL ||
           (callee.address != 0 && code_map_function(code, callee.address, &function) &&
            dwarf_hasattr_integrate(&function, DW_AT_noreturn));
}

bool symbol_copies_string(const char *symbol)
{
    static const char *const names[] = {"strdup", "strndup", "wcsdup", NULL};
    return g_strv_contains(names, symbol + strspn(symbol, "_"));
}

char *symbol_class_name(const char *symbol)
{
    static const char table[] = "vtable for ";
    if (g_str_has_prefix(symbol, "_ZTV")) {
        g_autofree char *name = name_of_variable(symbol);
        return g_str_has_prefix(name, table) ? g_strdup(name + strlen(table)) : NULL;
    }
    if (!g_str_has_prefix(symbol, "_ZN") || is_gnu_v3_mangled_ctor(symbol) == 0) {
        return NULL;
    }
    g_autofree char *name = name_of_function(symbol);
    const char *last = name_last_part(name);
    return last != name ? g_strndup(name, (size_t)(last - name) - strlen("::")) : NULL;
}

unsigned code_count_calls(struct module_file *file, uint64_t start, uint64_t end, bool with_jumps)
{
    unsigned calls = 0;
    struct decoded_instruction instruction;
    for (uint64_t at = start; at < end && instruction_decode_at(file, at, &instruction);
         at = instruction_end(&instruction)) {
        const ZydisInstructionCategory category = instruction.info.meta.category;
        const bool jumps = category == ZYDIS_CATEGORY_UNCOND_BR || category == ZYDIS_CATEGORY_COND_BR;
        calls +=
            category == ZYDIS_CATEGORY_CALL ||
            (with_jumps && jumps && operand_address(&instruction, ZYDIS_OPERAND_TYPE_IMMEDIATE) - start >= end - start);
    }
    return calls;
}

bool function_constructs(Dwarf_Die *function, Dwarf_Die *class)
{
    Dwarf_Die declaration = *function;
    Dwarf_Attribute link;
    while (dwarf_attr(&declaration, DW_AT_abstract_origin, &link) != NULL &&
           dwarf_formref_die(&link, &declaration) != NULL && declaration.addr != function->addr) {
    }
    const char *name = dwarf_diename(function);
    Dwarf_Die parameter;
    FOR_EACH_CHILD (parameter, &declaration) {
        if (dwarf_tag(&parameter) != DW_TAG_formal_parameter) {
            continue;
        }
        if (name == NULL || !dwarf_hasattr_integrate(&parameter, DW_AT_artificial) || !entry_type(&parameter, class) ||
            !entry_peel(class, class) || !entry_type(class, class) || !entry_peel(class, class)) {
            return false;
        }
        const char *own = dwarf_diename(class);
        const size_t length = strcspn(name, "<");
        return own != NULL && strcspn(own, "<") == length && strncmp(own, name, length) == 0;
    }
    return false;
}

bool function_makes_one_call(struct module_file *file, Dwarf_Die *function)
{
    unsigned calls = 0;
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(function, next, &base, &start, &end)) > 0;) {
        calls += code_count_calls(file, start, end, false);
    }
    return calls == 1;
}

bool function_returns_void_pointer(Dwarf_Die *function)
{
    Dwarf_Die type;
    return entry_type(function, &type) && entry_peel(&type, &type) && dwarf_tag(&type) == DW_TAG_pointer_type &&
           !(entry_type(&type, &type) && entry_peel(&type, &type));
}
