/* The record of a site in the trace, through which processes share what they learn and `info` explains the cost. */
#ifndef ICHNAEA_RUNTIME_CODE_SITE_RECORDS_H
#define ICHNAEA_RUNTIME_CODE_SITE_RECORDS_H

#include "runtime/code/site.h"

/* NULL if there is no trace, or no room in it. */
struct site_meta *site_meta(struct site *site);

#endif
