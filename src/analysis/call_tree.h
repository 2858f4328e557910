/* A tally's stacks merged by function, outermost first. Each leaf is what was touched or what happened. */
#ifndef ICHNAEA_ANALYSIS_CALL_TREE_H
#define ICHNAEA_ANALYSIS_CALL_TREE_H

#include "analysis/counts.h"
#include "base/output.h"

/* "config.timeout", "config.name +2 fields", "syscall fsync". Not escaped. Free it. */
char *tally_entry_subject(const struct tally_entry *entry);

void call_tree_write_text(struct output *output, const struct tally *tally);
/* An array of the outermost nodes. */
void call_tree_write_json(struct output *output, const struct tally *tally);

#endif
