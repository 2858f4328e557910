/* Warning of filters that match nothing in the trace, so that a typo is not taken for an empty result. */
#ifndef ICHNAEA_CLI_FILTER_TYPOS_H
#define ICHNAEA_CLI_FILTER_TYPOS_H

#include "trace/query/reader.h"

/* Says on standard error if the trace has no such function or field, and what it does have. */
void filter_warn_of_typos(const struct trace *trace, const struct event_filter *filter);

#endif
