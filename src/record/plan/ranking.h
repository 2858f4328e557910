/* Chooses between the modules that have a name, by each candidate's rank. */
#ifndef ICHNAEA_RECORD_PLAN_RANKING_H
#define ICHNAEA_RECORD_PLAN_RANKING_H

#include "record/plan/request.h"

/* Removes the module's candidates that a likelier one elsewhere makes unwanted. */
void ranking_drop_outranked(struct known_module *module);

/* Refuses a name that several of the known_modules have at the best rank, unless the loader binds them to one
 * variable. */
bool ranking_check_unambiguous(const struct request *request, const GPtrArray *modules, GError **error);

#endif
