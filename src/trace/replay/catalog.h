/* From the ids in a raw trace to rows of the trace's tables, which are added on first use. */
#ifndef ICHNAEA_TRACE_REPLAY_CATALOG_H
#define ICHNAEA_TRACE_REPLAY_CATALOG_H

#include "symbols/type_loader.h"
#include "trace/replay/raw_point.h"
#include "trace/replay/stacks.h"

/* A class, with what it was found from. */
struct raw_class {
    struct object_class class;
    uint32_t id; /* 0 if the trace does not describe it */
    uint32_t first_size;
    uint32_t first_stack;
};

struct catalog {
    struct trace *trace;
    struct meta_store meta;
    struct modules modules;
    struct stacks stacks;
    struct type_loader types;
    struct id_map threads;        /* id_pair(space, tid) */
    struct id_map latest_threads; /* by tid */
    struct id_map classes;
    struct id_map points;
    GHashTable *named_types;
};

/* Without `use_files` it opens no binary, so nothing gets a name. */
void catalog_init(struct catalog *catalog, struct trace *trace, bool use_files);
void catalog_deinit(struct catalog *catalog);

/* Finds or adds a thread. Kernel records have no space and pass 0, which gives the thread that last had that tid. */
const struct thread *catalog_thread(struct catalog *catalog, uint32_t space, uint32_t pid, uint32_t tid);

/* `first` is the record that first uses it, or NULL: its size and stack help to find a type that goes by name. */
const struct object_class *catalog_class(struct catalog *catalog, uint32_t id, const struct object_record *first);

const struct raw_point *catalog_point(struct catalog *catalog, uint32_t id);

/* Adds what no event refers to: the command line, processes and sites. */
void catalog_add_run_details(struct catalog *catalog);

#endif
