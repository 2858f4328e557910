#include "record/plan/description_writer.h"

#include "base/compare.h"
#include "format/meta.h"
#include "format/writer.h"
#include "symbols/linkage.h"
#include "symbols/linked_libc.h"
#include "symbols/unwind_index.h"

#include <string.h>

/* Beside libc's names, these are operators new and delete, and jemalloc's mallocx and its like. */
static bool may_be_sought(const struct module_symbol *symbol)
{
    const char *name = symbol->name;
    return symbol_was_global(symbol) && (symbol->type == STT_FUNC || symbol->type == STT_OBJECT) &&
           (g_str_has_prefix(name, "_Zn") || g_str_has_prefix(name, "_Zd") || g_str_has_suffix(name, "allocx") ||
            name_is_libcs(name));
}

static gint by_key(gconstpointer left, gconstpointer right)
{
    return compare_numbers(((const struct described_symbol *)left)->key, ((const struct described_symbol *)right)->key);
}

static void list_symbols(struct module_file *file, GArray *listed)
{
    size_t count = 0;
    const struct module_symbol *symbols = module_file_symbols(file, &count);
    for (size_t i = 0; i < count; i++) {
        if (may_be_sought(&symbols[i])) {
            const struct described_symbol symbol = {description_key(symbols[i].name), symbols[i].address};
            g_array_append_val(listed, symbol);
        }
    }
    g_array_sort(listed, by_key);
}

static struct described_list append(GByteArray *bytes, const void *elements, guint count, guint element_size)
{
    const struct described_list list = {bytes->len, count};
    g_byte_array_append(bytes, elements, count * element_size);
    return list;
}

static struct described_list append_array(GByteArray *bytes, GArray *array)
{
    return append(bytes, array->data, array->len, g_array_get_element_size(array));
}

uint64_t description_write(struct trace_header *trace, struct module_file *file)
{
    if (!unwind_index_is_needed(file)) {
        return 0;
    }
    const struct linked_libc *libc = module_file_libc(file);
    const struct unwind_index *index = module_file_unwind_index(file);
    g_autoptr(GArray) symbols = g_array_new(FALSE, FALSE, sizeof(struct described_symbol));
    if (linkage_kind(file) == LINKAGE_STATIC) {
        list_symbols(file, symbols);
    }
    struct description description = {.libc = libc->kind, .is_stripped = !module_file_has_symtab(file)};
    if (libc->kind != LIBC_NONE) {
        description.libc_code = g_array_index(libc->code, struct described_range, 0);
    }
    g_autoptr(GByteArray) bytes = g_byte_array_set_size(g_byte_array_new(), sizeof description);
    description.symbols = append_array(bytes, symbols);
    description.functions = append_array(bytes, index->functions);
    description.programs = append(bytes, index->programs->data, index->programs->len, 1);
    memcpy(bytes->data, &description, sizeof description);

    char *record = trace_begin_meta(trace, bytes->len);
    if (record == NULL) {
        return 0;
    }
    memcpy(record + sizeof description.head, bytes->data + sizeof description.head,
           bytes->len - sizeof description.head);
    trace_publish_meta(record, META_PLAN);
    return trace_offset_of(trace, record);
}
