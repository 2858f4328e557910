#include "record/plan/not_found.h"

#include "record/plan/dotted_name.h"
#include "symbols/debug_server.h"
#include "symbols/functions.h"
#include "symbols/go_names.h"
#include "symbols/linked_libc.h"
#include "symbols/local_listing.h"
#include "symbols/members.h"
#include "symbols/probes.h"
#include "symbols/variables.h"

#include <string.h>

#define PROBES_LISTED 100U

void not_found_hints_init(struct not_found_hints *hints)
{
    *hints = (struct not_found_hints){.probes = g_ptr_array_new_with_free_func(g_free),
                                      .functions = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
}

void not_found_hints_deinit(struct not_found_hints *hints)
{
    g_ptr_array_unref(hints->probes);
    g_hash_table_unref(hints->functions);
    g_free(hints->stripped);
    g_free(hints->without_debug_info);
}

static void gather_probes(struct not_found_hints *hints, struct request *request, const struct known_module *module)
{
    g_autoptr(GPtrArray) problems = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) probes = probes_read(module->file, problems);
    for (guint i = 0; i < probes->len; i++) {
        const struct probe *probe = &g_array_index(probes, struct probe, i);
        g_autofree char *name = g_strconcat(probe->provider, ":", probe->name, NULL);
        suggestions_offer(&request->suggestions, name);
        if (!g_ptr_array_find_with_equal_func(hints->probes, name, g_str_equal, NULL)) {
            g_ptr_array_add(hints->probes, g_steal_pointer(&name));
        }
    }
}

/* Whether it is one of a system library's own, which the user cannot have meant. */
static bool is_private(const struct request *request, const struct known_module *module,
                       const struct module_symbol *symbol, bool is_function)
{
    const bool in_libc = is_function ? linked_libc_has_code(module->file, symbol->address)
                                     : linked_libc_may_have_data(module->file, symbol);
    const bool is_hidden =
        (module->is_system_library && !symbol->dynamic) || (in_libc && !name_is_exported_by_libc(symbol->name));
    return is_hidden && !request_names_module(request, module);
}

static void gather_symbols(struct request *request, const struct known_module *module)
{
    const bool wants_data = request->kind == REQUEST_WATCH;
    const bool has_go = module_file_has_go(module->file);
    size_t count = 0;
    const struct module_symbol *symbols = module_file_symbols(module->file, &count);
    for (const struct module_symbol *symbol = symbols; symbol != symbols + count; symbol++) {
        const bool is_function = symbol->type == STT_FUNC || symbol->type == STT_GNU_IFUNC;
        if (symbol->type == STT_NOTYPE || (has_go && symbol_is_go(symbol)) ||
            is_private(request, module, symbol, is_function)) {
            continue;
        }
        if (is_function != wants_data) {
            g_autofree char *name = is_function ? name_of_function(symbol->name) : name_of_variable(symbol->name);
            g_autofree char *qualified = NULL;
            if (request->spec.qualifiers[0] != NULL && name_pattern_match(&request->pattern, name) != MATCH_NONE) {
                qualified = g_strconcat(symbol->source != NULL ? symbol->source : module->name, ":", name, NULL);
            }
            suggestions_offer_as(&request->suggestions, name, qualified != NULL ? qualified : name);
        } else if (!request->pattern.is_glob && function_symbol_match(&request->pattern, symbol->name) == MATCH_WHOLE) {
            request_note_failure(request, "in %s it is a %s", module->name,
                                 is_function ? "function, not a variable; --call traces its calls, --alloc "
                                               "watches the blocks that it allocates, and FUNCTION::NAME is a local"
                                             : "variable, not a function; -w watches it");
        }
    }
}

static bool is_in_package(const char *name, const char *package)
{
    const char *found = strstr(name, package);
    return found != NULL && (found == name || found[-1] == '/') && found[strlen(package)] == '.';
}

/* True if the request starts with the name of a Go package, and so is not for any of C's symbols. */
static bool gather_go_symbols(struct request *request, const struct known_module *module)
{
    const bool wants_data = request->kind == REQUEST_WATCH;
    g_autofree char *dotted = dotted_name_of(&request->spec);
    const size_t folders = (size_t)(name_last_part(dotted) - dotted);
    g_autofree char *package = g_strndup(dotted, folders + strcspn(dotted + folders, "."));
    size_t count = 0;
    const struct module_symbol *symbols = module_file_symbols(module->file, &count);
    bool has_package = false;
    for (size_t i = 0; i < count && !has_package && dotted[strlen(package)] == '.'; i++) {
        has_package = is_in_package(symbols[i].name, package);
    }
    if (has_package) {
        g_auto(GStrv) parts = g_strsplit(dotted + strlen(package) + 1, ".", -1);
        suggestions_deinit(&request->suggestions);
        suggestions_init(&request->suggestions, wants_data && parts[0] != NULL ? parts[0] : strrchr(dotted, '.') + 1);
    }
    for (const struct module_symbol *symbol = symbols; symbol != symbols + count; symbol++) {
        if (!symbol_is_go(symbol) || go_symbol_is_generated(symbol->name)) {
            continue;
        }
        g_autofree char *name = go_source_name(symbol->name);
        if ((symbol->type == STT_FUNC) != wants_data && is_in_package(name, has_package ? package : "main")) {
            suggestions_offer_as(&request->suggestions, strrchr(name, '.') + 1, name);
        } else if (strcmp(name, dotted) == 0) {
            request_note_failure(request, "in %s it is a %s", module->name,
                                 wants_data ? "function, not a variable" : "variable, not a function; -w watches it");
        }
    }
    if (wants_data && !module_file_has_symtab(module->file)) {
        request_note_failure(request,
                             "%s is stripped, so its variables have no names: %s, or watch an address, as in "
                             "-w 0x5c4a80/8",
                             module->name, debug_info_remedy(module->file));
    } else if (wants_data && has_package && request->suggestions.count == 0) {
        request_note_failure(request,
                             "Go's linker leaves out a variable that nothing uses, and a constant has no "
                             "address; `ichnaea symbols FILE '%s.*'` lists what exists",
                             package);
    }
    return has_package;
}

static bool offer_type(Dwarf_Die *entry, Dwarf_Die *function, void *suggestions)
{
    (void)function;
    const bool is_type = type_has_members(entry) || dwarf_tag(entry) == DW_TAG_typedef;
    const char *name = is_type && !dwarf_hasattr(entry, DW_AT_declaration) ? dwarf_diename(entry) : NULL;
    if (name != NULL) {
        suggestions_offer(suggestions, name);
    }
    return true;
}

static void gather_types(struct request *request, const struct known_module *module)
{
    if (module->is_system_library && !request_names_module(request, module)) {
        return;
    }
    g_autoptr(GPtrArray) variables = variables_find(module->variables, &request->pattern, NULL);
    if (variables->len > 0) {
        request_note_failure(request, "in %s it is a variable, not a type; -w watches it", module->name);
    }
    entries_walk(module_file_dwarf(module->file), WALK_OUTER, offer_type, &request->suggestions);
}

/* The symbols do not have the members of common blocks. */
static void gather_fortran_variables(struct request *request, const struct known_module *module)
{
    struct name_pattern any;
    name_pattern_init(&any, "*");
    g_autoptr(GPtrArray) variables = variables_find(module->variables, &any, NULL);
    for (guint i = 0; i < variables->len; i++) {
        const struct variable *variable = variables->pdata[i];
        if (variable->symbol == NULL) {
            suggestions_offer(&request->suggestions, variable->name);
        }
    }
    name_pattern_deinit(&any);
}

/* For a name such as `serve::totl`. */
static void gather_locals(struct not_found_hints *hints, struct request *request, const struct known_module *module)
{
    const char *name = request->spec.name;
    const size_t scope_length = (size_t)(name_last_part(name) - name);
    if (scope_length <= strlen("::")) {
        return;
    }
    g_autofree char *function = g_strndup(name, scope_length - strlen("::"));
    g_autoptr(GArray) functions = listing_of_functions(module->file, function);
    g_autoptr(GArray) locals = listing_create();
    if (functions->len > 0) {
        listing_add_locals(module->file, function, "*", locals);
    }
    for (guint i = 0; i < locals->len; i++) {
        const char *local = g_array_index(locals, struct listed_symbol, i).spec;
        suggestions_offer(&request->suggestions, local);
        if (strcmp(name_last_part(local), "this") == 0) {
            request_note_failure(request, "if %s is a member, write '%s->%s'", name_last_part(name), local,
                                 name_last_part(name));
        }
    }
    if (locals->len > 0) {
        g_hash_table_insert(hints->functions, request, g_steal_pointer(&function));
    }
}

void not_found_hints_gather(struct not_found_hints *hints, struct request *request, const struct known_module *module)
{
    if (request->kind == REQUEST_PROBE) {
        gather_probes(hints, request, module);
        return;
    }
    if (request->kind == REQUEST_TYPE) {
        gather_types(request, module);
    } else if (request->spec.name != NULL && module_file_has_go(module->file) && gather_go_symbols(request, module)) {
        request->names_go_package = true;
    } else if (request->spec.name != NULL && !request->names_go_package) {
        gather_symbols(request, module);
    }
    if (request->kind == REQUEST_WATCH && !module->is_system_library && module_file_has_fortran(module->file)) {
        gather_fortran_variables(request, module);
    }
    if (request_is_one_variable(request) && module->loaded_at_start && !module->is_system_library) {
        gather_locals(hints, request, module);
    }
    if (module->is_program) {
        g_free(hints->stripped);
        g_free(hints->without_debug_info);
        /* Debug info that cannot be read has had its own message, and -g would not help. */
        const bool lacks = module_file_dwarf(module->file) == NULL && module_file_dwarf_problem(module->file) == NULL;
        hints->remedy = debug_info_remedy(module->file);
        hints->stripped = lacks && !module_file_has_symtab(module->file) ? g_strdup(module->name) : NULL;
        hints->without_debug_info = lacks ? g_strdup(module->name) : NULL;
    }
}

static void explain_probes(const struct not_found_hints *hints, GString *out)
{
    if (hints->probes->len == 0) {
        g_string_append(out, "\n  the program and its libraries have no probes at all, but --call traces any function");
        return;
    }
    g_string_append(out, "\n  the probes that exist are ");
    name_list_append(out, hints->probes, PROBES_LISTED);
}

static void explain_listing(const struct not_found_hints *hints, const struct request *request, GString *out)
{
    const char *function = g_hash_table_lookup(hints->functions, request);
    if (request->kind == REQUEST_ALLOCATOR || request->kind == REQUEST_DEALLOCATOR) {
        g_string_append(out, "\n  if it is a macro, name the function that the macro calls");
    }
    if (function != NULL) {
        g_string_append_printf(out, "\n  `ichnaea symbols --locals '%s' FILE` lists what that function has", function);
    } else if (request->kind == REQUEST_TYPE) {
        g_string_append(out, "\n  `ichnaea symbols --types FILE` lists what exists");
    } else {
        g_string_append_printf(out, "\n  `ichnaea symbols %sFILE` lists what exists",
                               request->kind == REQUEST_WATCH ? "" : "--functions ");
    }
}

void not_found_hints_explain(const struct not_found_hints *hints, const struct request *request, GString *out)
{
    const char *remedy = hints->remedy;
    const struct spec *spec = &request->spec;
    suggestions_append(&request->suggestions, out);
    if (request->failure_reason != NULL) {
        g_string_append_printf(out, "\n  %s", request->failure_reason);
    } else if (request->kind == REQUEST_PROBE) {
        explain_probes(hints, out);
    } else if (hints->stripped != NULL) {
        g_string_append_printf(out,
                               "\n  %s is stripped and has no debug info, so only its exported names are known: %s",
                               hints->stripped, remedy);
    } else if (hints->without_debug_info != NULL) {
        g_string_append_printf(out,
                               "\n  %s has no debug info, which types, locals, lines and inlined functions need: %s",
                               hints->without_debug_info, remedy);
    } else if (spec->line != 0) {
        g_string_append(out, "\n  no code was compiled from a file of that name");
    }
    if (request->kind == REQUEST_WATCH && request->text[0] == '*' && !request->pattern.is_glob &&
        request->suggestions.count > 0 && g_str_has_suffix(request->suggestions.names[0], spec->name)) {
        g_string_append_printf(out, "\n  a leading * follows a pointer; to use it as a wildcard, write '?%s'",
                               request->text);
    }
    if (request->kind != REQUEST_PROBE && request->suggestions.count == 0 && spec->name != NULL) {
        explain_listing(hints, request, out);
    }
}
