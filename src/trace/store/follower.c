#include "trace/store/follower.h"

#include "base/error.h"
#include "trace/replay/replay.h"
#include "trace/store/identify.h"

struct trace_follower {
    struct trace *trace;
    struct replay *replay;
    struct event event;
    bool has_event;
};

static void keep_event(void *context, const struct event *event)
{
    struct trace_follower *follower = context;
    if (event->kind != EVENT_CONTENTS) {
        follower->event = *event;
        follower->has_event = true;
    }
}

struct trace_follower *trace_follower_create(const char *path, GError **error)
{
    struct byte_source source;
    enum trace_layout layout = LAYOUT_RAW;
    if (!trace_open_and_identify(&source, path, &layout, error)) {
        return NULL;
    }
    if (layout != LAYOUT_RAW) {
        byte_source_close(&source);
        fail_with(error, "%s is sealed, so nothing will be added to it", path);
        return NULL;
    }
    struct trace_follower *follower = g_new0(struct trace_follower, 1);
    follower->trace = trace_create();
    follower->replay = replay_create(follower->trace, &source, REPLAY_FOLLOW, keep_event, follower);
    return follower;
}

void trace_follower_destroy(struct trace_follower *follower)
{
    if (follower != NULL) {
        replay_destroy(follower->replay);
        trace_close(follower->trace);
        g_free(follower);
    }
}

static bool find_event(struct trace_follower *follower)
{
    follower->has_event = false;
    while (!follower->has_event) {
        if (!replay_step(follower->replay)) {
            return false;
        }
    }
    return true;
}

const struct event *trace_follower_next(struct trace_follower *follower)
{
    if (find_event(follower)) {
        return &follower->event;
    }
    replay_start_batch(follower->replay);
    return find_event(follower) ? &follower->event : NULL;
}

struct trace *trace_follower_trace(struct trace_follower *follower)
{
    return follower->trace;
}
