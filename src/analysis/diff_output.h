/* The output of `ichnaea diff`. */
#ifndef ICHNAEA_ANALYSIS_DIFF_OUTPUT_H
#define ICHNAEA_ANALYSIS_DIFF_OUTPUT_H

#include "analysis/diff.h"
#include "base/output.h"

/* `paths` are the traces' file names. */
void diff_write_text(struct output *output, const struct diff *diff, const char *const paths[RUN_COUNT]);
void diff_write_json(struct output *output, const struct diff *diff);

#endif
