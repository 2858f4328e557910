#include "record/plan/given_type.h"

#include "symbols/debug_server.h"
#include "symbols/members.h"
#include "symbols/type_name.h"
#include "symbols/type_search.h"

#include <inttypes.h>

/* The size of the type, which the module that is being searched has the first chance to define. */
static struct known_module *find_type(const struct lookup *lookup, const char *name, uint32_t *size)
{
    const GPtrArray *modules = lookup->modules->modules;
    struct arena arena = {0};
    g_autoptr(GPtrArray) types = g_ptr_array_new();
    struct type_loader loader = {.table = {&arena, types}};
    struct known_module *home = NULL;
    for (guint i = 0; i <= modules->len && home == NULL; i++) {
        struct known_module *module = i == 0 ? lookup->module : modules->pdata[i - 1];
        const bool is_searched = module->file != NULL && (i == 0 || module != lookup->module) &&
                                 (!module->is_system_library || request_names_module(lookup->request, module));
        const struct type_query query = {.name = name, .is_literal = true};
        const struct type *type = is_searched ? type_name_resolve(&loader, module->file, &query) : NULL;
        if (type != NULL) {
            home = module;
            *size = type->size;
        }
    }
    type_loader_deinit(&loader);
    arena_deinit(&arena);
    return home;
}

static bool refuse_unknown(const struct lookup *lookup, const char *name, GError **error)
{
    const struct known_module *module =
        lookup->module->is_system_library ? lookup->modules->modules->pdata[0] : lookup->module;
    if (module->file != NULL && module_file_dwarf(module->file) == NULL) {
        return fail_with(
            error, "--as: %s has no debug info, so only C's own types, such as 'int' or 'char[16]', are known: %s",
            module->name, debug_info_remedy(module->file));
    }
    return fail_with(error, "--as: there is no type '%s'; `ichnaea symbols --types %s` lists the types that exist",
                     name, module->name);
}

bool given_type_apply(const struct lookup *lookup, GError **error)
{
    const char *text = lookup->request->given_type;
    struct known_module *home = NULL;
    uint64_t offset = 0;
    uint32_t size = 0;
    g_autofree char *name = text != NULL ? type_name_split_offset(text, &offset, NULL) : NULL;
    for (guint i = 0; name != NULL && i < lookup->candidates->len; i++) {
        struct candidate *candidate = lookup->candidates->pdata[i];
        struct label *label = candidate->label;
        const bool has_size = label != NULL && label->origin != ORIGIN_ALLOC;
        if (label == NULL || (label->flags & CLASS_TYPE_GIVEN) != 0) {
            continue;
        }
        if (home == NULL && (home = find_type(lookup, name, &size)) == NULL) {
            /* A module that only calls the SITE need not know the type. */
            return candidate->rank == RANK_NONE || refuse_unknown(lookup, name, error);
        }
        if ((candidate->item.flags & PLAN_WHOLE_BLOCK) != 0) {
            candidate->item.size = offset + size;
        } else if (has_size && candidate->item.size < offset + size && lookup->request->spec.size == 0) {
            return fail_with(error,
                             "it has %" PRIu64 " bytes, but --as %s needs %" PRIu64 "; give a size, as in NAME/%" PRIu64
                             ", or write '*NAME' to watch what a pointer points to",
                             candidate->item.size, text, offset + size, offset + size);
        }
        home->stays_open = true;
        label->type_module = home;
        label->type_key = 0;
        label->flags |= CLASS_TYPE_GIVEN;
        label->bit_offset = label->bit_size = 0;
        g_free(label->shape);
        label->shape = g_strdup(text);
    }
    return true;
}

bool given_type_describe(const char *text, const struct known_module *module, struct typed_block *block)
{
    struct subobject *elements = &block->elements;
    g_autofree char *name = type_name_split_offset(text, &elements->offset, NULL);
    if (!type_search_named(module->file, name, 0, &elements->type) ||
        (elements->stride = type_size(module->file, &elements->type, 0)) == 0) {
        return false;
    }
    Dwarf_Die resolved;
    block->may_grow = elements->offset == 0 && block->size % elements->stride == 0 &&
                      type_resolve(module->file, &elements->type, &resolved) &&
                      type_flexible_offset(module->file, &resolved) == 0;
    elements->count = block->may_grow ? block->size / elements->stride : 1;
    block->shape = block->may_grow ? g_strdup("") : g_strdup_printf("+%" PRIu64, elements->offset);
    return true;
}
