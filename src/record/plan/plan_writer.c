#include "record/plan/plan_writer.h"

#include "record/plan/description_writer.h"
#include "record/plan/go_plan.h"
#include "record/plan/library_code.h"
#include "record/plan/sync_code.h"
#include "record/tracefile/trace_file.h"

#include <string.h>

static uint64_t write_condition(struct trace_header *trace, const struct condition *condition)
{
    struct plan_meta *record = trace_begin_meta(trace, sizeof *record + sizeof *condition);
    if (record == NULL) {
        return 0;
    }
    memcpy(record->items, condition, sizeof *condition);
    trace_publish_meta(record, META_PLAN);
    return trace_offset_of(trace, record->items);
}

static uint32_t write_class(struct trace_header *trace, const struct label *label)
{
    const bool compares = (label->flags & CLASS_BREAK_ON_VALUE) != 0;
    const uint64_t condition = compares ? write_condition(trace, &label->condition) : 0;
    if (compares && condition == 0) {
        return 0;
    }
    const char *shape = label->shape != NULL && (label->type_key != 0 || label->origin == ORIGIN_FRAME ||
                                                 (label->flags & CLASS_TYPE_GIVEN) != 0)
                            ? label->shape
                            : "";
    struct class_meta *record =
        trace_begin_meta(trace, offsetof(struct class_meta, strings) + strlen(label->name) + strlen(shape) + 2);
    if (record == NULL) {
        return 0;
    }
    g_stpcpy(g_stpcpy(record->strings, label->name) + 1, shape);
    record->id = ++trace->last_class;
    record->origin = label->origin;
    record->type_key = label->type_key;
    record->condition = condition;
    record->flags = label->flags;
    record->bit_offset = label->bit_offset;
    record->bit_size = label->bit_size;
    if (label->type_module != NULL) {
        /* The type of a copied variable may come from a library that is planned after the program and has no id yet.
         * plan_write fills it in then. */
        record->module = label->type_module->id;
        g_ptr_array_add(label->type_module->waiting_classes, record);
    }
    trace_publish_meta(record, META_CLASS);
    return record->id;
}

uint32_t plan_write_class(struct trace_header *trace, struct label *label)
{
    if (label->id == 0) {
        label->id = write_class(trace, label);
    }
    return label->id;
}

static uint32_t write_point(struct trace_header *trace, const struct candidate *candidate, uint32_t module_id)
{
    struct point_meta *record = trace_file_begin_text(trace, offsetof(struct point_meta, name), candidate->label->name);
    if (record == NULL) {
        return 0;
    }
    record->id = ++trace->last_point;
    record->kind = candidate->item.kind == PLAN_PROBE ? POINT_PROBE : POINT_CALL;
    record->module = module_id;
    record->address = candidate->item.address;
    record->signed_args = candidate->label->signed_args;
    record->float_args = candidate->label->float_args;
    record->double_args = candidate->label->double_args;
    trace_publish_meta(record, META_POINT);
    return record->id;
}

static bool fill_item(struct trace_header *trace, const struct candidate *candidate, uint32_t module_id,
                      struct plan_item *item)
{
    struct label *label = candidate->label;
    *item = candidate->item;
    if (label == NULL) {
        return true;
    }
    const bool is_point = item->kind == PLAN_PROBE || item->kind == PLAN_CALL;
    item->id = is_point ? write_point(trace, candidate, module_id) : plan_write_class(trace, label);
    return item->id != 0;
}

uint64_t plan_write(struct trace_header *trace, struct known_module *module, uint32_t module_id)
{
    module->id = module_id;
    for (guint i = 0; i < module->waiting_classes->len; i++) {
        ((struct class_meta *)module->waiting_classes->pdata[i])->module = module_id;
    }
    g_autoptr(GPtrArray) own = g_ptr_array_new_with_free_func(candidate_free);
    go_plan_add(trace, module, own);
    g_autoptr(GPtrArray) candidates = g_ptr_array_new();
    g_ptr_array_extend(candidates, own, NULL, NULL);
    g_ptr_array_extend(candidates, module->candidates, NULL, NULL);
    g_autoptr(GArray) library_code = g_array_new(FALSE, FALSE, sizeof(struct plan_item));
    if (trace->config.options & OPTION_COUNT && !module->is_system_library) {
        library_code_find(module->file, library_code);
        go_plan_find_library_code(module->file, library_code);
    }
    if (trace->config.options & OPTION_LOCKS && module->file != NULL) {
        sync_code_find(trace, module, library_code);
    }
    const uint64_t description = description_write(trace, module->file);
    const size_t items = (description != 0) + candidates->len + library_code->len;
    size_t size = sizeof(struct plan_meta) + items * sizeof(struct plan_item);
    for (guint i = 0; i < candidates->len; i++) {
        const struct candidate *candidate = candidates->pdata[i];
        size += candidate->details == NULL ? 0 : candidate->details->len + sizeof(struct plan_detail);
    }
    struct plan_meta *plan = items == 0 ? NULL : trace_begin_meta(trace, size);
    if (plan == NULL) {
        return 0;
    }
    char *details = (char *)(plan->items + items);
    for (guint i = 0; i < candidates->len; i++) {
        const struct candidate *candidate = candidates->pdata[i];
        struct plan_item *item = &plan->items[plan->count];
        plan->count += fill_item(trace, candidate, module_id, item);
        if (candidate->details != NULL) {
            item->details = (uint32_t)(details - (char *)item);
            /* The record is zero-filled, which makes the last one DETAIL_END. */
            details = mempcpy(details, candidate->details->data, candidate->details->len);
            details += sizeof(struct plan_detail);
        }
    }
    for (guint i = 0; i < library_code->len; i++) {
        plan->items[plan->count++] = g_array_index(library_code, struct plan_item, i);
    }
    if (description != 0) {
        plan->items[plan->count++] = (struct plan_item){.kind = PLAN_DESCRIPTION, .address = description};
    }
    trace_publish_meta(plan, META_PLAN);
    return trace_offset_of(trace, plan);
}
