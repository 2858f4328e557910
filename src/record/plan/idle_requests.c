#include "record/plan/idle_requests.h"

#include "record/tracefile/meta_list.h"

/* The ids of the classes that have had an object. */
static GHashTable *find_armed(struct trace_header *trace)
{
    GHashTable *armed = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) modules = meta_list_modules(trace, trace->capacity, 0);
    for (guint i = 0; i < modules->len; i++) {
        const struct plan_meta *plan = meta_list_plan(trace, modules->pdata[i]);
        for (uint32_t j = 0; plan != NULL && j < plan->count; j++) {
            if ((plan->items[j].flags & PLAN_WAS_ARMED) != 0) {
                g_hash_table_add(armed, GUINT_TO_POINTER(plan->items[j].id));
            }
        }
    }
    return armed;
}

static bool may_lack_objects(const struct candidate *candidate)
{
    const bool is_relative = (candidate->item.flags & PLAN_ABSOLUTE) == 0;
    return is_relative && (candidate->item.kind == PLAN_POINTER || candidate->item.kind == PLAN_LOCAL);
}

static const char *likely_cause(const struct candidate *candidate)
{
    if (candidate->item.count == 0) {
        return "its code never ran";
    }
    return candidate->item.kind == PLAN_LOCAL
               ? "its code never ran, a pointer on the way was always null, or an index was always out of bounds"
               : "a pointer on the way was always null, or an index was always out of bounds";
}

void idle_requests_note_plan(const GPtrArray *candidates)
{
    for (guint i = 0; i < candidates->len; i++) {
        const struct candidate *candidate = candidates->pdata[i];
        struct request *request = candidate->request;
        if (candidate->label == NULL) {
            continue;
        }
        if (!may_lack_objects(candidate)) {
            request->is_never_idle = true;
            continue;
        }
        if (request->class_ids == NULL) {
            request->class_ids = g_array_new(FALSE, FALSE, sizeof(uint32_t));
        }
        g_array_append_val(request->class_ids, candidate->label->id);
        request->idle_cause = likely_cause(candidate);
    }
}

static bool is_idle(const struct request *request, GHashTable *armed)
{
    for (guint i = 0; request->class_ids != NULL && i < request->class_ids->len; i++) {
        if (g_hash_table_contains(armed, GUINT_TO_POINTER(g_array_index(request->class_ids, uint32_t, i)))) {
            return false;
        }
    }
    return request->class_ids != NULL && !request->is_never_idle;
}

void idle_requests_report(const GPtrArray *requests, struct trace_header *trace)
{
    g_autoptr(GHashTable) armed = find_armed(trace);
    /* A gap may be the true cause, and has been told. */
    for (guint i = 0; i < requests->len && trace->incomplete == 0; i++) {
        const struct request *request = requests->pdata[i];
        if (is_idle(request, armed)) {
            g_autofree char *text =
                g_strdup_printf("'%s' never referred to any memory: %s.", request->text, request->idle_cause);
            trace_report(trace, NOTICE_NO_OBJECT, 0, text);
        }
    }
}
