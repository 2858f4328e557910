#include "record/tracefile/meta_list.h"

#include "format/exec_request.h"
#include "format/site_question.h"

/* All kinds of record keep their link in the same place. */
_Static_assert(offsetof(struct module_meta, older) == offsetof(struct process_meta, older) &&
                   offsetof(struct site_question, older) == offsetof(struct process_meta, older) &&
                   offsetof(struct exec_request, older) == offsetof(struct process_meta, older),
               "one walk serves all");

struct list_shape {
    enum meta_type type;
    size_t least_size;
};

static void *record_at(struct trace_header *trace, size_t mapped_size, struct list_shape shape, uint64_t offset)
{
    const uint64_t end = MIN(trace->end, mapped_size);
    if (offset < (uint64_t)TRACE_HEADER_SIZE || offset % 8 != 0 || offset >= end || end - offset < shape.least_size) {
        return NULL;
    }
    struct process_meta *record = trace_at(trace, offset);
    const uint32_t head = record->head;
    return RECORD_TYPE(head) == shape.type && RECORD_SIZE(head) >= shape.least_size && RECORD_SIZE(head) <= end - offset
               ? record
               : NULL;
}

static GPtrArray *walk(struct trace_header *trace, size_t mapped_size, struct list_shape shape, uint64_t offset,
                       uint64_t after)
{
    GPtrArray *records = g_ptr_array_new();
    const uint64_t most = MIN(trace->end, mapped_size) / shape.least_size;
    struct process_meta *record = NULL;
    while (offset != after && records->len < most && (record = record_at(trace, mapped_size, shape, offset)) != NULL) {
        g_ptr_array_add(records, record);
        offset = record->older;
    }
    for (guint i = 0; i < records->len / 2; i++) {
        gpointer newer = records->pdata[i];
        records->pdata[i] = records->pdata[records->len - 1 - i];
        records->pdata[records->len - 1 - i] = newer;
    }
    return records;
}

GPtrArray *meta_list_modules(struct trace_header *trace, size_t mapped_size, uint64_t after)
{
    const struct list_shape shape = {META_MODULE, sizeof(struct module_meta)};
    return walk(trace, mapped_size, shape, trace->newest_module, after);
}

GPtrArray *meta_list_processes(struct trace_header *trace, size_t mapped_size)
{
    const struct list_shape shape = {META_PROCESS, PROCESS_META_LEAST_SIZE};
    return walk(trace, mapped_size, shape, trace->newest_process, 0);
}

GPtrArray *meta_list_questions(struct trace_header *trace, size_t mapped_size, uint64_t after)
{
    const struct list_shape shape = {META_QUESTION, sizeof(struct site_question)};
    return walk(trace, mapped_size, shape, trace->newest_question, after);
}

GPtrArray *meta_list_exec_requests(struct trace_header *trace, size_t mapped_size, uint64_t after)
{
    const struct list_shape shape = {META_EXEC_REQUEST, sizeof(struct exec_request)};
    return walk(trace, mapped_size, shape, trace->newest_exec_request, after);
}

struct process_meta *meta_list_process_at(struct trace_header *trace, size_t mapped_size, uint64_t offset)
{
    return record_at(trace, mapped_size, (struct list_shape){META_PROCESS, PROCESS_META_LEAST_SIZE}, offset);
}

const struct plan_meta *meta_list_plan(struct trace_header *trace, const struct module_meta *module)
{
    const uint64_t end = MIN(trace->end, trace->capacity);
    const uint64_t offset = module->plan;
    if (offset == 0 || offset % sizeof(uint64_t) != 0 || offset > end - sizeof(struct plan_meta)) {
        return NULL;
    }
    const struct plan_meta *plan = trace_at(trace, offset);
    return plan->count <= (end - offset - sizeof *plan) / sizeof plan->items[0] ? plan : NULL;
}
