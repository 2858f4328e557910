#include "symbols/call_site.h"

#include "symbols/machine_code.h"
#include "symbols/members.h"

#include <string.h>

#define LEAD_IN 32U

const uint8_t argument_registers[ARGUMENT_REGISTERS] = {CODE_RDI, 6, 2, 1, 8, 9};

/* The position of a wrapper's size: its only parameter that is a whole word and no pointer. Else -1. */
static int size_parameter(Dwarf_Die *function)
{
    int found = -1;
    int position = 0;
    Dwarf_Die parameter;
    FOR_EACH_CHILD (parameter, function) {
        Dwarf_Die type;
        if (dwarf_tag(&parameter) != DW_TAG_formal_parameter) {
            continue;
        }
        if (position == ARGUMENT_REGISTERS || !entry_type(&parameter, &type) || !entry_peel(&type, &type) ||
            !type_is_scalar(&type)) {
            return -1;
        }
        if (dwarf_tag(&type) == DW_TAG_base_type && dwarf_bytesize(&type) == sizeof(size_t)) {
            if (found >= 0) {
                return -1;
            }
            found = position;
        }
        position++;
    }
    return found;
}

static struct size_form requested_size(struct code_map *code, struct callee callee, const struct size_forms *forms)
{
    const struct size_form first = forms->registers[argument_registers[0]];
    if (strcmp(callee.symbol, "malloc") == 0 || g_str_has_prefix(callee.symbol, "_Znwm")) {
        return first;
    }
    if (strcmp(callee.symbol, "calloc") == 0) {
        return size_form_product(first, forms->registers[argument_registers[1]]);
    }
    /* An array grows by adding an element's size to its own. A dot marks a clone, which may have other parameters. */
    Dwarf_Die function;
    const int position =
        callee.address != 0 && strstr(callee.symbol, "realloc") == NULL && strchr(callee.symbol, '.') == NULL &&
                code_map_function(code, callee.address, &function) && function_returns_void_pointer(&function)
            ? size_parameter(&function)
            : -1;
    return position >= 0 ? forms->registers[argument_registers[position]] : SIZE_FORM_UNKNOWN;
}

bool call_site_read(struct module_file *file, struct code_map *code, const GArray *imports, uint64_t return_address,
                    struct symbolic_state *state, struct call_site *site)
{
    struct decoded_instruction *call = &site->call;
    struct code_range function;
    uint64_t recent[LEAD_IN] = {0};
    size_t count = 0;
    if (!machine_code_function_at(file, return_address - 1, &function)) {
        return false;
    }
    uint64_t at = site->function = function.start;
    for (; instruction_decode_at(file, at, call) && instruction_end(call) < return_address;
         at = instruction_end(call)) {
        recent[count++ % LEAD_IN] = at;
        const ZydisInstructionCategory category = call->info.meta.category;
        count = category == ZYDIS_CATEGORY_UNCOND_BR || category == ZYDIS_CATEGORY_RET ? 0 : count;
    }
    const bool starts_at_entry = (count != 0 ? recent[0] : at) == function.start;
    for (unsigned i = 0; i < ARGUMENT_REGISTERS; i++) {
        site->arguments[i] = starts_at_entry ? state->registers[argument_registers[i]]
                                             : symbolic_new(state, (struct symbol_source){.kind = SOURCE_UNKNOWN});
    }
    struct size_forms forms;
    size_forms_init(&forms);
    for (size_t i = count - MIN(count, LEAD_IN); i < count; i++) {
        instruction_decode_at(file, recent[i % LEAD_IN], call);
        size_forms_step(&forms, call);
        if (call->info.meta.category == ZYDIS_CATEGORY_CALL) {
            const struct symbol_source source = {.kind = SOURCE_RESULT, .left = symbolic_operand(state, call, 0)};
            symbolic_call(state, symbolic_new(state, source));
        } else {
            symbolic_step(state, call);
        }
    }
    if (!instruction_decode_at(file, at, call) || instruction_end(call) != return_address ||
        call->info.meta.category != ZYDIS_CATEGORY_CALL) {
        return false;
    }
    site->callee = callee_of(file, code, imports, call);
    site->size = requested_size(code, site->callee, &forms);
    return true;
}
