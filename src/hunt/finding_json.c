#include "hunt/finding_output.h"

#include "base/json.h"
#include "hunt/tail_calls.h"
#include "print/event_json.h"
#include "trace/query/reader.h"

static void append_event(GString *out, const struct inquiry *inquiry, uint64_t seq)
{
    struct trace *trace = inquiry->trace;
    struct event_reader *reader = event_reader_create(trace, &(struct event_filter){.from = seq});
    const struct event *event = seq != 0 ? event_reader_next(reader) : NULL;
    if (event != NULL) {
        struct event whole = *event;
        whole.stack = event_stack_with_tail_calls(inquiry->code, trace, event);
        event_append_json(out, trace, &whole);
    }
    event_reader_destroy(reader);
}

static void append_chain(GString *out, const struct inquiry *inquiry, const struct finding *finding)
{
    append_event(out, inquiry, finding->culprit_seq);
    for (unsigned i = finding->count; i-- > 0;) {
        const struct link *link = &finding->links[i];
        if (finding_shows_link(finding, link)) {
            append_event(out, inquiry, link->write_seq != finding->culprit_seq ? link->write_seq : 0);
            append_event(out, inquiry, link->read_seq != finding->culprit_seq ? link->read_seq : 0);
        }
    }
    append_event(out, inquiry, inquiry->failure_seq != finding->culprit_seq ? inquiry->failure_seq : 0);
}

void finding_append_json(GString *out, struct inquiry *inquiry, const struct finding *finding)
{
    static const char *const causes[] = {[CAUSE_OVERWRITTEN] = "overwritten",
                                         [CAUSE_OVERRUN] = "overrun",
                                         [CAUSE_OVERREAD] = "overread",
                                         [CAUSE_USE_AFTER_FREE] = "use after free",
                                         [CAUSE_USE_AFTER_RETURN] = "use after return",
                                         [CAUSE_DOUBLE_FREE] = "double free",
                                         [CAUSE_NEVER_WRITTEN] = "never written",
                                         [CAUSE_RETURNED] = "returned"};
    json_bool(json_key(out, "found"), finding->cause != CAUSE_UNKNOWN);
    if (finding->cause != CAUSE_UNKNOWN) {
        json_string(json_key(out, "cause"), causes[finding->cause]);
        json_optional_string(out, "damaged", finding->count != 0 ? finding_last_link(finding)->name : NULL);
        append_event(json_key(out, "culprit"), inquiry, finding->culprit_seq);
    }
    if (finding->cause == CAUSE_USE_AFTER_FREE || finding->cause == CAUSE_DOUBLE_FREE) {
        append_event(json_key(out, "freed"), inquiry, finding->block->unwatch_seq);
    }
    json_optional_string(out, "left", finding->has_overstep ? finding->overstep.name : NULL);
    json_open(json_key(out, "chain"), '[');
    append_chain(out, inquiry, finding);
    json_close(out, ']');
    json_optional_string(out, "remark", finding->remark);
}
