/* Asks the analyses what is wrong in a trace, and lists their answers for the page. */
#ifndef ICHNAEA_EXPORT_HTML_FINDINGS_H
#define ICHNAEA_EXPORT_HTML_FINDINGS_H

#include "analysis/tally.h"
#include "export/html/finding_list.h"

/* A hunt's conclusion, deaths, misuse of the heap, unseen changes and races. Only races heed the tally's filter. */
void findings_collect(struct finding_list *list, const struct tally *tally);

/* The first few surprises in an array of struct rare_value. */
void findings_collect_rare(struct finding_list *list, const GArray *rare_values);

#endif
