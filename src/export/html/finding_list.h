/* What a page opens on: a list of findings, each with links to its events. findings.h fills it. */
#ifndef ICHNAEA_EXPORT_HTML_FINDING_LIST_H
#define ICHNAEA_EXPORT_HTML_FINDING_LIST_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* The page lists the worst first. It does not open on one that is only a remark. */
enum severity { SEVERITY_ERROR, SEVERITY_WARNING, SEVERITY_REMARK };

struct finding_step {
    uint64_t seq;     /* 0 for a line that is only text */
    const char *role; /* "free" */
    char *text;       /* NULL if the event speaks for itself */
};

struct page_finding {
    enum severity severity;
    const char *kind; /* "race" */
    GString *title;
    GString *note;
    GString *search; /* for the filter box, if the finding has more events than steps */
    uint64_t count;  /* of the events that `search` is for */
    uint64_t main_seq;
    GArray *steps;
};

struct finding_list {
    GPtrArray *findings;
    GHashTable *seqs; /* a set of pointers to the uint64_t of every step */
};

void finding_list_init(struct finding_list *list);
void finding_list_deinit(struct finding_list *list);

/* `kind` must outlive the list. */
struct page_finding *finding_list_add(struct finding_list *list, enum severity severity, const char *kind);
/* Adds to the newest finding, unless there is neither an event nor a text. `role` must outlive the list. */
void finding_list_add_step(struct finding_list *list, uint64_t seq, const char *role, const char *text);

/* The member "findings" of an open object. */
void finding_list_append_json(GString *out, struct finding_list *list);

#endif
