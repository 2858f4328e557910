/* Sorts text into numbered buckets. What exceeds a fixed amount of memory is spilled to an unlinked temporary file. */
#ifndef ICHNAEA_EXPORT_SPOOL_H
#define ICHNAEA_EXPORT_SPOOL_H

#include "base/output.h"

struct spool;

/* The file, if one is needed, is made in `folder`. */
struct spool *spool_create(unsigned buckets, size_t memory, const char *folder);
void spool_destroy(struct spool *spool);

bool spool_add(struct spool *spool, unsigned bucket, const GString *text, GError **error);
/* Writes all the text that was added to a bucket, in order. */
bool spool_write(struct spool *spool, unsigned bucket, struct output *output, GError **error);

#endif
