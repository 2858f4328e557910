/* A request is one name from the command line. A candidate is one thing in a module that it may refer to. */
#ifndef ICHNAEA_RECORD_PLAN_REQUEST_H
#define ICHNAEA_RECORD_PLAN_REQUEST_H

#include "format/condition.h"
#include "format/plan.h"
#include "record/plan/known_module.h"
#include "record/plan/spec.h"
#include "record/plan/wanted_type.h"
#include "symbols/names.h"
#include "symbols/suggestions.h"

enum request_kind {
    REQUEST_WATCH,
    REQUEST_ALLOC,
    REQUEST_IGNORE,
    REQUEST_CALL,
    REQUEST_PROBE,
    REQUEST_TYPE,
    REQUEST_FRAME,
    REQUEST_ALLOCATOR,
    REQUEST_DEALLOCATOR,
    REQUEST_ALL,
    REQUEST_HOLDERS,
    REQUEST_KIND_COUNT
};

/* How likely it is that the user meant a match. A short name can also be a static deep inside libc. */
enum rank {
    RANK_NONE, /* not a match itself, but code that calls one */
    RANK_SYSTEM_PRIVATE,
    RANK_SYSTEM_EXPORT,
    RANK_INNER_SCOPE,
    RANK_EXACT,
};

struct request {
    enum request_kind kind;
    unsigned number;
    char *text; /* as typed, without a --break's value */
    struct spec spec;
    struct name_pattern pattern; /* `text` is NULL for an address or a line */
    bool breaks;
    char *comparison;           /* of a --break: the operator and the value, or NULL */
    char *parameters;           /* of an allocator: what stands between the brackets */
    const char *given_type;     /* the TYPE[+OFFSET] of its --as, or NULL */
    struct wanted_type *wanted; /* NULL unless it has been found to name heap blocks by their type */

    enum rank best;       /* the highest in any module so far */
    bool planned;         /* some process has loaded a module with a match */
    char *failure_reason; /* why a module that has the name cannot be used, or NULL */
    GHashTable *bindings; /* exported symbol -> the candidate in the first module that defines it */
    struct label *label;  /* shared by all of --alloc's candidates */
    struct suggestions suggestions;
    char *first_explanation; /* the advice given at the start because the name was not found, or NULL */
    bool names_go_package;   /* the suggestions are then from that package alone */

    /* For idle_requests.c: */
    GArray *class_ids; /* of its pointers and locals, or NULL */
    const char *idle_cause;
    bool is_never_idle;
};

/* The name and attributes from which a class_meta or a point_meta is written. Candidates share one by reference
 * count. */
struct label {
    char *name;
    uint32_t id; /* 0 until it is in the trace */
    enum class_origin origin;
    struct known_module *type_module;
    uint64_t type_key;
    char *shape; /* the class_meta's second string, or NULL */
    struct condition condition;
    uint32_t flags;
    uint16_t bit_offset;
    uint16_t bit_size;
    /* Of a probe, as in point_meta: */
    uint32_t signed_args;
    uint16_t float_args;
    uint16_t double_args;
};

struct candidate {
    struct request *request;
    enum rank rank;
    struct plan_item item; /* without its `id` */
    struct label *label;   /* NULL for --ignore */
    GByteArray *details;   /* struct plan_detail, without the last; or NULL */
    bool is_duplicate;     /* another request has planned this point */

    /* Of a variable: */
    char *qualified_name;
    uint64_t variable_address;
    uint64_t variable_size;
    bool is_copy;     /* the program's copy of a library's variable */
    bool is_original; /* that library's own */
};

struct request *request_create(enum request_kind kind, const char *text, bool breaks, GError **error);
void request_free(gpointer data);

/* The start of an error message, such as "cannot watch 'x'". The caller frees it. */
char *request_error_prefix(const struct request *request);

bool request_is_address(const struct request *request);
bool request_is_one_variable(const struct request *request);

/* Whether the qualifiers allow the module. `*source` becomes the source file that they name in it, or NULL. */
bool request_allows_module(const struct request *request, const struct known_module *module, const char **source);
bool request_names_module(const struct request *request, const struct known_module *module);
/* `libc:` names the part of a static program that is libc, and `in_libc` says that a match lies there. */
bool request_allows_part(const struct request *request, const struct known_module *module, bool in_libc);
enum rank request_rank(const struct request *request, const struct known_module *module, enum name_match match,
                       bool exported, bool in_libc);

/* Sets `failure_reason`, unless it is set already. */
void request_note_failure(struct request *request, const char *format, ...) G_GNUC_PRINTF(2, 3);

struct label *label_create(const char *name);

/* Adds a candidate to `candidates`, taking over the reference to `label`. */
struct candidate *candidate_add(GPtrArray *candidates, struct request *request, enum rank rank, struct plan_item item,
                                struct label *label);
void candidate_add_detail(struct candidate *candidate, enum plan_detail_kind kind, const void *data, size_t size);
void candidate_take_label(struct candidate *candidate, struct label *shared);
struct candidate *candidate_copy(const struct candidate *candidate);
void candidate_free(gpointer data);

#endif
