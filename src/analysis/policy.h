/* A policy file: which functions may read or write which objects. The syntax is in ichnaea-check(1). */
#ifndef ICHNAEA_ANALYSIS_POLICY_H
#define ICHNAEA_ANALYSIS_POLICY_H

#include <glib.h>
#include <stdbool.h>

enum policy_access { POLICY_READ, POLICY_WRITE, POLICY_ACCESS_COUNT };

/* One item in a rule's list of functions. */
struct policy_pattern {
    char *place; /* the source file or module that the function must be in, or NULL */
    char *name;
    bool is_literal; /* it was quoted, so it has no wildcards */
    bool under;      /* the function may be anywhere on the stack */
};

struct policy_rule {
    const char *file; /* for the caller to fill in */
    unsigned line;    /* the first that names this access and target */
    enum policy_access access;
    char *target; /* an object's name, then perhaps a field path */
    GPtrArray *patterns;
};

/* Returns an array that owns its policy_rules, or NULL with an error that starts "line N: ". */
GPtrArray *policy_parse(const char *text, size_t size, GError **error);

bool policy_pattern_names(const struct policy_pattern *pattern, const char *function);

const char *policy_access_name(enum policy_access access);

/* These spell a name so that policy_parse reads back exactly that name, whatever its bytes. */
void policy_append_target(GString *out, const char *target);
void policy_append_function(GString *out, const char *function);

#endif
