#include "symbols/locals.h"

#include "symbols/functions.h"

#include <string.h>

GArray *scope_ranges(Dwarf_Die *scope)
{
    GArray *ranges = g_array_new(FALSE, FALSE, sizeof(struct code_range));
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(scope, next, &base, &start, &end)) > 0;) {
        /* The linker gives the code that it has discarded the address 0 or 1. */
        if (start > 1 && end > start) {
            g_array_append_val(ranges, ((struct code_range){start, end - start}));
        }
    }
    return ranges;
}

static bool has_code(Dwarf_Die *scope)
{
    if (!dwarf_hasattr(scope, DW_AT_low_pc) && !dwarf_hasattr(scope, DW_AT_ranges)) {
        return false;
    }
    g_autoptr(GArray) ranges = scope_ranges(scope);
    return ranges->len != 0;
}

static bool is_static(Dwarf_Die *variable)
{
    Dwarf_Attribute attribute;
    Dwarf_Op *operations = NULL;
    size_t count = 0;
    if (dwarf_hasattr_integrate(variable, DW_AT_declaration) || dwarf_hasattr_integrate(variable, DW_AT_external)) {
        return true;
    }
    if (dwarf_getlocation(dwarf_attr_integrate(variable, DW_AT_location, &attribute), &operations, &count) != 0 ||
        count == 0) {
        return false;
    }
    const uint8_t first = operations[0].atom;
    const uint8_t last = operations[count - 1].atom;
    return last == DW_OP_form_tls_address || last == DW_OP_GNU_push_tls_address ||
           (last != DW_OP_stack_value &&
            (first == DW_OP_addr || first == DW_OP_addrx || first == DW_OP_GNU_addr_index));
}

static uint64_t position_of(Dwarf_Die *entry, unsigned line_attribute, unsigned column_attribute)
{
    uint64_t line = 0;
    uint64_t column = 0;
    entry_number(entry, line_attribute, &line);
    entry_number(entry, column_attribute, &column);
    return line << 32 | column;
}

struct gathering {
    const char *name; /* or NULL for all */
    GArray *locals;
};

/* `around` has all that the variables of `parent` share. */
static void gather(const struct gathering *gathering, Dwarf_Die *parent, const struct local *around, unsigned calls,
                   unsigned depth)
{
    const unsigned place = MIN(calls, LOCAL_ORDER_DEPTH - 1);
    Dwarf_Die child;
    FOR_EACH_CHILD (child, parent) {
        const int tag = dwarf_tag(&child);
        if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter) {
            const char *name = dwarf_diename(&child);
            if ((gathering->name == NULL || (name != NULL && g_ascii_strcasecmp(name, gathering->name) == 0)) &&
                !is_static(&child)) {
                struct local local = *around;
                local.variable = child;
                local.name = name != NULL ? name : "";
                local.is_argument = tag == DW_TAG_formal_parameter;
                local.order[place] = position_of(&child, DW_AT_decl_line, DW_AT_decl_column);
                g_array_append_val(gathering->locals, local);
            }
        } else if (depth < ENTRY_MAX_DEPTH * 4 &&
                   (tag == DW_TAG_lexical_block || tag == DW_TAG_GNU_formal_parameter_pack ||
                    (tag == DW_TAG_inlined_subroutine && has_code(&child)))) {
            struct local inner = *around;
            const bool is_call = tag == DW_TAG_inlined_subroutine;
            inner.scope = is_call || has_code(&child) ? child : inner.scope;
            inner.is_in_empty_block = inner.scope.addr != child.addr;
            if (is_call) {
                inner.owner = child;
                inner.order[place] = position_of(&child, DW_AT_call_line, DW_AT_call_column);
            }
            gather(gathering, &child, &inner, calls + is_call, depth + 1);
        }
    }
}

static Dwarf_Die origin_of(const struct local *local)
{
    Dwarf_Die origin = local->variable;
    Dwarf_Attribute link;
    dwarf_formref_die(dwarf_attr(&origin, DW_AT_abstract_origin, &link), &origin);
    return origin;
}

/* In constructors and destructors, gcc lists a variable a second time, without a location. */
static bool is_repeated(const GArray *locals, const struct local *local)
{
    Dwarf_Die variable = local->variable;
    if (!local->is_in_empty_block || dwarf_hasattr(&variable, DW_AT_location)) {
        return false;
    }
    for (guint i = 0; i < locals->len; i++) {
        const struct local *other = &g_array_index(locals, struct local, i);
        if (other != local && other->owner.addr == local->owner.addr &&
            origin_of(other).addr == origin_of(local).addr) {
            return true;
        }
    }
    return false;
}

static GArray *gather_named(Dwarf_Die *function, const char *name)
{
    const struct gathering gathering = {name, g_array_new(FALSE, FALSE, sizeof(struct local))};
    gather(&gathering, function, &(struct local){.scope = *function, .owner = *function}, 0, 0);
    for (guint i = gathering.locals->len; i-- > 0;) {
        if (is_repeated(gathering.locals, &g_array_index(gathering.locals, struct local, i))) {
            g_array_remove_index(gathering.locals, i);
        }
    }
    return gathering.locals;
}

GArray *locals_of(Dwarf_Die *function)
{
    return gather_named(function, NULL);
}

struct walk {
    const char *name;
    function_locals_visitor *visit;
    void *context;
};

static bool visit_entry(Dwarf_Die *entry, Dwarf_Die *around, void *context)
{
    (void)around;
    const struct walk *walk = context;
    if (dwarf_tag(entry) != DW_TAG_subprogram || !has_code(entry) || entry_language(entry) == DW_LANG_Go) {
        return true;
    }
    g_autoptr(GArray) named = gather_named(entry, walk->name);
    if (walk->name != NULL && named->len == 0) {
        return true;
    }
    g_autoptr(GArray) all = walk->name != NULL ? locals_of(entry) : g_array_ref(named);
    return walk->visit(&(struct function_locals){*entry, all}, walk->context);
}

void locals_walk(struct module_file *file, const char *name, function_locals_visitor *visit, void *context)
{
    entries_walk(module_file_dwarf(file), WALK_ALL, visit_entry, &(struct walk){name, visit, context});
}

char *local_qualified_name(const struct local *local)
{
    Dwarf_Die owner = local->owner;
    const char *symbol = local_is_fortran(local) ? NULL : entry_linkage_name(&owner);
    g_autofree char *function = symbol != NULL ? name_of_function(symbol) : entry_qualified_name(&owner);
    return g_strconcat(function != NULL ? function : "?", "::", local->name, NULL);
}

/* Cuts the last part off the name of a lambda or a closure. False if it is none. */
static bool cut_closure(char *name)
{
    const char *last = name_last_part(name);
    if (last == name || (last[0] != '{' && !g_str_has_prefix(last, "$_") && !g_str_has_prefix(last, "operator()"))) {
        return false;
    }
    name[(size_t)(last - name) - strlen("::")] = '\0';
    return true;
}

bool local_is_in_closure_of(const struct local *local, const struct name_pattern *function)
{
    Dwarf_Die owner = local->owner;
    g_autofree char *name = entry_qualified_name(&owner);
    while (name != NULL && cut_closure(name)) {
        if (name_pattern_match(function, name) != MATCH_NONE) {
            return true;
        }
    }
    return false;
}

bool local_is_of(const struct local *local, const struct name_pattern *function)
{
    Dwarf_Die owner = local->owner;
    const char *symbol = entry_linkage_name(&owner);
    if (symbol != NULL && function_symbol_match(function, symbol) != MATCH_NONE) {
        return true;
    }
    const char *own = dwarf_diename(&owner);
    /* The body of Rust's `async fn` is a closure. */
    if (own != NULL && g_str_has_prefix(own, "{async_fn#") && local_is_in_closure_of(local, function)) {
        return true;
    }
    if (own == NULL || (!local_is_fortran(local) && !name_pattern_may_match(function, own))) {
        return false;
    }
    g_autofree char *name = entry_qualified_name(&owner);
    return name != NULL && entry_match(&owner, function, name) != MATCH_NONE;
}

bool function_is_coroutine(const struct function_locals *function)
{
    static const char *const marks[] = {"_Coro_promise", "_Coro_resume_fn", "__promise", "__coro_frame", NULL};
    for (guint i = 0; i < function->locals->len; i++) {
        if (g_strv_contains(marks, g_array_index(function->locals, struct local, i).name)) {
            return true;
        }
    }
    return false;
}

bool local_is_fortran(const struct local *local)
{
    Dwarf_Die variable = local->variable;
    return entry_is_fortran(&variable);
}

bool local_is_declared_before(const struct local *local, const struct local *other)
{
    unsigned i = 0;
    while (i + 1 < LOCAL_ORDER_DEPTH && local->order[i] == other->order[i]) {
        i++;
    }
    /* Without a column, only a line that is earlier tells. */
    const bool has_columns = (uint32_t)local->order[i] != 0 && (uint32_t)other->order[i] != 0;
    return has_columns ? local->order[i] < other->order[i] : local->order[i] >> 32 < other->order[i] >> 32;
}
