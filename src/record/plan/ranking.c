#include "record/plan/ranking.h"

#include "base/output.h"

#define CANDIDATES_LISTED 20U

static bool is_outranked(const struct candidate *candidate, bool at_start)
{
    const struct request *request = candidate->request;
    if (candidate->rank == RANK_NONE || candidate->rank >= request->best) {
        return false;
    }
    if (candidate->rank == RANK_SYSTEM_PRIVATE || !request_is_one_variable(request)) {
        return candidate->rank == RANK_SYSTEM_PRIVATE;
    }
    if (candidate->rank == RANK_INNER_SCOPE) {
        return true;
    }
    /* A library's export is kept if it is the same variable as the best match, since another process may have only the
     * library's. */
    const struct candidate *first = NULL;
    GHashTableIter bindings;
    g_hash_table_iter_init(&bindings, request->bindings);
    return at_start && (!g_hash_table_iter_next(&bindings, NULL, (gpointer *)&first) || first->rank < request->best);
}

void ranking_drop_outranked(struct known_module *module)
{
    for (guint i = module->candidates->len; i-- > 0;) {
        if (is_outranked(module->candidates->pdata[i], module->loaded_at_start)) {
            g_ptr_array_remove_index(module->candidates, i);
        }
    }
}

bool ranking_check_unambiguous(const struct request *request, const GPtrArray *modules, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    uint64_t key = 0;
    for (guint i = 0; i < modules->len && request_is_one_variable(request); i++) {
        const GPtrArray *candidates = ((const struct known_module *)modules->pdata[i])->candidates;
        for (guint j = 0; j < candidates->len; j++) {
            const struct candidate *candidate = candidates->pdata[j];
            if (candidate->request == request && candidate->rank == request->best && !candidate->is_original &&
                (key == 0 || candidate->item.binding_key != key)) {
                key = key != 0 ? key : candidate->item.binding_key;
                g_ptr_array_add(names, candidate->qualified_name);
                break;
            }
        }
    }
    if (names->len > 0 && request->best == RANK_SYSTEM_PRIVATE && request->spec.qualifiers[0] == NULL) {
        complain("'%s' is not in the program itself, so Ichnaea uses %s", request->text, (const char *)names->pdata[0]);
        return true;
    }
    g_autoptr(GString) list = g_string_new(NULL);
    name_list_append(list, names, CANDIDATES_LISTED);
    return names->len < 2 || fail_with(error, "the name is ambiguous; choose one of %s", list->str);
}
