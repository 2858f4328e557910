/*
 * The syntax of what users type to name data and code. Parsing touches nothing but its arguments, and a syntax error
 * points at its column.
 *
 *     SPEC   = [&] (ADDRESS / SIZE | PLACE [/ SIZE])
 *     PLACE  = {QUALIFIER :} (* PLACE | ( PLACE ) | NAME) {. NAME | -> NAME | [ NUMBER ]}
 *     SITE   = {QUALIFIER :} (FUNCTION | LINE)
 *
 * A NUMBER or a SIZE is an integer as in C.
 */
#ifndef ICHNAEA_RECORD_PLAN_SPEC_H
#define ICHNAEA_RECORD_PLAN_SPEC_H

#include "base/error.h"
#include "symbols/step.h"

/* A module, a source file, or one and then the other. */
#define SPEC_MAX_QUALIFIERS 2U

struct spec {
    char *qualifiers[SPEC_MAX_QUALIFIERS + 1]; /* NULL-terminated */
    char *name;                                /* or NULL for an address or a line */
    GArray *steps;                             /* struct step */
    uint64_t address;
    uint64_t size; /* 0 unless it was given */
    int line;
};

/* Call spec_deinit whether or not these succeed. */
bool spec_parse(const char *text, struct spec *spec, GError **error);
bool spec_parse_site(const char *text, struct spec *spec, GError **error);
void spec_deinit(struct spec *spec);

#endif
