#include "export/html/finding_list.h"

#include "base/json.h"

static void step_clear(void *step)
{
    g_free(((struct finding_step *)step)->text);
}

static void finding_destroy(void *data)
{
    struct page_finding *finding = data;
    g_string_free(finding->title, TRUE);
    g_string_free(finding->note, TRUE);
    g_string_free(finding->search, TRUE);
    g_array_unref(finding->steps);
    g_free(finding);
}

void finding_list_init(struct finding_list *list)
{
    *list = (struct finding_list){g_ptr_array_new_with_free_func(finding_destroy),
                                  g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL)};
}

void finding_list_deinit(struct finding_list *list)
{
    g_ptr_array_unref(list->findings);
    g_hash_table_unref(list->seqs);
}

struct page_finding *finding_list_add(struct finding_list *list, enum severity severity, const char *kind)
{
    struct page_finding *finding = g_new(struct page_finding, 1);
    *finding = (struct page_finding){.severity = severity,
                                     .kind = kind,
                                     .title = g_string_new(NULL),
                                     .note = g_string_new(NULL),
                                     .search = g_string_new(NULL),
                                     .steps = g_array_new(FALSE, FALSE, sizeof(struct finding_step))};
    g_array_set_clear_func(finding->steps, step_clear);
    g_ptr_array_add(list->findings, finding);
    return finding;
}

void finding_list_add_step(struct finding_list *list, uint64_t seq, const char *role, const char *text)
{
    const struct page_finding *finding = list->findings->pdata[list->findings->len - 1];
    if (seq != 0 || text != NULL) {
        g_array_append_vals(finding->steps, (&(struct finding_step){seq, role, g_strdup(text)}), 1);
    }
    if (seq != 0) {
        g_hash_table_add(list->seqs, g_memdup2(&seq, sizeof seq));
    }
}

static void append_finding(GString *out, const struct page_finding *finding)
{
    static const char *const severities[] = {"error", "warning", "remark"};
    json_open(out, '{');
    json_string(json_key(out, "severity"), severities[finding->severity]);
    json_string(json_key(out, "kind"), finding->kind);
    json_string(json_key(out, "title"), g_strchomp(finding->title->str));
    json_string(json_key(out, "note"), g_strstrip(finding->note->str));
    json_string(json_key(out, "search"), finding->search->str);
    json_unsigned(json_key(out, "count"), finding->count);
    json_unsigned(json_key(out, "seq"), finding->main_seq);
    json_open(json_key(out, "steps"), '[');
    for (guint i = 0; i < finding->steps->len; i++) {
        const struct finding_step *step = &g_array_index(finding->steps, struct finding_step, i);
        json_open(out, '{');
        json_unsigned(json_key(out, "seq"), step->seq);
        json_string(json_key(out, "role"), step->role);
        json_optional_string(out, "text", step->text);
        json_close(out, '}');
    }
    text_add(out, "]}");
}

static int worst_first(const void *first, const void *second)
{
    return (int)(*(struct page_finding *const *)first)->severity -
           (int)(*(struct page_finding *const *)second)->severity;
}

void finding_list_append_json(GString *out, struct finding_list *list)
{
    g_ptr_array_sort(list->findings, worst_first);
    json_open(json_key(out, "findings"), '[');
    for (guint i = 0; i < list->findings->len; i++) {
        append_finding(out, list->findings->pdata[i]);
    }
    json_close(out, ']');
}
