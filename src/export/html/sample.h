/* Chooses the events that a page holds. docs/viewer.md says which those are. */
#ifndef ICHNAEA_EXPORT_HTML_SAMPLE_H
#define ICHNAEA_EXPORT_HTML_SAMPLE_H

#include "analysis/tally.h"
#include "export/html/finding_list.h"

struct sample;

/* Whether the tally counted too many events for one page. */
bool sample_is_needed(const struct tally *tally);

/* If a sample is needed it reads the events that pass the filter, twice, and adds the rare values to the findings. */
struct sample *sample_create(const struct tally *tally, const struct event_filter *filter,
                             struct finding_list *findings);
void sample_destroy(struct sample *sample);

/* Ask for the events in their order. */
bool sample_has_event(struct sample *sample, const struct event *event);
/* Whether it has any event of that object. */
bool sample_has_object(const struct sample *sample, const struct object *object);

#endif
