/* What code/ needs from the layers above it. main/ fills this in. */
#ifndef ICHNAEA_RUNTIME_CODE_HOOKS_H
#define ICHNAEA_RUNTIME_CODE_HOOKS_H

#include "runtime/code/points.h"
#include "runtime/code/site.h"

struct code_hooks {
    site_action *(*choose_action)(const struct instruction *instruction);
    /* The action of every point's entry site. */
    site_action *run_point;
    /* The point is about to be taken out for good. Runs under the runtime lock. */
    void (*withdrawing_point)(struct point *point);
};

extern struct code_hooks code_hooks;

#endif
