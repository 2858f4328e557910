/*
 * The syntax of what users type to name data and code. Parsing touches nothing but its arguments, and a syntax error
 * points at its column.
 *
 *     SPEC      = [&] (ADDRESS / SIZE | OPERAND {@ COUNT} [/ SIZE])
 *     OPERAND   = {QUALIFIER} (* OPERAND | & OPERAND | ( TYPE ) OPERAND | '{' TYPE '}' OPERAND | PRIMARY {SUFFIX})
 *     PRIMARY   = NAME | ADDRESS | [static_cast < TYPE >] ( OPERAND [+ CONSTANT | - CONSTANT] {@ COUNT} )
 *     SUFFIX    = . NAME | % NAME | -> NAME | '[' SUBSCRIPT {, SUBSCRIPT} ']' | ( SUBSCRIPT {, SUBSCRIPT} )
 *     SUBSCRIPT = CONSTANT | * | [CONSTANT] .. [CONSTANT] | [CONSTANT] : [CONSTANT]
 *     COUNT     = CONSTANT | NAME {SUFFIX}
 *     QUALIFIER = FILE : | FILE ::
 *     SITE      = {QUALIFIER} (FUNCTION | LINE)
 *
 * An ADDRESS or a SIZE is an integer as in C, and a CONSTANT is as in symbols/constant.h. A FILE or a NAME may stand in
 * quotes, and a NAME may start with the path of a Go package. The dots in `calls.0` and `main.counter` are steps here,
 * and find_variables.c may join the parts again.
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
    char *parameters;                          /* `(long)` in `bump(long)::count`, or NULL */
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
