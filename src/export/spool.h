/* Sorts text into numbered piles. What exceeds a fixed amount of memory waits in a nameless temporary file. */
#ifndef ICHNAEA_EXPORT_SPOOL_H
#define ICHNAEA_EXPORT_SPOOL_H

#include "base/output.h"

struct spool;

/* The file, if one is needed, is made in `folder`. */
struct spool *spool_create(unsigned piles, size_t memory, const char *folder);
void spool_destroy(struct spool *spool);

bool spool_add(struct spool *spool, unsigned pile, const GString *text, GError **error);
/* Writes all that a pile was given, in order. */
bool spool_replay(struct spool *spool, unsigned pile, struct output *output, GError **error);

#endif
