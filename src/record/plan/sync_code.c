#include "record/plan/sync_code.h"

#include "format/plan.h"
#include "format/sync.h"
#include "format/writer.h"
#include "symbols/elf_file.h"
#include "symbols/functions.h"

#include <string.h>

static const struct {
    const char *name;
    enum sync_primitive primitive;
} functions[] = {
#define SYNC_FUNCTION(name, role, primitive) {#name, PRIMITIVE_##primitive},
#include "format/sync_functions.def"
#undef SYNC_FUNCTION
};

static void tell_what_is_unseen(struct trace_header *trace, const struct known_module *module, bool is_libc)
{
    const char *what = NULL;
    GElf_Phdr interpreter;
    if (module_file_has_go(module->file)) {
        what = "its goroutines, channels and locks";
    } else if (module->is_program && !is_libc &&
               !elf_file_segment(module_file_elf(module->file), PT_INTERP, &interpreter) &&
               !module_file_has_symtab(module->file)) {
        what = "its lock functions, since it is static and stripped";
    } else if (function_symbol_named(module->file, "__kmpc_fork_call") != NULL) {
        what = "the teams, barriers and critical sections of code that clang has compiled";
    }
    if (what != NULL) {
        g_autofree char *sentence = g_strdup_printf("In %s, --locks cannot see %s.", module->name, what);
        trace_report(trace, NOTICE_UNSEEN_LOCKS, 0, sentence);
    }
}

void sync_code_find(struct trace_header *trace, const struct known_module *module, GArray *items)
{
    g_autoptr(GHashTable) rows = g_hash_table_new(g_str_hash, g_str_equal);
    /* Elsewhere these names are wrappers, which go on to libc. */
    const bool is_libc = function_symbol_named(module->file, "__libc_start_main") != NULL;
    const bool is_openmp = function_symbol_named(module->file, "GOMP_parallel") != NULL;
    for (size_t row = 0; row < G_N_ELEMENTS(functions); row++) {
        const enum sync_primitive primitive = functions[row].primitive;
        if (primitive == PRIMITIVE_OPENMP ? is_openmp : is_libc || primitive == PRIMITIVE_GUARD) {
            g_hash_table_insert(rows, (char *)functions[row].name, GSIZE_TO_POINTER(row + 1));
        }
    }
    g_autoptr(GHashTable) addresses = g_hash_table_new(NULL, NULL);
    size_t count = 0;
    const struct module_symbol *symbols = module_file_symbols(module->file, &count);
    for (const struct module_symbol *symbol = symbols; symbol != symbols + count; symbol++) {
        const char *name = symbol->name + strspn(symbol->name, "_");
        const size_t number = symbol->type == STT_FUNC ? GPOINTER_TO_SIZE(g_hash_table_lookup(rows, name)) : 0;
        if (number != 0 && g_hash_table_add(addresses, GSIZE_TO_POINTER(symbol->address))) {
            const struct plan_item item = {
                .kind = PLAN_SYNC, .id = (uint32_t)number - 1, .address = symbol->address, .size = symbol->size};
            g_array_append_val(items, item);
        }
    }
    tell_what_is_unseen(trace, module, is_libc);
}
