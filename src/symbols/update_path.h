/* Whether a load and a later store are one update, and what lies between them, as the machine code has it. */
#ifndef ICHNAEA_SYMBOLS_UPDATE_PATH_H
#define ICHNAEA_SYMBOLS_UPDATE_PATH_H

#include "symbols/module_file.h"

/* What a path from the load to the store passes. Each is more than the one before it. */
enum crossing {
    CROSSES_NOTHING,    /* by which the thread could synchronise */
    CROSSES_CALL,       /* or a store and then a test, which could be a release and an acquire */
    CROSSES_INNER_LOCK, /* a call in whose own calls there is what follows */
    CROSSES_LOCK,       /* a locked instruction, a fence or a lock's function, or a wrapper of one */
    NO_PATH,
};

struct update_path {
    enum crossing with_value; /* the least among the paths on which what is stored depends on what was loaded */
    enum crossing least;      /* among all paths */
    enum crossing most;
    bool is_complete; /* every path was followed */
    bool is_tied;     /* the store cannot run without the load before it, and both have one address */
};

/* An instruction, and then the return addresses of the calls that led to it. */
struct call_chain {
    const uint64_t *addresses;
    unsigned count;
};

struct path_finder;

/* It takes the file over. */
struct path_finder *path_finder_create(struct module_file *file);
void path_finder_destroy(struct path_finder *finder);

/* Both chains end in one call of one function. False if they do not end in the same function. */
bool path_finder_search(struct path_finder *finder, struct call_chain load, struct call_chain store,
                        struct update_path *path);

#endif
