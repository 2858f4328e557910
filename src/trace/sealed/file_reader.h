/* Reading a sealed file's tables. */
#ifndef ICHNAEA_TRACE_SEALED_FILE_READER_H
#define ICHNAEA_TRACE_SEALED_FILE_READER_H

#include "trace/model/tables.h"

/* Takes over the source. Whatever damage or a cut leaves readable is kept, and the summary says what happened. */
struct trace *sealed_read(const struct byte_source *source);

/* Takes over the source, and reads only the summary's numbers. NULL if they are damaged. */
struct trace *sealed_read_summary(const struct byte_source *source);

/* sealed_read leaves the event blocks alone. This looks for damage in all of them. */
void sealed_verify_events(struct trace *trace);

#endif
