#include "record/plan/ranking.h"

#include "base/output.h"

#define CANDIDATES_LISTED 20U

static bool is_outranked(const struct finding *finding, bool at_start)
{
    const struct request *request = finding->request;
    if (finding->rank == RANK_NONE || finding->rank >= request->best) {
        return false;
    }
    if (finding->rank == RANK_OBSCURE || !request_is_one_variable(request)) {
        return finding->rank == RANK_OBSCURE;
    }
    if (finding->rank == RANK_INNER_SCOPE) {
        return true;
    }
    /* A library's export stays if it is the same variable, which another process may have only there. */
    const struct finding *first = NULL;
    GHashTableIter bindings;
    g_hash_table_iter_init(&bindings, request->bindings);
    return at_start && (!g_hash_table_iter_next(&bindings, NULL, (gpointer *)&first) || first->rank < request->best);
}

void ranking_drop_losers(struct known_module *module)
{
    for (guint i = module->findings->len; i-- > 0;) {
        if (is_outranked(module->findings->pdata[i], module->loaded_at_start)) {
            g_ptr_array_remove_index(module->findings, i);
        }
    }
}

bool ranking_check_unambiguous(const struct request *request, const GPtrArray *modules, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    uint64_t key = 0;
    for (guint i = 0; i < modules->len && request_is_one_variable(request); i++) {
        const GPtrArray *findings = ((const struct known_module *)modules->pdata[i])->findings;
        for (guint j = 0; j < findings->len; j++) {
            const struct finding *finding = findings->pdata[j];
            if (finding->request == request && finding->rank == request->best && !finding->is_original &&
                (key == 0 || finding->item.binding_key != key)) {
                key = key != 0 ? key : finding->item.binding_key;
                g_ptr_array_add(names, finding->qualified_name);
                break;
            }
        }
    }
    if (names->len > 0 && request->best == RANK_OBSCURE && request->spec.qualifiers[0] == NULL) {
        complain("'%s' is not the program's; taking it for %s", request->text, (const char *)names->pdata[0]);
        return true;
    }
    g_autoptr(GString) list = g_string_new(NULL);
    name_list_append(list, names, CANDIDATES_LISTED);
    return names->len < 2 || fail_with(error, "the name is ambiguous; choose one of %s", list->str);
}
