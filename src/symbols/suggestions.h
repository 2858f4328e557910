/* The few names nearest to one that was probably mistyped. */
#ifndef ICHNAEA_SYMBOLS_SUGGESTIONS_H
#define ICHNAEA_SYMBOLS_SUGGESTIONS_H

#include <glib.h>

#define SUGGESTIONS_MAX 5U

struct suggestions {
    char *typed;
    unsigned count;
    char *names[SUGGESTIONS_MAX]; /* nearest first, and in the order offered where they tie */
    unsigned distances[SUGGESTIONS_MAX];
};

/* Scopes and wildcards in `typed` are left out of the comparison. */
void suggestions_init(struct suggestions *suggestions, const char *typed);
void suggestions_deinit(struct suggestions *suggestions);
void suggestions_offer(struct suggestions *suggestions, const char *name);
/* Compares `name`, and suggests `shown`. */
void suggestions_offer_as(struct suggestions *suggestions, const char *name, const char *shown);

/* Appends "; did you mean 'a' or 'b'?", or nothing. */
void suggestions_append(const struct suggestions *suggestions, GString *out);

/* Appends "a, b, c and 4 more". */
void name_list_append(GString *out, const GPtrArray *names, unsigned limit);

#endif
