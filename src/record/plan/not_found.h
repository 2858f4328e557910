/* Explains why a name was not found, and what exists instead. */
#ifndef ICHNAEA_RECORD_PLAN_NOT_FOUND_H
#define ICHNAEA_RECORD_PLAN_NOT_FOUND_H

#include "record/plan/request.h"

/* Facts about the modules searched so far, from which the explanation is made. */
struct not_found_hints {
    GPtrArray *probes;        /* each "provider:name" once */
    GHashTable *functions;    /* by request: the function that has locals, but none of the name */
    const char *remedy;       /* for the next two */
    char *stripped;           /* the last program that has no symbol table, or NULL */
    char *without_debug_info; /* the last program that has no debug info, or NULL */
};

void not_found_hints_init(struct not_found_hints *hints);
void not_found_hints_deinit(struct not_found_hints *hints);

/* Collects hints and similar names from a module that lacks the name. The module's file must be open. */
void not_found_hints_gather(struct not_found_hints *hints, struct request *request, const struct known_module *module);

/* Appends the similar names to the sentence in `out`, and then an indented line for each further hint. */
void not_found_hints_explain(const struct not_found_hints *hints, const struct request *request, GString *out);

#endif
