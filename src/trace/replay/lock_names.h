/* Naming a lock by the variable or the watched object that it lies in, while the symbols are still at hand. */
#ifndef ICHNAEA_TRACE_REPLAY_LOCK_NAMES_H
#define ICHNAEA_TRACE_REPLAY_LOCK_NAMES_H

#include "trace/replay/catalog.h"
#include "trace/replay/pointer_names.h"

/* A name is a string with a count of references before it, which unlike a GRefString's costs no atomic instruction. */
const char *lock_name_create(const char *text);

/* These two take NULL too. */
static inline void lock_name_keep(const char *name)
{
    if (name != NULL) {
        ++((size_t *)(void *)name)[-1];
    }
}

static inline void lock_name_release(const char *name)
{
    if (name != NULL && --((size_t *)(void *)name)[-1] == 0) {
        g_free((size_t *)(void *)name - 1);
    }
}

struct lock_names;

struct lock_names *lock_names_create(struct catalog *catalog, struct pointer_names *pointers);
void lock_names_destroy(struct lock_names *names);

/* A name that lasts until the next call, or NULL. `object`, which may be NULL, holds it at `offset`. */
const char *lock_names_find(struct lock_names *names, const struct pointer_use *use, uint64_t address,
                            const struct object *object, uint32_t offset);

/* The same for a lock that may lie in the struct of which only `member` is watched. lock_names_find then knows it too.
 */
const char *lock_names_find_beside(struct lock_names *names, uint32_t space, uint64_t address,
                                   const struct object *member);

#endif
