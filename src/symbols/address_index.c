#include "symbols/address_index.h"

#include <string.h>

/* A large program has far more symbols than a trace has addresses, so they are put in buckets rather than sorted. */
struct address_index {
    const struct module_symbol *symbols;
    uint64_t lowest;
    unsigned shift;
    size_t bucket_count;
    uint32_t *first; /* for each bucket, 1 + the first symbol that starts in it */
    uint32_t *next;
    GPtrArray *wide; /* symbols longer than a bucket */
};

static bool has_extent(const struct module_symbol *symbol)
{
    return symbol->type != STT_TLS && symbol->address != 0 && (symbol->size != 0 || symbol->type == STT_FUNC);
}

struct address_index *address_index_create(struct module_file *file)
{
    enum { SMALLEST_BUCKET_SHIFT = 12 };
    struct address_index *index = g_new0(struct address_index, 1);
    size_t count = 0;
    index->symbols = module_file_symbols(file, &count);
    index->wide = g_ptr_array_new();
    index->lowest = UINT64_MAX;

    uint64_t highest = 0;
    for (size_t i = 0; i < count; i++) {
        if (has_extent(&index->symbols[i])) {
            index->lowest = MIN(index->lowest, index->symbols[i].address);
            highest = MAX(highest, index->symbols[i].address);
        }
    }
    const uint64_t span = highest - MIN(index->lowest, highest);
    for (index->shift = SMALLEST_BUCKET_SHIFT; (span >> index->shift) > count + 1;) {
        index->shift++;
    }
    index->bucket_count = (span >> index->shift) + 1;
    index->first = g_new0(uint32_t, index->bucket_count);
    index->next = g_new0(uint32_t, count);
    for (size_t i = 0; i < count; i++) {
        const struct module_symbol *symbol = &index->symbols[i];
        if (has_extent(symbol) && symbol->size >> index->shift != 0) {
            g_ptr_array_add(index->wide, (void *)symbol);
        } else if (has_extent(symbol)) {
            uint32_t *first = &index->first[(symbol->address - index->lowest) >> index->shift];
            index->next[i] = *first;
            *first = (uint32_t)i + 1;
        }
    }
    return index;
}

void address_index_destroy(struct address_index *index)
{
    if (index != NULL) {
        g_ptr_array_unref(index->wide);
        g_free(index->first);
        g_free(index->next);
        g_free(index);
    }
}

/* Lower is better: `read` beats `__read`, which beats `__GI___libc_read`; `free` beats the retired `cfree`. */
static size_t alias_penalty(const struct module_symbol *symbol)
{
    return 1000 * strspn(symbol->name, "_") + (symbol->superseded ? 500 : 0) + (symbol->dynamic ? 0 : 200) +
           MIN(strlen(symbol->name), 199);
}

static const struct module_symbol *better_match(const struct module_symbol *best, const struct module_symbol *symbol,
                                                uint64_t address)
{
    if (address - symbol->address >= MAX(symbol->size, 1)) {
        return best;
    }
    if (best == NULL || best->address != symbol->address) {
        return best == NULL || symbol->address > best->address ? symbol : best;
    }
    return alias_penalty(symbol) < alias_penalty(best) ? symbol : best;
}

const struct module_symbol *address_index_find(const struct address_index *index, uint64_t address)
{
    if (address < index->lowest) {
        return NULL;
    }
    const struct module_symbol *best = NULL;
    const uint64_t own_bucket = (address - index->lowest) >> index->shift;
    for (uint64_t bucket = own_bucket - (own_bucket != 0); bucket <= own_bucket && bucket < index->bucket_count;
         bucket++) {
        for (uint32_t link = index->first[bucket]; link != 0; link = index->next[link - 1]) {
            best = better_match(best, &index->symbols[link - 1], address);
        }
    }
    for (guint i = 0; i < index->wide->len; i++) {
        best = better_match(best, index->wide->pdata[i], address);
    }
    return best;
}
