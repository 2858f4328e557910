/* Writing a module's description (format/description.h) into the trace. */
#ifndef ICHNAEA_RECORD_PLAN_DESCRIPTION_WRITER_H
#define ICHNAEA_RECORD_PLAN_DESCRIPTION_WRITER_H

#include "format/header.h"
#include "symbols/module_file.h"

/* Its offset in the trace. 0 if the module needs none, or there is no room. */
uint64_t description_write(struct trace_header *trace, struct module_file *file);

#endif
