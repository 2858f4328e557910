#include "symbols/pointer_types.h"

#include "base/id_map.h"
#include "symbols/callees.h"
#include "symbols/elf_file.h"
#include "symbols/members.h"
#include "symbols/names.h"
#include "symbols/subobjects.h"
#include "symbols/variable_index.h"
#include "symbols/variable_spans.h"

#include <string.h>

/* How many pointers and sums are followed back to a variable. */
#define MOST_STEPS 6

struct pointer_types {
    struct module_file *file;
    struct code_map *code;
    const GArray *imports;
    struct variable_index *globals;
    Dwarf_CFI *frames;
    struct id_map spans; /* by the address of a function's entry in memory */
};

/* The variables at one instruction. */
struct scope {
    struct pointer_types *types;
    const struct symbolic_state *state;
    uint64_t pc;
    Dwarf_Die function;
    const struct variable_span *first;
    const struct variable_span *end;
};

struct pointer_types *pointer_types_create(struct module_file *file, struct code_map *code, const GArray *imports)
{
    struct pointer_types *types = g_new0(struct pointer_types, 1);
    types->file = file;
    types->code = code;
    types->imports = imports;
    types->globals = variable_index_create(file);
    types->frames = dwarf_getcfi_elf(module_file_elf(file));
    return types;
}

static void free_spans(void *spans)
{
    g_array_unref(spans);
}

void pointer_types_destroy(struct pointer_types *types)
{
    id_map_deinit(&types->spans, free_spans);
    dwarf_cfi_end(types->frames);
    variable_index_destroy(types->globals);
    g_free(types);
}

static struct scope scope_at(struct pointer_types *types, const struct symbolic_state *state, uint64_t pc)
{
    struct scope scope = {.types = types, .state = state, .pc = pc};
    if (code_map_function(types->code, pc, &scope.function)) {
        GArray *spans = id_map_get(&types->spans, (uintptr_t)scope.function.addr);
        if (spans == NULL) {
            spans = variable_spans_read(&scope.function);
            id_map_put(&types->spans, (uintptr_t)scope.function.addr, spans);
        }
        scope.first = (const struct variable_span *)(void *)spans->data;
        scope.end = spans->len != 0 ? scope.first + spans->len : scope.first;
    }
    return scope;
}

/* The variable's value, or its address if it is in memory. False if the span is not in force. */
static bool evaluate(struct scope *scope, const struct variable_span *span, struct symbolic *value)
{
    struct variable_span base = {.base = span->base};
    if (scope->pc < span->start || scope->pc >= span->end ||
        (span->base == SPAN_FRAME_BASE &&
         !variable_spans_frame_base(&scope->function, scope->types->frames, scope->pc, &base))) {
        return false;
    }
    *value = symbolic_plus(symbolic_plus(scope->state->registers[base.base], base.offset), span->offset);
    return true;
}

static bool is_descriptor(Dwarf_Die *type)
{
    return dwarf_tag(type) == DW_TAG_array_type && dwarf_hasattr(type, DW_AT_data_location);
}

/* The bytes of a variable or a member in which a pointer may lie. */
static uint64_t stored_size(struct module_file *file, Dwarf_Die *type)
{
    return is_descriptor(type) ? sizeof(void *) : type_size(file, type, 0);
}

/* A struct's last member reaches as far as it is asked to, since it may be a flexible array. */
static bool enter_member(struct module_file *file, Dwarf_Die *type, uint64_t *offset)
{
    Dwarf_Die owner = *type;
    Dwarf_Die child;
    Dwarf_Die inner;
    const uint64_t wanted = *offset;
    unsigned fitting = 0;
    FOR_EACH_CHILD (child, &owner) {
        uint64_t start = 0;
        if (!entry_is_part(&child) || !entry_member_offset(&child, &start) || start > wanted ||
            !entry_type(&child, &inner) || !entry_peel(&inner, &inner)) {
            continue;
        }
        const uint64_t size = stored_size(file, &inner);
        const bool is_open = dwarf_tag(&inner) == DW_TAG_array_type && size <= sizeof(void *) && !is_descriptor(&inner);
        if (wanted - start + sizeof(void *) <= size || (is_open && fitting == 0)) {
            *type = inner;
            *offset = wanted - start;
            fitting += !is_open;
        }
    }
    return type->addr != owner.addr && (fitting == 1 || (fitting == 0 && dwarf_tag(&owner) != DW_TAG_union_type));
}

/* Finds the pointer at an offset in a type. With `is_indexed`, an array must lie on the way. */
static bool pointee_in(struct module_file *file, Dwarf_Die type, uint64_t offset, bool is_indexed, Dwarf_Die *pointee)
{
    for (int depth = 0; depth < ENTRY_MAX_DEPTH && type_resolve(file, &type, &type); depth++) {
        const int tag = dwarf_tag(&type);
        Dwarf_Die target;
        if (tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type || tag == DW_TAG_rvalue_reference_type) {
            return offset == 0 && !is_indexed && entry_type(&type, pointee) && entry_peel(pointee, &target);
        }
        /* A Fortran array's descriptor starts with the pointer to its elements. */
        if (is_descriptor(&type)) {
            return offset == 0 && !is_indexed && entry_type(&type, pointee);
        }
        if (tag == DW_TAG_array_type) {
            const uint64_t stride = entry_type(&type, &type) ? type_size(file, &type, 0) : 0;
            if (stride < sizeof(void *)) {
                return false;
            }
            offset %= stride;
            is_indexed = false;
        } else if (!type_has_members(&type) || !enter_member(file, &type, &offset)) {
            return false;
        }
    }
    return false;
}

void pointer_types_of_variables(struct pointer_types *types, const struct symbolic_state *state, uint64_t pc,
                                struct symbolic value, pointee_visitor *visit, void *context)
{
    struct scope scope = scope_at(types, state, pc);
    for (const struct variable_span *span = scope.first; span != scope.end; span++) {
        struct symbolic held;
        Dwarf_Die pointee;
        if ((!span->in_memory || span->start == pc) && evaluate(&scope, span, &held) &&
            (!span->in_memory || symbolic_peek(state, held, &held)) && symbolic_equal(held, value) &&
            pointee_in(types->file, span->type, span->piece_offset, false, &pointee)) {
            visit(&pointee, context);
        }
    }
}

bool pointer_types_of_result(struct pointer_types *types, Dwarf_Die *function, Dwarf_Die *pointee)
{
    Dwarf_Die type;
    return entry_type(function, &type) && type_size(types->file, &type, 0) == sizeof(void *) &&
           pointee_in(types->file, type, 0, false, pointee);
}

struct global_search {
    const char *name;
    Dwarf_Die type;
};

static bool skip_other_variables(Dwarf_Die *entry, G_GNUC_UNUSED Dwarf_Die *function, void *context)
{
    struct global_search *search = context;
    const bool may_be =
        dwarf_tag(entry) == DW_TAG_variable && g_strcmp0(dwarf_diename(entry), name_last_part(search->name)) == 0;
    g_autofree char *name = may_be ? entry_qualified_name(entry) : NULL;
    return g_strcmp0(name, search->name) != 0 || !entry_type(entry, &search->type);
}

static bool in_definition(struct pointer_types *types, const struct module_symbol *symbol, uint64_t offset,
                          bool is_indexed, Dwarf_Die *pointee)
{
    g_autofree char *name = name_of_variable(symbol->name);
    const struct definition *definition =
        variable_index_at(types->globals, symbol->address, symbol->type == STT_TLS, name_last_part(name));
    Dwarf_Die type = definition != NULL ? definition->variable : (Dwarf_Die){0};
    return definition != NULL && entry_type(&type, &type) &&
           pointee_in(types->file, type, offset + definition->piece_offset, is_indexed, pointee);
}

/* The function's own unit usually declares a variable, which spares a search of all others. A dot marks a static that
 * is in a function, or that the optimiser has split. */
static bool declared_type(struct scope *scope, const char *symbol, Dwarf_Die *type)
{
    g_autofree char *name = name_of_variable(symbol);
    struct global_search search = {.name = name};
    Dwarf_Die unit;
    const bool is_found = scope->function.cu != NULL && strchr(symbol, '.') == NULL &&
                          dwarf_diecu(&scope->function, &unit, NULL, NULL) != NULL &&
                          !entries_walk_unit(&unit, WALK_OUTER, skip_other_variables, &search);
    *type = search.type;
    return is_found;
}

static bool in_global(struct scope *scope, uint64_t address, bool is_indexed, Dwarf_Die *pointee)
{
    struct pointer_types *types = scope->types;
    const struct module_symbol *symbol = code_map_symbol(types->code, address);
    Dwarf_Die type;
    if (symbol == NULL || symbol->type != STT_OBJECT || scope->function.cu == NULL) {
        return false;
    }
    return declared_type(scope, symbol->name, &type)
               ? pointee_in(types->file, type, address - symbol->address, is_indexed, pointee)
               : in_definition(types, symbol, address - symbol->address, is_indexed, pointee);
}

/* Position-independent code loads an exported variable's address from a slot. */
static bool in_import(struct scope *scope, struct symbolic slot, int64_t offset, bool is_indexed, Dwarf_Die *pointee)
{
    const char *symbol =
        slot.symbol == SYMBOL_CONSTANT ? import_at(scope->types->imports, (uint64_t)slot.offset) : NULL;
    Dwarf_Die type;
    return symbol != NULL && offset >= 0 && declared_type(scope, symbol, &type) &&
           pointee_in(scope->types->file, type, (uint64_t)offset, is_indexed, pointee);
}

/* Only a program's own thread-locals lie at fixed offsets, just below the thread pointer. */
static bool in_thread_local(struct pointer_types *types, int64_t from_pointer, bool is_indexed, Dwarf_Die *pointee)
{
    GElf_Phdr block;
    if (!elf_file_segment(module_file_elf(types->file), PT_TLS, &block)) {
        return false;
    }
    const uint64_t alignment = MAX(block.p_align, 1);
    const uint64_t offset = (block.p_memsz + alignment - 1) / alignment * alignment + (uint64_t)from_pointer;
    size_t count = 0;
    const struct module_symbol *symbol = module_file_symbols(types->file, &count);
    for (; count != 0; count--, symbol++) {
        if (symbol->type == STT_TLS && offset - symbol->address < symbol->size) {
            return in_definition(types, symbol, offset - symbol->address, is_indexed, pointee);
        }
    }
    return false;
}

static bool note_array(const struct subobject *part, void *found)
{
    Dwarf_Die type = part->type;
    *(bool *)found |= entry_peel(&type, &type) && dwarf_tag(&type) == DW_TAG_array_type;
    return !*(bool *)found;
}

/* A pointer to `target` has the symbol of the address, and the offset `start`. An index may be that pointer's, unless
 * the target has an array which it could be for. */
static bool behind_pointer(const struct scope *scope, Dwarf_Die target, struct symbolic address, int64_t start,
                           bool is_indexed, Dwarf_Die *pointee)
{
    struct module_file *file = scope->types->file;
    const struct symbolic *registers = scope->state->registers;
    uint64_t offset = (uint64_t)address.offset - (uint64_t)start;
    const bool is_in_frame =
        address.symbol == registers[CODE_RSP].symbol || address.symbol == registers[CODE_RBP].symbol;
    bool has_array = false;
    if (type_is_scalar(&target) && !is_in_frame) {
        offset %= sizeof(void *);
    } else if (is_indexed) {
        subobjects_visit(NULL, (struct subobject){.type = target, .count = 1, .home.file = file}, 0, note_array,
                         &has_array);
    }
    return (int64_t)offset >= 0 && pointee_in(file, target, offset, has_array, pointee);
}

static bool in_variable(struct scope *scope, struct symbolic address, bool is_indexed, Dwarf_Die *pointee)
{
    struct module_file *file = scope->types->file;
    for (const struct variable_span *span = scope->first; span != scope->end; span++) {
        struct symbolic value;
        if (!evaluate(scope, span, &value) || value.symbol != address.symbol) {
            continue;
        }
        Dwarf_Die type = span->type;
        const uint64_t offset = (uint64_t)address.offset - (uint64_t)value.offset;
        if (span->in_memory ? offset < (span->piece_size != 0 ? span->piece_size : stored_size(file, &type)) &&
                                  pointee_in(file, type, span->piece_offset + offset, is_indexed, pointee)
                            : pointee_in(file, type, span->piece_offset, false, &type) &&
                                  behind_pointer(scope, type, address, value.offset, is_indexed, pointee)) {
            return true;
        }
    }
    return false;
}

static bool in_memory(struct scope *scope, struct symbolic address, bool is_indexed, int steps, Dwarf_Die *pointee)
{
    const struct symbolic_state *state = scope->state;
    if (address.symbol == SYMBOL_CONSTANT) {
        return in_global(scope, (uint64_t)address.offset, is_indexed, pointee);
    }
    if (address.symbol == SYMBOL_THREAD) {
        return in_thread_local(scope->types, address.offset, is_indexed, pointee);
    }
    if (steps == MOST_STEPS || in_variable(scope, address, is_indexed, pointee)) {
        return steps != MOST_STEPS;
    }
    Dwarf_Die target;
    for (uint32_t i = 0; i < state->word_count; i++) {
        if (state->words[i].value.symbol != address.symbol || state->words[i].address.symbol == address.symbol) {
            continue;
        }
        if (in_import(scope, state->words[i].address, address.offset, is_indexed, pointee) ||
            (in_memory(scope, state->words[i].address, false, steps + 1, &target) &&
             behind_pointer(scope, target, address, state->words[i].value.offset, is_indexed, pointee))) {
            return true;
        }
    }
    const struct symbol_source source = g_array_index(state->sources, struct symbol_source, address.symbol);
    if (source.kind == SOURCE_SUM) {
        return in_memory(scope, symbolic_plus(source.left, address.offset), true, steps + 1, pointee) ||
               in_memory(scope, symbolic_plus(source.right, address.offset), true, steps + 1, pointee);
    }
    return source.kind == SOURCE_RESULT && source.left.symbol == SYMBOL_CONSTANT &&
           code_map_function(scope->types->code, (uint64_t)source.left.offset, &target) &&
           pointer_types_of_result(scope->types, &target, &target) &&
           behind_pointer(scope, target, address, 0, is_indexed, pointee);
}

bool pointer_types_in_memory(struct pointer_types *types, const struct symbolic_state *state, uint64_t pc,
                             struct symbolic address, Dwarf_Die *pointee)
{
    struct scope scope = scope_at(types, state, pc);
    return in_memory(&scope, address, false, 0, pointee);
}
