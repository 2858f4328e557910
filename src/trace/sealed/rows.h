/* Reading one row of a sealed table. Columns that a row lacks read as zero, and further ones are ignored. */
#ifndef ICHNAEA_TRACE_SEALED_ROWS_H
#define ICHNAEA_TRACE_SEALED_ROWS_H

#include "base/cursor.h"
#include "trace/sealed/layout.h"

/* Adds the row to the trace, whose arena must hold the row's bytes. False if it refers to something that is absent. */
typedef bool row_reader(struct trace *trace, struct cursor *row);

/* NULL for a section that is no table of this release. */
row_reader *row_reader_for(uint32_t section_kind);

#endif
