#include "symbols/linked_libc.h"

#include "base/compare.h"
#include "base/wildcard.h"
#include "symbols/linkage.h"
#include "symbols/machine_code.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <string.h>

/* Each libc has a few names that are neither reserved nor exported, but never this many in a row. */
#define STRANGERS_THAT_END_IT 4U

enum owner { OWNER_UNKNOWN, OWNER_LIBC, OWNER_OTHER };

/* A function, with all of its aliases. */
struct aliases {
    const struct module_symbol *const *symbols;
    guint count;
};

struct search {
    struct module_file *file;
    GArray *functions; /* struct aliases, by address */
    struct linked_libc *libc;
    uint64_t users_end; /* of the last code before libc that has debug info, unless libc has that too */
};

bool name_is_exported_by_libc(const char *name)
{
    /* This handle reaches libc as well. */
    static void *libm;
    if (g_once_init_enter(&libm)) {
        g_once_init_leave(&libm, dlopen(LIBM_SO, RTLD_LAZY));
    }
    return dlsym(libm, name) != NULL;
}

bool name_is_libcs(const char *name)
{
    if (name[0] == '_') {
        return name[1] != 'Z' && name[1] != 'R';
    }
    return strchr(name, '.') == NULL && name_is_exported_by_libc(name);
}

/* Where an archive's member has lost the name of its source, the linker gives the member's own. */
static bool is_archive_member(const char *source)
{
    return g_str_has_suffix(source, ".o") || g_str_has_suffix(source, ".lo");
}

static gint by_address(gconstpointer left, gconstpointer right)
{
    return compare_numbers((*(const struct module_symbol *const *)left)->address,
                           (*(const struct module_symbol *const *)right)->address);
}

static struct aliases function_at(const struct search *search, guint index)
{
    return g_array_index(search->functions, struct aliases, index);
}

static enum owner owner_of(const struct search *search, guint index)
{
    const struct aliases function = function_at(search, index);
    enum owner owner = OWNER_UNKNOWN;
    for (guint i = 0; i < function.count && owner != OWNER_LIBC; i++) {
        const struct module_symbol *symbol = function.symbols[i];
        if (symbol_was_global(symbol)) {
            owner = name_is_libcs(symbol->name) ? OWNER_LIBC : OWNER_OTHER;
        } else if (is_archive_member(symbol->source) || g_str_has_prefix(symbol->name, "__libc_")) {
            owner = OWNER_LIBC;
        }
    }
    return owner;
}

static guint find_first(const struct search *search, guint anchor)
{
    guint first = anchor;
    for (guint i = anchor; i-- > 0;) {
        const struct module_symbol *symbol = function_at(search, i).symbols[0];
        const enum owner owner = owner_of(search, i);
        if (owner == OWNER_OTHER || g_strcmp0(symbol->source, "crtstuff.c") == 0 ||
            symbol->address < search->users_end) {
            break;
        }
        first = owner == OWNER_LIBC ? i : first;
    }
    return first;
}

static guint find_last(const struct search *search, guint anchor)
{
    guint last = anchor;
    guint strangers = 0;
    for (guint i = anchor; i < search->functions->len && strangers < STRANGERS_THAT_END_IT; i++) {
        const enum owner owner = owner_of(search, i);
        strangers = owner == OWNER_LIBC ? 0 : strangers + (owner == OWNER_OTHER);
        last = owner == OWNER_LIBC ? i : last;
    }
    return last;
}

static void take(const struct search *search, guint first, guint last)
{
    struct described_range range = {.start = function_at(search, first).symbols[0]->address};
    for (guint i = first; i <= last; i++) {
        const struct aliases function = function_at(search, i);
        for (guint j = 0; j < function.count; j++) {
            const struct module_symbol *symbol = function.symbols[j];
            range.size = MAX(range.size, symbol->address + symbol->size - range.start);
            const struct module_symbol *known =
                symbol->source != NULL ? g_hash_table_lookup(search->libc->sources, symbol->source) : NULL;
            if (symbol->source != NULL && (known == NULL || symbol < known)) {
                g_hash_table_insert(search->libc->sources, (void *)symbol->source, (void *)symbol);
            }
        }
    }
    /* Functions in assembly may have no size. */
    if (last + 1 < search->functions->len) {
        range.size = function_at(search, last + 1).symbols[0]->address - range.start;
    }
    g_array_append_val(search->libc->code, range);
}

/* lld names no source for a member that has lost its own, which then seems to go on from the user's last file. */
static bool is_from_libcs_source(const struct linked_libc *libc, const struct module_symbol *symbol)
{
    const struct module_symbol *first =
        symbol->source != NULL ? g_hash_table_lookup(libc->sources, symbol->source) : NULL;
    return (first != NULL && symbol >= first) || (symbol->source != NULL && is_archive_member(symbol->source));
}

/* What seldom runs, such as abort, is placed before all other code. */
static bool is_set_apart(const struct search *search, guint index)
{
    const struct module_symbol *symbol = function_at(search, index).symbols[0];
    if (!symbol_was_global(symbol)) {
        return is_from_libcs_source(search->libc, symbol);
    }
    return strcmp(symbol->name, "abort") == 0 || strcmp(symbol->name, "exit") == 0;
}

static void take_those_set_apart(const struct search *search, guint end)
{
    for (guint i = 0; i < end && g_strcmp0(function_at(search, i).symbols[0]->name, "_start") != 0; i++) {
        const guint first = i;
        while (i < end && is_set_apart(search, i)) {
            i++;
        }
        if (i != first) {
            take(search, first, --i);
        }
    }
}

static void find_users_end(struct search *search, uint64_t libc_address)
{
    Dwarf *dwarf = module_file_dwarf(search->file);
    Dwarf_Aranges *ranges = NULL;
    size_t count = 0;
    if (dwarf == NULL || dwarf_getaranges(dwarf, &ranges, &count) != 0 ||
        dwarf_getarange_addr(ranges, libc_address) != NULL) {
        return;
    }
    for (size_t i = 0; i < count; i++) {
        struct described_range range;
        if (dwarf_getarangeinfo(dwarf_onearange(ranges, i), &range.start, &range.size, NULL) == 0 &&
            range.start < libc_address) {
            search->users_end = MAX(search->users_end, range.start + range.size);
        }
    }
}

static void find_code(struct search *search, GPtrArray *symbols, uint64_t anchor_address)
{
    guint anchor = 0;
    g_ptr_array_sort(symbols, by_address);
    const struct module_symbol *const *sorted = (const struct module_symbol *const *)symbols->pdata;
    for (guint i = 0; i < symbols->len;) {
        struct aliases function = {&sorted[i], 0};
        for (; i < symbols->len && sorted[i]->address == function.symbols[0]->address; i++) {
            function.count++;
        }
        anchor = function.symbols[0]->address == anchor_address ? search->functions->len : anchor;
        g_array_append_val(search->functions, function);
    }
    find_users_end(search, anchor_address);
    const guint first = find_first(search, anchor);
    take(search, first, find_last(search, anchor));
    take_those_set_apart(search, first);
}

struct linked_libc *linked_libc_find(struct module_file *file)
{
    struct linked_libc *libc = g_new(struct linked_libc, 1);
    *libc = (struct linked_libc){.code = g_array_new(FALSE, FALSE, sizeof(struct described_range)),
                                 .sources = g_hash_table_new(g_str_hash, g_str_equal)};
    size_t count = 0;
    const struct module_symbol *symbols =
        linkage_kind(file) == LINKAGE_STATIC ? module_file_symbols(file, &count) : NULL;
    g_autoptr(GPtrArray) functions = g_ptr_array_new();
    uint64_t anchor = 0;
    enum libc_kind kind = LIBC_NONE;
    for (size_t i = 0; i < count; i++) {
        const struct module_symbol *symbol = &symbols[i];
        if (symbol->type == STT_FUNC || symbol->type == STT_GNU_IFUNC) {
            g_ptr_array_add(functions, (void *)symbol);
            anchor = strcmp(symbol->name, "__libc_start_main") == 0 ? symbol->address : anchor;
            kind = strcmp(symbol->name, "__libc_setup_tls") == 0 ? LIBC_GLIBC : kind;
            kind = strcmp(symbol->name, "__init_libc") == 0 ? LIBC_MUSL : kind;
        }
    }
    if (anchor != 0 && kind != LIBC_NONE) {
        g_autoptr(GArray) aliases = g_array_new(FALSE, FALSE, sizeof(struct aliases));
        libc->kind = kind;
        find_code(&(struct search){.file = file, .functions = aliases, .libc = libc}, functions, anchor);
    }
    return libc;
}

void linked_libc_free(struct linked_libc *libc)
{
    g_array_unref(libc->code);
    g_hash_table_unref(libc->sources);
    g_free(libc);
}

bool linked_libc_has_code(struct module_file *file, uint64_t address)
{
    const GArray *ranges = module_file_libc(file)->code;
    for (guint i = 0; i < ranges->len; i++) {
        const struct described_range *range = &g_array_index(ranges, struct described_range, i);
        if (address - range->start < range->size) {
            return true;
        }
    }
    return false;
}

bool linked_libc_has_function(struct module_file *file, const char *name)
{
    size_t count = 0;
    const struct module_symbol *symbols =
        module_file_libc(file)->kind != LIBC_NONE ? module_file_symbols(file, &count) : NULL;
    for (size_t i = 0; i < count; i++) {
        if (strcmp(symbols[i].name, name) == 0 && linked_libc_has_code(file, symbols[i].address)) {
            return true;
        }
    }
    return false;
}

bool linked_libc_is_called(struct module_file *file, const char *const *globs)
{
    g_autoptr(GHashTable) targets = g_hash_table_new(NULL, NULL);
    size_t count = 0;
    const struct module_symbol *symbols = module_file_symbols(file, &count);
    for (size_t i = 0; i < count; i++) {
        for (const char *const *glob = globs; symbol_was_global(&symbols[i]) && *glob != NULL; glob++) {
            if (linked_libc_has_code(file, symbols[i].address) && wildcard_matches(*glob, symbols[i].name)) {
                g_hash_table_add(targets, GSIZE_TO_POINTER(symbols[i].address));
            }
        }
    }
    g_autoptr(GArray) calls = g_array_new(FALSE, FALSE, sizeof(struct code_range));
    machine_code_add_calls(file, targets, CALLERS_THROUGH_TAIL_CALLS, calls);
    for (guint i = 0; i < calls->len; i++) {
        if (!linked_libc_has_code(file, g_array_index(calls, struct code_range, i).start)) {
            return true;
        }
    }
    return false;
}

/* Programs, too, start names with one underscore. */
static bool is_libcs_data(const char *name)
{
    static const char *const prefixes[] = {"__", "_dl_", "_nl_", "_r_debug", "_itoa", "_thread_db_", "_sys_", "_tmbuf"};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++) {
        if (g_str_has_prefix(name, prefixes[i])) {
            return true;
        }
    }
    return (name[0] == '_' && g_ascii_isupper(name[1]) && name_is_libcs(name)) || name_is_exported_by_libc(name);
}

bool linked_libc_may_have_data(struct module_file *file, const struct module_symbol *symbol)
{
    const struct linked_libc *libc = module_file_libc(file);
    if (libc->kind == LIBC_NONE) {
        return false;
    }
    return is_from_libcs_source(libc, symbol) || (symbol_was_global(symbol) && is_libcs_data(symbol->name));
}
