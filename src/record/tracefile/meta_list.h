/* Walks the header's linked lists. The traced program can overwrite them, so every link is checked. */
#ifndef ICHNAEA_RECORD_TRACEFILE_META_LIST_H
#define ICHNAEA_RECORD_TRACEFILE_META_LIST_H

#include "format/plan.h"
#include "format/writer.h"

#include <glib.h>

/* The module_meta records, oldest first, that were linked after the one at offset `after` (0 for all). */
GPtrArray *meta_list_modules(struct trace_header *trace, size_t mapped_size, uint64_t after);

/* The module's plan, or NULL. */
const struct plan_meta *meta_list_plan(struct trace_header *trace, const struct module_meta *module);

/* Every process_meta, oldest first. */
GPtrArray *meta_list_processes(struct trace_header *trace, size_t mapped_size);
GPtrArray *meta_list_questions(struct trace_header *trace, size_t mapped_size, uint64_t after);
GPtrArray *meta_list_exec_requests(struct trace_header *trace, size_t mapped_size, uint64_t after);

/* NULL if no process's record is there. */
struct process_meta *meta_list_process_at(struct trace_header *trace, size_t mapped_size, uint64_t offset);

#endif
