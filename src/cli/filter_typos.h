/* Finding filters that match nothing in the trace, so that a typo is not taken for an empty result. */
#ifndef ICHNAEA_CLI_FILTER_TYPOS_H
#define ICHNAEA_CLI_FILTER_TYPOS_H

#include "trace/query/reader.h"

/* Says on standard error if the trace has no such field, line or function, and what it does have. Returns false for a
 * field or a line. A function is only warned of, since a script may ask whether it ever touched an object. */
bool filter_check_typos(struct trace *trace, const struct event_filter *filter);

#endif
