/* Explains why a name was not found, and what exists instead. */
#ifndef ICHNAEA_RECORD_PLAN_NOT_FOUND_H
#define ICHNAEA_RECORD_PLAN_NOT_FOUND_H

#include "record/plan/request.h"

/* What the modules searched so far have shown. */
struct absence {
    GPtrArray *probes; /* each "provider:name" once */
    char *stripped;    /* the last program that has no symbol table, or NULL */
    char *undescribed; /* the last program that has no debug info, or NULL */
};

void absence_init(struct absence *absence);
void absence_deinit(struct absence *absence);

/* Gathers from a module that lacks the name, while its file is open. */
void absence_learn(struct absence *absence, struct request *request, const struct known_module *module);

/* Ends a sentence with the near matches, and adds an indented line for each further hint. */
void absence_explain(const struct absence *absence, const struct request *request, GString *out);

#endif
