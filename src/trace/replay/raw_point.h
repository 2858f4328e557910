/* A probe or a traced function of a raw trace, and how its records' registers become arguments and results. */
#ifndef ICHNAEA_TRACE_REPLAY_RAW_POINT_H
#define ICHNAEA_TRACE_REPLAY_RAW_POINT_H

#include "base/cursor.h"
#include "symbols/prototype.h"
#include "symbols/type_loader.h"
#include "trace/model/event.h"

struct raw_point {
    struct point point;
    uint32_t id;                       /* 0 if the trace does not describe it */
    const struct word_source *sources; /* of the words of its parameters, in turn; NULL without a prototype */
    struct word_source result[VALUE_MAX_WORDS];
    unsigned spare_registers;
};

void raw_point_set_prototype(struct raw_point *raw, const struct prototype *prototype, struct type_loader *types);
/* Gives types to a probe's floating-point arguments. */
void raw_point_set_floats(struct raw_point *raw, const struct point_meta *meta, struct type_loader *types);

/* These fill in the detail as print/passed_value.h describes. `tail` is what follows the record's struct. */
void raw_point_read_arguments(const struct raw_point *raw, const struct call_record *record, struct cursor tail,
                              struct event_detail *detail);
void raw_point_read_result(const struct raw_point *raw, const struct return_record *record, struct cursor tail,
                           struct event_detail *detail);

#endif
