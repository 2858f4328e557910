#include "record/session/live.h"

#include "base/output.h"
#include "print/event_text.h"
#include "record/host/limits.h"
#include "trace/store/follower.h"

#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#define POLL_US 10000U
#define EVENTS_BETWEEN_SIGNAL_CHECKS 256U

struct live {
    struct trace_follower *follower;
    struct output output;
    atomic_bool stopping;
    GThread *thread;
};

static bool is_interrupted(void)
{
    sigset_t pending;
    return sigpending(&pending) == 0 && (sigismember(&pending, SIGINT) == 1 || sigismember(&pending, SIGTERM) == 1);
}

/* Prints the new events. Returns false if the output has failed, or the user has interrupted the final printing. */
static bool catch_up(struct live *live)
{
    const struct event_style style = {.colour = live->output.colour};
    unsigned printed = 0;
    for (const struct event *event = NULL; (event = trace_follower_next(live->follower)) != NULL;) {
        event_append_text(live->output.text, trace_follower_trace(live->follower), event, &style);
        if (++printed % EVENTS_BETWEEN_SIGNAL_CHECKS == 0 &&
            (!output_flush(&live->output) || (live->stopping && is_interrupted()))) {
            return false;
        }
    }
    return output_flush(&live->output);
}

static gpointer print_events(gpointer data)
{
    struct live *live = data;
    for (bool last_round = false; catch_up(live) && !last_round; last_round = live->stopping) {
        g_usleep(POLL_US);
    }
    return NULL;
}

struct live *live_start(const char *path, GError **error)
{
    struct trace_follower *follower = trace_follower_create(path, error);
    if (follower == NULL) {
        return NULL;
    }
    struct live *live = g_new0(struct live, 1);
    live->follower = follower;
    output_init_descriptor(&live->output, STDERR_FILENO);
    live->thread = limits_start_thread("live", print_events, live, error);
    if (live->thread == NULL) {
        g_clear_pointer(&live, live_stop);
    }
    return live;
}

void live_stop(struct live *live)
{
    live->stopping = true;
    g_clear_pointer(&live->thread, g_thread_join);
    output_finish(&live->output, NULL);
    trace_follower_destroy(live->follower);
    g_free(live);
}
