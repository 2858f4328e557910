/* Finds, in the recorded binaries, the code that leads from a read to a store. */
#ifndef ICHNAEA_ANALYSIS_RACES_UPDATE_CODE_H
#define ICHNAEA_ANALYSIS_RACES_UPDATE_CODE_H

#include "symbols/update_path.h"
#include "trace/model/trace.h"

enum code_verdict {
    CODE_READ,
    CODE_APART,   /* the stacks meet in no function, or only across modules */
    CODE_MISSING, /* the binary is gone or has changed */
};

struct update_code;

struct update_code *update_code_create(const struct trace *trace);
void update_code_destroy(struct update_code *code);

/* `path` is set only for CODE_READ. */
enum code_verdict update_code_find(struct update_code *code, const struct stack *read, const struct stack *store,
                                   struct update_path *path);

#endif
