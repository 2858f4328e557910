/*
 * What becomes of earlier traces when a new one takes the name FILE.
 *
 * FILE moves to FILE.old, unless it is empty and FILE.old is not. The trace that is to be deleted is first renamed to
 * FILE.old.displaced, so that it can be restored if the new recording fails. If the recorder is killed meanwhile, the
 * next one deletes or restores it.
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

/* Moves any trace at `path` out of the way. `path` must outlive the rotation. On failure, call rotation_undo. */
bool rotation_init(struct rotation *rotation, const char *path, GError **error);
void rotation_deinit(struct rotation *rotation);

/* Whether there was a trace at `path` before. */
bool rotation_has_predecessor(const struct rotation *rotation);

/* Each ends the rotation: one deletes the displaced trace, and the other puts every file back. They allocate
 * nothing. */
void rotation_commit(struct rotation *rotation);
void rotation_undo(struct rotation *rotation);

#endif
