/* An object at one moment as rows of field, value and last writer: the output of `ichnaea show`. */
#ifndef ICHNAEA_ANALYSIS_SNAPSHOT_H
#define ICHNAEA_ANALYSIS_SNAPSHOT_H

#include "analysis/copies.h"
#include "base/output.h"

struct snapshot_request {
    uint64_t seq;
    const char *path; /* only this field, as region_resolve takes it */
    bool json;
    bool everything; /* neither fold runs of equal elements nor leave rows out */
};

/* A heading and rows, or one JSON object. The path must resolve. */
void snapshot_write(struct output *output, struct trace *trace, const struct object_copy *copy,
                    const struct snapshot_request *request);

#endif
