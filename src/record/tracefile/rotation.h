/*
 * What becomes of earlier traces when a new one takes the name FILE.
 *
 * FILE moves to FILE.old, unless it is empty and FILE.old is not. The trace that has to go waits as
 * FILE.old.displaced until the new one proves worth keeping. If the recorder is killed first, the next one decides.
 */
#ifndef ICHNAEA_RECORD_TRACEFILE_ROTATION_H
#define ICHNAEA_RECORD_TRACEFILE_ROTATION_H

#include "base/error.h"

struct rotation {
    const char *path;
    char *old_path;
    char *displaced_path;
    bool moved_to_old;          /* from `path` */
    const char *displaced_from; /* `path`, `old_path` or NULL */
};

/* Frees the name `path`, which must outlive the rotation. On failure, call rotation_undo. */
bool rotation_init(struct rotation *rotation, const char *path, GError **error);
void rotation_deinit(struct rotation *rotation);

/* Whether a trace had the name before. */
bool rotation_has_predecessor(const struct rotation *rotation);

/* Each ends it, for good or by putting everything back. They allocate nothing. */
void rotation_commit(struct rotation *rotation);
void rotation_undo(struct rotation *rotation);

#endif
