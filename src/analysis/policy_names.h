/* Which unquoted words of a policy can be the names of functions. */
#ifndef ICHNAEA_ANALYSIS_POLICY_NAMES_H
#define ICHNAEA_ANALYSIS_POLICY_NAMES_H

/* Where a bare name ends: commas inside brackets belong to it. NULL if its brackets do not pair. */
const char *policy_name_end(const char *start);

/* The ':' after the source file or module in `parser.c:parse`, or NULL. */
const char *policy_name_place_end(const char *name);

/* Why no function can have this name or match this glob, or NULL if one can. The name comes without its `FILE:`. */
const char *policy_name_problem(const char *name);

#endif
